"""Adds up the trees of threads or of determinisations, for the final-move rule to read."""

from typing import Any

from mcts.search.tree import Node


def merged(readout: Any, first_tree: int) -> Node:
    """A root whose top two levels are the sums of several trees'."""
    total = readout.forest.tree(readout.spare_tree).root
    total.tree.reset()
    for tree in range(first_tree, first_tree + readout.trees_each):
        part = readout.forest.tree(tree).root
        _add(readout, total, part, tree == first_tree)
        _add_children(readout, total, part)
        for child in part.children:
            if not readout.is_apart:
                _add_children(readout, _child_by_move(total, child.move), child)
    if readout.is_apart:
        for child in total.children:
            child.row.total = child.visits * _even_mean(readout, first_tree, child.move)
    return total


def _even_mean(readout: Any, first_tree: int, move: int) -> float:
    """Each state counts once. Its visits would favour the states in which the move is good."""
    total, count = 0.0, 0
    for tree in range(first_tree, first_tree + readout.trees_each):
        for child in readout.forest.tree(tree).root.all_children:
            if child.move == move and child.visits:
                total, count = total + child.position.row.total / child.position.visits, count + 1
    return total / (count or 1)


def _add_children(readout: Any, total: Node, part: Node) -> None:
    children = part.all_children
    is_first = len(total.children) == 0 and len(children) > 0
    if is_first:
        first = total.tree.allocate(len(children))
        if first == 0:
            return
        for rank in range(len(children)):
            total.tree.slots[first + rank].move = children[rank].move
        total.adopt(first, len(children), part.player)
        if total.tree.shape.widens:
            total.row.open = len(children)
    for child in children:
        _add(readout, _child_by_move(total, child.move), child, is_first)


def _add(readout: Any, total: Node, part: Node, is_first: bool) -> None:
    source = part.position.row
    total.row.total += source.total * part.visits / (source.visits or 1)
    total.row.visits += part.visits
    if readout.mergers:
        readout.mergers.merge(total, part, is_first)


def _child_by_move(node: Node, move: int) -> Node:
    rank = 0
    while node.children[rank].move != move:
        rank += 1
    return node.children[rank]
