"""The table that leads every edge into one position to the same slot."""

import numpy as np

from mcts.native.marks import outlined
from mcts.native.memory import atomic_write, record
from mcts.native.reserving import commit
from mcts.search.tree import Node, Tree

BUCKET = record({"key": "i8", "slot": "i4"})  # slot 0 marks an empty bucket
FIRST_BUCKETS = 64


def link(edge: Node, key: int) -> None:
    """Point an edge at the position with this key."""
    atomic_write(edge.row, "position", slot_of(edge.tree, key))


def slot_of(tree: Tree, key: int) -> int:
    """The slot with this key, which is added if it is new; 0 if the tree is full."""
    tree.lock()
    bucket = tree.buckets[_find(tree, key)]
    slot = bucket.slot
    if slot == 0:
        slot = tree.allocate(1)
        if slot > 0:
            bucket.key, bucket.slot = key, slot
            tree.header.positions += 1
            if 2 * tree.header.positions > tree.header.buckets:
                rebuild(tree, 2 * tree.header.buckets)
    tree.unlock()
    return slot


def _find(tree: Tree, key: int) -> int:
    mask = tree.header.buckets - 1
    index = key & mask
    while tree.buckets[index].slot != 0 and tree.buckets[index].key != key:
        index = (index + 1) & mask
    return index


def empty_table(tree: Tree, buckets: int) -> None:
    commit(tree.buckets, buckets)
    tree.header.buckets, tree.header.positions = buckets, 0
    for index in range(buckets):
        tree.buckets[index].slot = 0


@outlined
def rebuild(tree: Tree, buckets: int) -> None:
    """Enter each position again, in a table of this size."""
    kept, count = np.empty(2 * tree.header.positions, np.int64), 0
    for index in range(tree.header.buckets):
        if tree.buckets[index].slot != 0:
            kept[2 * count], kept[2 * count + 1] = tree.buckets[index].key, tree.buckets[index].slot
            count += 1
    empty_table(tree, buckets)
    for entry in range(count):
        bucket = tree.buckets[_find(tree, kept[2 * entry])]
        bucket.key, bucket.slot = kept[2 * entry], kept[2 * entry + 1]
    tree.header.positions = count
