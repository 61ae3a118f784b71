"""The small kernels with which Python starts searches and gives them budgets."""

from dataclasses import dataclass
from typing import Any

from mcts.game import State
from mcts.native.marks import compiled
from mcts.native.rng import stream_for
from mcts.search.reuse import clear_tree
from mcts.search.tree import MAX_VISITS, Forest


@compiled
@dataclass(frozen=True)
class Controls:
    """One thread's lanes. Each position takes `batch` of them."""

    forest: Forest
    lanes: Any
    roots: Any
    batch: int
    tree_stride: int  # 1 if each of a position's lanes has its own tree, or else 0
    threads: int
    first_label: int  # of this thread's random streams
    memory_stride: int
    leads: bool  # no earlier thread has the same trees


def start(
    controls: Controls,
    state: State,
    position: int,
    tree: int,
    memory: int,
    ply: int,
    seed: int,
    is_new: bool,
) -> None:
    for part in range(controls.batch):
        is_first = part == 0 or controls.tree_stride > 0
        number = position * controls.batch + part
        controls.roots[number] = state
        lane = controls.lanes[number]
        lane.stream = stream_for(seed, controls.first_label + part)
        lane.tree = tree + part * controls.tree_stride
        lane.memory, lane.root_ply, lane.ply = memory + part * controls.memory_stride, ply, ply
        lane.budget = lane.iterations = lane.capped = lane.open = lane.root_moves = 0
        lane.is_starting = controls.leads and is_first
        if is_new and is_first:
            clear_tree(controls.forest.tree(lane.tree))


def grant(controls: Controls, positions: int, iterations: int, which: int) -> None:
    """Share out iterations to each position whose bit is set in `which`, and stop the others."""
    for position in range(positions):
        first = position * controls.batch
        room = MAX_VISITS - controls.forest.tree(controls.lanes[first].tree).root.visits
        allowed = iterations if iterations * controls.threads < room else room // controls.threads
        for part in range(controls.batch):
            share = (allowed + controls.batch - 1 - part) // controls.batch
            controls.lanes[first + part].budget = share * (which >> position & 1)
