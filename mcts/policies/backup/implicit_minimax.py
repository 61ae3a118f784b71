"""Implicit minimax back-ups (Lanctot et al. 2014): heuristic values backed up beside the means."""

from dataclasses import dataclass
from typing import ClassVar

from mcts.native.marks import compiled
from mcts.native.maths import larger
from mcts.search.descent import Descent
from mcts.search.fields import Field
from mcts.search.tree import Children, Node


@compiled
@dataclass(frozen=True)
class ImplicitMinimax:
    """For two players. A node's `estimate` belongs to the player who moved into it."""

    weight: float

    node_fields: ClassVar = {"estimate": Field("mean", "f4")}
    sees_chance = True

    def on_expand(self, children: Children, descent: Descent) -> None:
        for child in children:
            child.fields.estimate = descent.estimate(child.move)

    def after_backup(self, descent: Descent) -> None:
        for depth in range(descent.depth, 0, -1):
            node, mover = descent.node(depth), descent.mover(depth)
            if node.is_proven:
                node.fields.estimate = node.outcome(mover)
            elif node.has_choice:
                best = 0.0
                for child in node.all_children:
                    best = larger(best, child.fields.estimate)
                node.fields.estimate = best if node.player == mover else 1 - best

    def adjust_mean(self, node: Node, mean: float) -> float:
        return mean + self.weight * (node.fields.estimate - mean)
