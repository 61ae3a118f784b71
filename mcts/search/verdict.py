"""Reads a finished search: the move to play, each move's statistics, and the expected line."""

from dataclasses import dataclass
from typing import Any

from mcts.errors import InputError
from mcts.native.marks import Static, compiled
from mcts.native.maths import smaller
from mcts.native.memory import record
from mcts.native.rng import Rng
from mcts.search.solver import best_proven_child, is_proven
from mcts.search.statistics import is_settled
from mcts.search.tree import Forest, Node

LINE_PLIES = 24
CHOICE = record({"move": "i8", "iterations": "i8", "ready": "?"})
SUMMARY = record({"move": "i8", "visits": "i8", "value": "f8", "proven": "?"})


@compiled
@dataclass(frozen=True)
class Verdict:
    final: Any
    forest: Forest
    sources: Any  # the first thread's lanes
    batch: int
    merges: Static  # with root parallelism, the first `copies` trees of a group are added up
    copies: int
    spare_tree: int  # in this one
    scratch: Any  # a lane for the final-move rule, so that reading a search does not change it
    choices: Any
    summaries: Any
    line: Any


def decide(verdict: Verdict, positions: int, with_summary: bool) -> tuple[int, int, int, bool, int]:
    """Fill in `choices` for each position, and on request the last one's `summaries` and `line`.

    Returns the lengths of those two, the slots used, whether they ran out, and capped playouts.
    """
    chosen = root = verdict.forest.tree(0).root
    capped = 0
    for position in range(positions):
        source, choice = verdict.sources[position * verdict.batch], verdict.choices[position]
        root = verdict.forest.tree(source.tree).root
        if verdict.merges:
            root = _merged(verdict, source.tree)
        verdict.scratch[0].stream = source.stream
        chosen, ready = _choose(verdict.final, root, Rng(verdict.scratch[0]))
        choice.move, choice.ready, choice.iterations = chosen.move, ready, 0
        for number in range(position * verdict.batch, (position + 1) * verdict.batch):
            choice.iterations += verdict.sources[number].iterations
            capped += verdict.sources[number].capped
    if not with_summary:
        return 0, 0, 0, False, capped
    for rank in range(len(root.children)):
        child, row = root.children[rank], verdict.summaries[rank]
        row.move, row.visits = child.move, child.visits
        row.value, row.proven = value_of(child, root.player), is_settled(child.position)
    plies = 0
    while plies < LINE_PLIES and (plies == 0 or chosen.visits > 0):
        verdict.line[plies] = chosen.move
        plies += 1
        if len(chosen.children) == 0:
            break
        chosen = _expected(chosen)
    used, is_full = 0, False
    for copy in range(verdict.copies):
        header = verdict.forest.headers[verdict.sources[0].tree + copy]
        used, is_full = used + header.used, is_full or header.full > 0
    return len(root.children), plies, used, is_full, capped


def value_of(child: Node, chooser: int) -> float:
    if child.tree.shape.solver:
        if is_proven(child.position):
            return float(child.position.row.outcome[chooser])
    if child.tree.shape.blends:
        return smaller(float(child.mean), 1.0)
    row = child.position.row  # `mean` multiplies by a reciprocal, which may be off by a rounding
    return float(row.total / (row.visits or 1))


def _choose(final: Any, root: Node, rng: Rng) -> tuple[Node, bool]:
    if root.tree.shape.solver:
        proven = best_proven_child(root)
        if not proven.is_root:
            return proven, True
    chosen = final.choose(root, rng)
    if not 0 <= chosen.slot - root.children.first < len(root.children):
        raise InputError("a final-move rule's `choose` must return one of node.children")
    if hasattr(final, "is_ready"):
        return chosen, final.is_ready(root, rng)
    return chosen, True


def _expected(node: Node) -> Node:
    if node.tree.shape.solver:
        if is_proven(node.position) and not best_proven_child(node).is_root:
            return best_proven_child(node)
    best = node.children[0]
    for child in node.children:
        if child.visits > best.visits:
            best = child
    return best


def _merged(verdict: Verdict, first_tree: int) -> Node:
    """A root whose top two levels are the sums of several trees'."""
    total = verdict.forest.tree(verdict.spare_tree).root
    total.tree.reset()
    for tree in range(first_tree, first_tree + verdict.copies):
        part = verdict.forest.tree(tree).root
        total.row.visits += part.visits
        _add_children(total, part)
        for child in part.children:
            _add_children(_child_by_move(total, child.move), child)
    return total


def _add_children(total: Node, part: Node) -> None:
    children = part.children
    if len(total.children) == 0 and len(children) > 0:
        first = total.tree.allocate(len(children))
        if first == 0:
            return
        for rank in range(len(children)):
            total.tree.slots[first + rank].move = children[rank].move
        total.adopt(first, len(children), part.player)
    for child in children:
        row, source = _child_by_move(total, child.move).row, child.position.row
        row.total += source.total * child.visits / (source.visits or 1)
        row.visits += child.visits
        if total.tree.shape.blends:
            row.estimate += (child.row.estimate - row.estimate) * child.visits / (row.visits or 1)
        if total.tree.shape.solver:
            if is_proven(child.position):
                row.proof, row.proof_plies = source.proof, source.proof_plies
                row.outcome[part.player] = source.outcome[part.player]


def _child_by_move(node: Node, move: int) -> Node:
    rank = 0
    while node.children[rank].move != move:
        rank += 1
    return node.children[rank]
