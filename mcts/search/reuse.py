"""Keeps the part of a tree that is still in play, and frees the rest."""

from typing import Any

import numpy as np

from mcts.search.transpositions import FIRST_BUCKETS, empty_table, rebuild
from mcts.search.tree import Forest, Node, Tree

_DEAD, _NODE, _TABLE = 0, 1, 2


def clear_tree(tree: Tree) -> None:
    tree.reset()
    if tree.shape.has_table:
        empty_table(tree, FIRST_BUCKETS)


def follow(forest: Forest, index: int, slot: int, move: int) -> int:
    """The position that a move leads to from a slot, or -1 if the tree does not hold it."""
    for child in Node(forest.tree(index), slot, 0).all_children:
        if child.move == move:
            return child.position.slot
    return -1


def keep_subtree(forest: Forest, index: int, root: int) -> None:
    """Make a slot the root, and slide all that is below it to the front. -1 keeps nothing."""
    tree = forest.tree(index)
    if root < 0 or tree.slots[root].width == 0:
        clear_tree(tree)
        return
    used = min(tree.header.used, tree.shape.capacity)
    tree.slots[0] = tree.slots[root]
    if forest.shape.prover:
        forest.shape.prover.reopen(tree.root)
    kinds = _mark(tree, used)
    new_slots, count = np.zeros(used, np.int32), 0
    for slot in range(used):
        if kinds[slot] != _DEAD:
            new_slots[slot] = count
            count += 1
    for slot in range(used):
        if kinds[slot] == _NODE:
            row = tree.slots[slot]
            row.first = new_slots[row.first]
            if forest.shape.transpositions:
                row.position = new_slots[row.position]
        if kinds[slot] != _DEAD:
            tree.slots[new_slots[slot]] = tree.slots[slot]
    tree.header.used, tree.header.full = count, 0
    if forest.shape.transpositions:
        for bucket in range(tree.header.buckets):
            tree.buckets[bucket].slot = new_slots[tree.buckets[bucket].slot]
        rebuild(tree, tree.header.buckets)


def _mark(tree: Tree, used: int) -> Any:
    kinds, waiting, count = np.zeros(used, np.int8), np.zeros(used, np.int32), 1
    kinds[0] = _NODE
    while count > 0:
        count -= 1
        children = Node(tree, waiting[count], 0).all_children
        for child in children:
            position = child.position.slot
            if kinds[position] == _DEAD and len(child.children) > 0:
                waiting[count] = position
                count += 1
            kinds[child.slot] = kinds[position] = _NODE
        for extra in range(tree.shape.table_slots):
            kinds[children.first + children.width + extra] = _TABLE
    return kinds
