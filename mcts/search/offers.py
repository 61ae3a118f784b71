"""Nodes whose legal moves change from visit to visit, as a rival's do for a single observer.

A node keeps a child for every move that it has met. Those that are legal this time stand first.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

from mcts.game import State
from mcts.native.marks import compiled, outlined
from mcts.search.expansion import expand
from mcts.search.fields import Field
from mcts.search.lane import Lane
from mcts.search.tree import MAX_CHILDREN, Node


@compiled
@dataclass(frozen=True)
class Offers:
    legal: Any  # room for one node's moves
    spare: Any  # one slot

    node_fields: ClassVar = {"open": Field(dtype="i2"), "offers": Field("sum", "u4")}

    def count(self, node: Node) -> None:
        for child in node.children:
            child.row.offers += 1

    def show_legal(self, lane: Lane, node: Node, state: State, moves: Any) -> bool:
        """Make `node.children` these moves, if it has any. Fails if there is no room for them."""
        if node.row.width == 0:
            return True
        width = len(moves)
        if width > MAX_CHILDREN:
            return False
        for rank in range(width):
            self.legal[rank] = moves[rank]
        slots, first, known = node.tree.slots, int(node.row.first), 0
        for slot in range(first, first + node.row.width):
            if self._is_legal(slots[slot].move, width):
                self.spare[0] = slots[slot]
                slots[slot] = slots[first + known]
                slots[first + known] = self.spare[0]
                known += 1
        node.row.open = known
        return known == width or _grow(lane, node, state, width)

    def _is_legal(self, move: int, width: int) -> bool:
        matches = 0
        for rank in range(width):
            matches += self.legal[rank] == move
        return matches > 0


@outlined
def _grow(lane: Lane, node: Node, state: State, width: int) -> bool:
    """Expand it afresh, so that parts see the new moves, and bring over what it had learnt."""
    tree, old, known = node.tree, int(node.row.first), int(node.row.open)
    rest = node.row.width - known
    is_too_big = tree.header.used + width + rest + tree.shape.table_slots > tree.shape.capacity
    if is_too_big or width + rest > MAX_CHILDREN:
        tree.header.full = 1
        return False
    expand(lane, node, state)
    tree.allocate(rest)  # which follows on, since only one descent is in the tree
    first = int(node.row.first)
    for slot in range(old, old + known):
        place = first
        while tree.slots[place].move != tree.slots[slot].move:
            place += 1
        tree.slots[place] = tree.slots[slot]
    for rank in range(rest + tree.shape.table_slots):
        tree.slots[first + width + rank] = tree.slots[old + known + rank]
    node.row.width = width + rest
    return True
