"""Progressive widening (Coulom 2007; Chaslot et al. 2008)."""

import math
from dataclasses import dataclass

from mcts.errors import require_number
from mcts.game import Move
from mcts.native.marks import compiled
from mcts.search.descent import Descent
from mcts.search.tree import Node


@compiled
@dataclass(frozen=True)
class ProgressiveWidening:
    """After N visits a node offers its c N^alpha most promising moves, rounded up."""

    c: float = 2.0
    alpha: float = 0.4

    def __post_init__(self) -> None:
        require_number("expansion.c", self.c, 0.001, 1000)
        require_number("expansion.alpha", self.alpha, 0, 1)

    def width(self, node: Node, descent: Descent) -> int:
        return math.ceil(self.c * node.visits**self.alpha)

    def rank(self, move: Move, descent: Descent) -> float:
        return descent.estimate(move)
