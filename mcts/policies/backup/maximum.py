"""The max back-up (Coulom 2006)."""

from dataclasses import dataclass

from mcts.native.marks import compiled
from mcts.search.tree import Node


@compiled
@dataclass(frozen=True)
class MaxBackup:
    """A node is worth what its best visited child is."""

    def value(self, node: Node) -> float:
        best = 0.0
        for child in node.children:
            if child.visits > 0:
                best = max(best, child.mean)
        return best
