"""Lets threads share a tree without passing its top nodes from core to core at every iteration.

After an iteration through busy nodes, a thread takes the same way through them for a *streak* of
iterations. It counts those visits at the start, and adds up their rewards at the end.
"""

from dataclasses import dataclass
from typing import Any

from mcts.game import CHANCE, State
from mcts.native.marks import compiled
from mcts.native.memory import atomic_add, record, zeros
from mcts.native.rng import Rng
from mcts.search.descent import Descent
from mcts.search.lane import Lane
from mcts.search.tree import Node

_DEEPEST = 64
_SHORTEST, _LONGEST = 4, 64
_OF_THE_ROOT = 512  # a streak is at most this small a part of the search so far,
_OF_A_NODE = 16  # and of the visits of each node that it holds
_STREAK = record({"held": "i8", "left": "i8", "unused": ("i8", _DEEPEST), "owed": ("f8", _DEEPEST)})


@compiled
@dataclass(frozen=True)
class Streaks:
    policy: Any
    rows: Any  # for each lane; the first `held` nodes of its path are in the streak

    @staticmethod
    def of(policy: Any, lanes: int) -> "Streaks":
        return Streaks(policy, zeros(lanes, _STREAK))

    def choose(self, node: Node, rng: Rng, lane: Lane, state: State) -> Node:
        if self.holds(lane, lane.row.depth + 1):
            return lane.node(lane.row.depth + 1)
        return self.policy.choose(node, rng, lane, state)

    def holds(self, lane: Lane, depth: int) -> bool:
        return depth < self.rows[lane.number].held

    def visit(self, lane: Lane, depth: int) -> None:
        self.rows[lane.number].unused[depth] -= 1

    def credit(self, lane: Lane, depth: int, reward: float) -> None:
        self.rows[lane.number].owed[depth] += reward

    def after_backup(self, descent: Descent) -> None:
        streak = self.rows[descent.lane.number]
        streak.left -= 1
        if streak.held == 0:
            self._begin(descent.lane)
        elif streak.left == 0 or descent.depth < streak.held:  # a held node may have been proven
            self.end(descent.lane)

    def _begin(self, lane: Lane) -> None:
        streak = self.rows[lane.number]
        streak.left = length = min(lane.tree.root.visits // _OF_THE_ROOT, _LONGEST, lane.row.budget)
        for depth in range(min(lane.row.depth, _DEEPEST) * (length >= _SHORTEST)):
            node = lane.node(depth)
            if node.visits < _OF_A_NODE * length:
                break
            node.add_visits(length)
            streak.held, streak.unused[depth], streak.owed[depth] = depth + 1, length, 0.0
            if node.player == CHANCE:
                break

    def end(self, lane: Lane) -> None:
        streak = self.rows[lane.number]
        for depth in range(streak.held):
            atomic_add(lane.node(depth).position.row, "total", streak.owed[depth])
            if streak.unused[depth]:
                lane.node(depth).add_visits(-streak.unused[depth])
        streak.held = 0
