"""What a player is asked, and what it answers."""

from collections.abc import Sequence
from typing import NamedTuple

from mcts.game import Move, State


class Turn(NamedTuple):
    """A request for one move."""

    slot: int  # which of the player's simultaneous games this is
    state: State
    seed: int
    history: Sequence[Move] = ()  # every move of this game so far, those of chance too


class Decision(NamedTuple):
    move: Move
    iterations: int
