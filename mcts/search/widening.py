"""Runs an expansion that has a `width`: a node's children are opened a few at a time.

All have their slots from the start. One that opens changes places with the first closed one.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

from mcts.errors import InputError
from mcts.game import State
from mcts.native.marks import compiled
from mcts.native.memory import atomic_write
from mcts.search.descent import Descent
from mcts.search.fields import Field
from mcts.search.lane import Lane
from mcts.search.tree import Children, Node


@compiled
@dataclass(frozen=True)
class Ranks:
    """Keeps how many of a node's children are open, and each one's rank."""

    expansion: Any  # or None, if it gives no ranks

    node_fields: ClassVar = {"open": Field(dtype="i2"), "rank": Field(dtype="f4")}

    def on_expand(self, children: Children, descent: Descent) -> None:
        if self.expansion:
            for child in children:
                child.row.rank = _number(self.expansion.rank(child.move, descent))


@compiled
@dataclass(frozen=True)
class Widening:
    expansion: Any
    opens_root: bool  # a root policy sees every move
    spare: Any  # one slot

    def widen(self, lane: Lane, node: Node, state: State) -> None:
        moves = len(node.all_children)
        if node.row.open == moves:
            return
        width = _number(self.expansion.width(node, Descent(lane, state)))
        width = moves if self.opens_root and node.is_root else width
        node.tree.lock()
        while node.row.open < moves and (node.row.open < width or _are_all_lost(node)):
            self._open_best(node)
        node.tree.unlock()

    def _open_best(self, node: Node) -> None:
        children, slots = node.all_children, node.tree.slots
        best = first = children[node.row.open]
        for rank in range(node.row.open + 1, len(children)):
            best = children[rank] if self._precedes(children[rank], best) else best
        self.spare[0] = slots[best.slot]
        slots[best.slot] = slots[first.slot]
        slots[first.slot] = self.spare[0]
        atomic_write(node.row, "open", node.row.open + 1)

    def _precedes(self, child: Node, other: Node) -> bool:
        if child.tree.shape.has_priors:
            if child.prior != other.prior:
                return child.prior > other.prior
        return child.row.rank > other.row.rank


def _number(answer: float) -> float:
    if answer != answer:
        raise InputError("an expansion's `width` or `rank` gave NaN")
    return float(answer)


def _are_all_lost(node: Node) -> bool:
    """Of the open children. It holds while there are none."""
    for rank in range(node.row.open):  # noqa: SIM110 - numba has no generator expressions
        if not node.children[rank].is_lost:
            return False
    return True
