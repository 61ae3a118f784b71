"""Calls the statistics at the points of an iteration. A hook that none has costs nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mcts.game import CHANCE, State
from mcts.native.marks import compiled
from mcts.search.descent import Descent
from mcts.search.lane import Lane
from mcts.search.tree import Children, Node


@compiled
@dataclass(frozen=True)
class Chain:
    """Statistics of different classes, which compiled code cannot hold in a list."""

    first: Any
    rest: Any

    @staticmethod
    def of(statistics: Sequence[Any]) -> Any:
        if len(statistics) > 1:
            return Chain(statistics[0], Chain.of(statistics[1:]))
        return statistics[0] if statistics else None

    def on_start(self, children: Children, descent: Descent) -> None:
        self.first.on_start(children, descent)
        self.rest.on_start(children, descent)

    def on_expand(self, children: Children, descent: Descent) -> None:
        self.first.on_expand(children, descent)
        self.rest.on_expand(children, descent)

    def on_move(self, player: int, move: int, after: State, descent: Descent) -> None:
        self.first.on_move(player, move, after, descent)
        self.rest.on_move(player, move, after, descent)

    def at_leaf(self, node: Node, descent: Descent) -> None:
        self.first.at_leaf(node, descent)
        self.rest.at_leaf(node, descent)

    def after_backup(self, descent: Descent) -> None:
        self.first.after_backup(descent)
        self.rest.after_backup(descent)

    def adjust_mean(self, node: Node, mean: float) -> float:
        return self.rest.adjust_mean(node, self.first.adjust_mean(node, mean))

    def merge(self, total: Node, part: Node, is_first: bool) -> None:
        self.first.merge(total, part, is_first)
        self.rest.merge(total, part, is_first)


@compiled
@dataclass(frozen=True)
class Hooks:
    """For each point, the statistics that have its method: a `Chain`, one alone, or None."""

    on_start: Any
    on_expand: Any
    on_chance: Any  # those whose `on_expand` is for chance's children too
    on_move: Any
    at_leaf: Any
    after_backup: Any


def on_start(lane: Lane) -> None:
    if lane.row.is_starting:
        root, state = lane.tree.root, lane.search.roots[lane.number]
        lane.row.is_starting = lane.row.depth = lane.path[0].slot = 0
        lane.path[0].mover = root.player
        lane.search.hooks.on_start.on_start(root.all_children, Descent(lane, state))


def on_expand(lane: Lane, first: int, width: int, player: int, state: State) -> None:
    if lane.search.hooks.on_expand:
        if player != CHANCE:
            children = Children(lane.tree, first, width)
            lane.search.hooks.on_expand.on_expand(children, Descent(lane, state))
    if lane.search.hooks.on_chance:
        if player == CHANCE:
            children = Children(lane.tree, first, width)
            lane.search.hooks.on_chance.on_expand(children, Descent(lane, state))


def on_tree_move(lane: Lane, player: int, state: State, move: int, after: State) -> None:
    if lane.search.hooks.on_move:
        if player != CHANCE:
            lane.search.hooks.on_move.on_move(player, move, after, Descent(lane, state))


def at_leaf(lane: Lane, node: Node, state: State) -> None:
    if lane.search.hooks.at_leaf:
        lane.search.hooks.at_leaf.at_leaf(node, Descent(lane, state))


def after_backup(lane: Lane) -> None:
    if lane.search.hooks.after_backup:
        lane.row.is_backing_up = 1
        lane.search.hooks.after_backup.after_backup(Descent(lane, lane.search.leaves[lane.number]))
        lane.row.is_backing_up = 0
