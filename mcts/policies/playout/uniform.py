"""The usual playout."""

from dataclasses import dataclass
from typing import Any

from mcts.game import Game, State
from mcts.native.marks import compiled
from mcts.native.rng import Rng


@compiled
@dataclass(frozen=True)
class RandomPlayout:
    """Every legal move is equally likely."""

    is_uniform = True  # so it need not know who moves, and can run in vector lanes

    def choose(self, game: Game, state: State, moves: Any, memory: Any, rng: Rng) -> int:
        return rng.choice(moves)
