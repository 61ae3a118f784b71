"""The power-mean back-up (Dam, Klink, D'Eramo, Peters and Pajarinen 2020)."""

from dataclasses import dataclass

from mcts.errors import require_number
from mcts.native.marks import compiled
from mcts.search.tree import Node


@compiled
@dataclass(frozen=True)
class PowerMeanBackup:
    """A node is worth (sum of n Q^p / sum of n)^(1/p): the mean at p = 1, and towards the max."""

    p: float = 2.0

    def __post_init__(self) -> None:
        require_number("backup.p", self.p, 1, 100)

    def value(self, node: Node) -> float:
        total, visits = 0.0, 0
        for child in node.children:
            total += child.visits * child.mean**self.p
            visits += child.visits
        return (total / visits) ** (1 / self.p)
