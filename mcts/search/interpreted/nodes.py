"""The trees as Python reads them: the same memory and the same `Node`, through quicker handles."""

import dataclasses
import operator
from collections.abc import Callable
from typing import Any

from mcts.errors import InputError
from mcts.game import Move
from mcts.native.marks import Static
from mcts.native.memory import live_rows
from mcts.search.tree import Forest, Node, Tree

_KEPT_NODES = 100_000  # of a whole forest; about 40 MB
_children_of, _all_children_of = (vars(Node)[name].fget for name in ("children", "all_children"))


class LiveNode(Node):
    """Made by `LiveTree.node`. Its `move` is the game's own, where compiled code has a number."""

    tree: "LiveTree"
    row: Any = None
    visits: Any = property(operator.attrgetter("row.visits"))

    @property
    def move(self) -> Move:
        return self.tree.trees.decode(self.row.move)

    @property
    def children(self) -> Any:
        found = _children_of(self)
        return self.tree.children(found.first, found.width)

    @property
    def all_children(self) -> Any:
        found = _all_children_of(self)
        return self.tree.children(found.first, found.width)

    def with_note(self, note: int) -> Node:
        return self.tree.node(self.slot, note)

    def __setattr__(self, name: str, value: Any) -> None:
        raise InputError(
            f"a node cannot be given `{name}`; name it in node_fields, and set node.fields.{name}"
        )

    def __repr__(self) -> str:
        move = "root" if self.is_root else f"move={self.move!r}"
        return f"Node({move}, visits={self.visits}, mean={self.mean:.3f})"


class LiveChildren(tuple):
    first: int
    width: int


class LiveTree(Tree):
    stored: Tree
    trees: "LiveTrees"
    kept: list[LiveNode]

    @property
    def root(self) -> LiveNode:
        return self.node(0, 0)

    def node(self, slot: int, note: int) -> LiveNode:
        if note == 0 and slot < len(self.kept):
            return self.kept[slot]
        node = tuple.__new__(LiveNode, (self, slot, note))
        node.__dict__["row"] = self.slots[slot]
        return node

    def children(self, first: int, width: int) -> LiveChildren:
        """A handle only points at a slot, so those of the first slots, the busiest, are kept."""
        kept, end = self.kept, first + width
        if len(kept) < end <= self.trees.kept_slots:
            kept += [self.node(slot, 0) for slot in range(len(kept), end)]
        if end <= len(kept):
            found = LiveChildren(kept[first:end])
        else:
            found = LiveChildren([self.node(slot, 0) for slot in range(first, end)])
        found.first, found.width = first, width
        return found

    def allocate(self, count: int) -> int:
        return self.stored.allocate(count)

    def floats_from(self, slot: int) -> Any:
        return self.stored.floats_from(slot)


class LiveTrees(dict[int, LiveTree]):
    """A forest's trees, by number. `adjusters` are the plain forms of its shape's."""

    def __init__(self, forest: Forest, adjusters: Any, decode: Callable[[int], Move]) -> None:
        self._forest, self.decode, shape = forest, decode, forest.shape
        flags = {k: bool(v) for k, v in vars(shape).items() if isinstance(v, Static)}
        self._shape = dataclasses.replace(shape, adjusters=adjusters, **flags)  # type: ignore[arg-type]
        self.kept_slots = _KEPT_NODES // len(forest.headers)

    def __missing__(self, number: int) -> LiveTree:
        stored = self._forest.tree(number)
        slots = live_rows(stored.slots[: self._shape.capacity])
        self[number] = tree = LiveTree(slots, stored.header, stored.buckets, self._shape)
        tree.stored, tree.trees, tree.kept = stored, self, []
        return tree
