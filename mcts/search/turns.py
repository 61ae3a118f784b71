"""What a player is asked, and what it answers."""

from collections.abc import Sequence
from typing import NamedTuple

from mcts.game import Game, Move, State
from mcts.game.hiding import disguised, public_history

UNTIL_TOLD = 1e9  # as an agent's `seconds`: only a clock limits it


class Clock(NamedTuple):
    """What an agent is told of its time, in seconds."""

    seconds: float  # a sensible amount to spend on this move
    left: float  # the most that this move may take
    increment: float = 0.0  # added to a game clock after each move
    seats: Sequence[float] = ()  # every seat's game clock; empty if each move is timed alone
    margin: float = 0.0  # by which `left` may be passed


class Turn(NamedTuple):
    """A request for one move."""

    slot: int  # which of the player's simultaneous games this is
    state: State
    seed: int
    history: Sequence[
        Move
    ] = ()  # every move of this game so far, those of chance too; None if unseen
    clock: Clock | None = None
    names: Sequence[str] | None = None  # of the moves in `history`, if the caller has them

    def seconds(self, own_seconds: float | None) -> float | None:
        """How long an agent with this budget should think."""
        if self.clock is None:
            return own_seconds
        return min(self.clock.seconds, own_seconds or self.clock.seconds)


class Decision(NamedTuple):
    move: Move
    iterations: int
    value: float | None = None  # for the mover, in [0, 1]
    seconds: float | None = None  # the agent's own, where our checks took time as well


class Lesson(NamedTuple):
    """A decision, with each move's probability under the search's policy."""

    decision: Decision
    policy: dict[Move, float]


def fair_turn(game: Game, state: State, seed: int, history: Sequence[Move]) -> Turn:
    """A turn that tells its player no more than they may know."""
    return Turn(
        0, disguised(game, state, game.player(state), seed), seed, public_history(game, history)
    )
