"""Reads a finished search: the move to play, each move's statistics, and the expected line."""

from dataclasses import dataclass
from typing import Any

from mcts.native.marks import Static, compiled
from mcts.native.maths import smaller
from mcts.native.memory import record
from mcts.native.rng import Rng
from mcts.search.choosers import Chooser
from mcts.search.merging import merged
from mcts.search.tree import Forest, Node

LINE_PLIES = 24
_TINY = 1e-100  # the weight of a chosen move that has no other
# The value of a move that was never tried is -1.
CHOICE = record({"move": "i8", "iterations": "i8", "value": "f8", "ready": "?"})
SUMMARY = record({"move": "i8", "visits": "i8", "value": "f8", "proven": "?", "weight": "f8"})


@compiled
@dataclass(frozen=True)
class Readout:
    final: Chooser
    forest: Forest
    improver: Any  # a root policy with a better answer than the visits, or None
    search: Any  # the first thread's, if the final-move rule asks for a descent; or None
    sources: Any  # the first thread's lanes
    batch: int
    merges: Static  # the `trees_each` trees of a search are added up,
    is_apart: bool  # though they may start from different states,
    mergers: Any  # with the statistics' fields,
    trees_each: int
    spare_tree: int  # in this one
    choices: Any
    summaries: Any
    line: Any


def decide(
    readout: Readout, first: int, end: int, with_summary: bool
) -> tuple[int, int, int, bool, int]:
    """Fill in `choices` for these positions, and on request the last one's `summaries` and `line`.

    Returns the lengths of those two, the slots used, whether they ran out, and capped playouts.
    """
    chosen = root = readout.forest.tree(0).root
    capped = 0
    for position in range(first, end):
        source, choice = readout.sources[position * readout.batch], readout.choices[position]
        root = readout.forest.tree(source.tree).root
        if readout.merges:
            root = merged(readout, source.tree)
        stream = source.stream
        chosen, ready = _choose(readout, root, position * readout.batch)
        source.stream = stream  # reading a search must not change it
        choice.move, choice.ready, choice.iterations = chosen.move, ready, 0
        is_known = chosen.visits > 0 or chosen.is_proven
        choice.value = value_of(chosen, root.player) if is_known else -1.0
        for number in range(position * readout.batch, (position + 1) * readout.batch):
            choice.iterations += readout.sources[number].iterations
            capped += readout.sources[number].capped
    if not with_summary:
        return 0, 0, 0, False, capped
    moves = root.all_children
    for rank in range(len(moves)):
        child, row = moves[rank], readout.summaries[rank]
        row.move, row.visits = child.move, child.visits
        row.value, row.proven = value_of(child, root.player), child.is_proven
    _weigh(readout, root, chosen)
    plies = 0
    while plies < LINE_PLIES and (plies == 0 or chosen.visits > 0):
        readout.line[plies] = chosen.move
        plies += 1
        if len(chosen.children) == 0:
            break
        chosen = _expected(chosen)
    used, is_full = 0, False
    for tree in range(readout.trees_each):
        header = readout.forest.headers[readout.sources[first * readout.batch].tree + tree]
        used, is_full = used + header.used, is_full or header.full > 0
    return len(moves), plies, used, is_full, capped


def _weigh(readout: Readout, root: Node, chosen: Node) -> None:
    """Each move's probability under the search's policy, which a network can be trained on."""
    moves, total = root.all_children, 0.0
    is_settled = chosen.is_proven and chosen.outcome(root.player) == 1
    if readout.improver:
        readout.improver.improve(root)
    for rank in range(len(moves)):
        child = moves[rank]
        weight = float(child.visits)
        if readout.improver:
            weight = child.fields.improved
        if child.slot != chosen.slot:
            weight *= not (is_settled or child.is_lost)
        readout.summaries[rank].weight = weight + _TINY * (child.slot == chosen.slot)
        total += readout.summaries[rank].weight
    for rank in range(len(moves)):
        readout.summaries[rank].weight /= total


def value_of(child: Node, chooser: int) -> float:
    if child.is_proven:
        return child.outcome(chooser)
    if child.tree.shape.adjusters:
        return smaller(float(child.mean), 1.0)
    row = child.position.row  # `mean` multiplies by a reciprocal, which may be off by a rounding
    return float(row.total / (row.visits or 1))


def _choose(readout: Readout, root: Node, number: int) -> tuple[Node, bool]:
    """The move to play, and whether the final-move rule is content with the search."""
    if root.tree.shape.prover:
        proven = root.tree.shape.prover.proving_child(root)
        if not proven.is_root:
            return proven, True
    rng = Rng(readout.sources[number])
    if readout.search:
        lane = readout.search.lane(number)
        lane.path[0].slot, lane.path[0].mover, lane.row.depth = 0, root.player, 0
        chosen = readout.final.choose(root, rng, lane, readout.search.roots[number])
    else:
        chosen = readout.final.choose(root, rng, None, None)  # type: ignore[arg-type]
    if hasattr(readout.final.part, "is_ready"):
        return chosen, readout.final.part.is_ready(root, rng)
    return chosen, True


def _expected(node: Node) -> Node:
    if node.tree.shape.prover:
        if node.is_proven and not node.tree.shape.prover.proving_child(node).is_root:
            return node.tree.shape.prover.proving_child(node)
    best = node.children[0]
    for child in node.children:
        if child.visits > best.visits:
            best = child
    return best
