"""Runs a back-up rule: it values each node on the path, from the leaf to the root."""

from dataclasses import dataclass
from typing import Any, ClassVar

from mcts.errors import InputError
from mcts.game import CHANCE
from mcts.native.marks import compiled
from mcts.native.maths import smaller
from mcts.native.memory import present
from mcts.search.descent import Descent
from mcts.search.fields import Field
from mcts.search.tree import Node

_ROUNDING = 1e-6


@compiled
@dataclass(frozen=True)
class BackedUp:
    """Leaves and chance nodes keep their means. The rule's values are turned to each viewpoint."""

    rule: Any
    is_duel: bool  # one player's gain is the other's loss; otherwise all get the same
    scale: Any  # a `LearntRange`, which goes on changing, so values are kept in own units; or None

    node_fields: ClassVar = {"backed_up": Field("mean", of_position=True)}

    def adjust_mean(self, node: Node, mean: float) -> float:
        if self.scale:
            is_known = node.position.row.own_count > 0
            return self.scale.share(node.tree, node.position.row.backed_up) if is_known else 0.0
        return node.position.row.backed_up

    def after_backup(self, descent: Descent) -> None:
        if self.is_duel and abs(descent.reward(0) + descent.reward(1) - 1) > _ROUNDING:
            raise InputError(
                "this back-up needs the two players' values to add up to 1, once scaled from "
                "reward_range; here they do not, so use backup=mean"
            )
        for depth in range(descent.depth, -1, -1):
            node = descent.node(depth).position
            node.row.backed_up = self._value(node, descent.mover(depth))
            if self.scale:
                node.row.backed_up = self.scale.reward(node.tree, node.row.backed_up)

    def _value(self, node: Node, mover: int) -> float:
        visits, total = 0, 0.0
        for child in node.children:
            visits, total = visits + child.visits, total + child.visits * child.mean
        if node.is_proven:
            return node.outcome(mover)
        if visits == 0:
            if self.scale:
                return self.scale.adjust_mean(node, 0.0)
            return smaller(node.row.total / (node.visits or 1), 1.0)
        if node.player == CHANCE:
            return smaller(total / visits, 1.0)
        value = within_range(present(self.rule.value(node)))
        return 1 - value if self.is_duel and node.player != mover else value


@compiled
@dataclass(frozen=True)
class CheckedMeans:
    """Comes after users' `adjust_mean`, since posteriors need means in their range."""

    def adjust_mean(self, node: Node, mean: float) -> float:
        return within_range(mean)


def within_range(value: float) -> float:
    if not 0 <= value <= 1 + _ROUNDING:
        raise InputError("a back-up's `value`, or `adjust_mean`, must give a number from 0 to 1")
    return smaller(float(value), 1.0)
