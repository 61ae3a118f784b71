"""Remembers the best whole sequence of moves that a search of a puzzle has met."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcts.native.marks import compiled
from mcts.native.memory import record, zeros
from mcts.search.descent import Descent
from mcts.search.lane import Lane
from mcts.search.tree import Node

_BEST = record({"reward": "f8", "plies": "i8", "playout_plies": "i8"})


@compiled
@dataclass(frozen=True)
class BestLine:
    """For one thread, and one position at a time. Rewards are as `Rules.reward` gives them."""

    best: Any
    moves: Any
    playout: Any  # the moves of the playout that is under way

    @staticmethod
    def up_to(plies: int) -> "BestLine":
        return BestLine(zeros(1, _BEST), zeros(plies + 1, np.int64), zeros(plies + 1, np.int64))

    def forget(self) -> None:
        self.best[0] = -math.inf, 0, 0

    def line(self) -> tuple[float, list[int]]:
        return self.best[0].reward.item(), self.moves[: self.best[0].plies].tolist()

    def restart(self) -> None:
        self.best[0].playout_plies = 0

    def note(self, move: int) -> None:
        self.playout[self.best[0].playout_plies] = move
        self.best[0].playout_plies += 1

    def offer(self, lane: Lane, reward: float) -> None:
        """The lane's path and the playout have ended the game. Of equals the shorter is kept."""
        best, depth = self.best[0], lane.row.depth
        plies = depth + best.playout_plies
        if reward > best.reward or (reward == best.reward and plies < best.plies):
            best.reward, best.plies = reward, plies
            for ply in range(plies):
                self.moves[ply] = (
                    lane.node(ply + 1).move if ply < depth else self.playout[ply - depth]
                )

    def at_leaf(self, node: Node, descent: Descent) -> None:
        """A proof or an evaluator takes the playout's place."""
        lane = descent.lane
        if not lane.row.open or lane.search.expands_leaves:
            if lane.search.rules.is_over(descent.state):
                self.restart()
                self.offer(lane, lane.search.rules.reward(descent.state, 0))
