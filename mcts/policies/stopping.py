"""Stopping rules: end a search of a bandit or a two-level tree once its answer is sure enough."""

from dataclasses import dataclass
from typing import Any, ClassVar

from mcts.native.marks import compiled, outlined
from mcts.native.maths import divergence, larger, smaller, transport_cost
from mcts.policies.choosing import as_seen_by
from mcts.policies.selection import lucb
from mcts.search.descent import Descent
from mcts.search.tree import Node


@dataclass(frozen=True)
class Stopping:
    """Stops when the leading move is surely within `tolerance` of the best."""

    threshold: lucb.Threshold
    tolerance: float
    stops: Any  # for each lane: the slot of the chosen move, or 0 until it stops

    node_fields: ClassVar = lucb.BACKED_UP_FIELDS

    def is_sure(self, root: Node, leader: Node, threshold: float) -> bool:
        raise NotImplementedError

    def after_backup(self, descent: Descent) -> None:
        root = descent.node(0)
        leader = lucb.leader_of(root)
        if self.is_sure(root, leader, self.threshold.at(root)):
            self.stops[descent.lane.number] = leader.slot
            descent.stop()


@compiled
@dataclass(frozen=True)
class BoundsStopping(Stopping):
    """LUCB's own rule: the leader's lower bound passes its rival's upper bound."""

    def is_sure(self, root: Node, leader: Node, threshold: float) -> bool:
        floor = lucb.representative_bound(leader, root.player, threshold, False)
        return floor + self.tolerance > lucb.challenger_of(root, leader, threshold)[1]


@compiled
@dataclass(frozen=True)
class ChernoffStopping(Stopping):
    """Each other move has a reply that is surely worse than every reply to the leader."""

    def is_sure(self, root: Node, leader: Node, threshold: float) -> bool:
        for move in root.children:
            if move.slot != leader.slot and not self._is_refuted(root, move, leader, threshold):
                return False
        return True

    def _is_refuted(self, root: Node, move: Node, leader: Node, threshold: float) -> bool:
        for theirs in range(leaf_count(move)):
            visits, mean = leaf(move, theirs, root.player)
            for own in range(leaf_count(leader)):
                own_visits, own_mean = leaf(leader, own, root.player)
                if evidence(own_visits, own_mean, visits, mean, self.tolerance) <= threshold:
                    break
            else:
                return True
        return False


def leaf_count(move: Node) -> int:
    return len(move.children) if move.has_choice else 1


def leaf(move: Node, rank: int, chooser: int) -> tuple[float, float]:
    """The visits and the chooser's mean of one reply to a move, or of the move if it has none."""
    if not move.has_choice:
        return float(move.visits), move.mean
    reply = move.children[rank]
    return float(reply.visits), as_seen_by(reply.mean, move.player, chooser)


@outlined
def evidence(visits_a: float, mean_a: float, visits_b: float, mean_b: float, slack: float) -> float:
    """The log-likelihood ratio for "a's true mean is above b's, less `slack`"."""
    if slack == 0:
        return transport_cost(visits_a, mean_a, visits_b, mean_b)
    low, high = larger(mean_b - slack, 0.0), smaller(mean_a, 1 - slack)
    if mean_a <= mean_b - slack or visits_a == 0 or visits_b == 0:
        return 0.0
    for _ in range(16):  # the likeliest means that differ by exactly the slack
        a = (low + high) / 2
        b = a + slack
        slope = visits_a * (a - mean_a) * b * (1 - b) + visits_b * (b - mean_b) * a * (1 - a)
        low, high = (low, a) if slope > 0 else (a, high)
    return visits_a * divergence(mean_a, low) + visits_b * divergence(mean_b, low + slack)
