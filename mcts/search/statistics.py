"""Optional statistics, and the points of an iteration at which they are kept.

A statistic is a compiled object with any of these methods; what is absent costs nothing.

    on_expand(lane, children, player, state)    new children exist
    on_move(lane, player, state, move, after)   a move was made, in the tree or in a playout
    at_leaf(lane, node, state)                  a descent has ended
    after_backup(lane)                          the rewards are in the tree

Its `fields()` names what it stores in each node.
"""

from dataclasses import dataclass
from typing import Any

from mcts.game import CHANCE, State
from mcts.native.marks import compiled
from mcts.native.memory import atomic_add
from mcts.search.lane import Lane
from mcts.search.tree import UNPROVEN, Children, Node


@compiled
@dataclass(frozen=True)
class Chain:
    first: Any
    rest: Any  # a Chain, or None

    @staticmethod
    def of(statistics: list[Any]) -> "Chain | None":
        return Chain(statistics[0], Chain.of(statistics[1:])) if statistics else None

    def on_expand(self, lane: Lane, children: Children, player: int, state: State) -> None:
        if hasattr(self.first, "on_expand"):
            self.first.on_expand(lane, children, player, state)
        if self.rest:
            self.rest.on_expand(lane, children, player, state)

    def on_move(self, lane: Lane, player: int, state: State, move: int, after: State) -> None:
        if hasattr(self.first, "on_move"):
            self.first.on_move(lane, player, state, move, after)
        if self.rest:
            self.rest.on_move(lane, player, state, move, after)

    def at_leaf(self, lane: Lane, node: Node, state: State) -> None:
        if hasattr(self.first, "at_leaf"):
            self.first.at_leaf(lane, node, state)
        if self.rest:
            self.rest.at_leaf(lane, node, state)

    def after_backup(self, lane: Lane) -> None:
        if hasattr(self.first, "after_backup"):
            self.first.after_backup(lane)
        if self.rest:
            self.rest.after_backup(lane)


def on_expand(lane: Lane, first: int, width: int, player: int, state: State) -> None:
    if lane.search.statistics:
        lane.search.statistics.on_expand(lane, Children(lane.tree, first, width), player, state)


def on_tree_move(lane: Lane, player: int, state: State, move: int, after: State) -> None:
    if lane.search.statistics:
        if player != CHANCE:
            lane.search.statistics.on_move(lane, player, state, move, after)


def at_leaf(lane: Lane, node: Node, state: State) -> None:
    if lane.search.statistics:
        lane.search.statistics.at_leaf(lane, node, state)


def finish_iteration(lane: Lane) -> None:
    lane.row.budget -= 1
    lane.row.iterations += 1
    if lane.search.statistics:
        lane.search.statistics.after_backup(lane)


def is_settled(node: Node) -> bool:
    """Whether the node's value is proven, so that a descent ends there."""
    if node.tree.shape.solver:
        return node.row.proof != UNPROVEN
    return False


@compiled
@dataclass(frozen=True)
class Squares:
    """The sum of squared rewards, for `Node.variance`."""

    def fields(self) -> dict[str, Any]:
        return {"squares": "f8"}

    def after_backup(self, lane: Lane) -> None:
        for depth in range(lane.row.depth + 1):
            row, reward = lane.node(depth).position.row, lane.row.rewards[lane.path[depth].mover]
            if lane.search.forest.shape.shared:
                atomic_add(row, "squares", reward * reward)
            else:
                row.squares += reward * reward


@compiled
@dataclass(frozen=True)
class Priors:
    """Each move's prior probability: uniform, until an evaluator gives its own."""

    def fields(self) -> dict[str, Any]:
        return {"prior": "f4"}

    def on_expand(self, lane: Lane, children: Children, player: int, state: State) -> None:
        for child in children:
            child.row.prior = 1 / len(children)
