"""M-KL-LUCB (Garivier, Kaufmann and Koolen 2016), and the thresholds for stopping."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from mcts.errors import require_number, unknown
from mcts.native.marks import compiled, derived
from mcts.native.maths import larger, lower_bound, upper_bound
from mcts.native.rng import Rng
from mcts.policies.choosing import as_seen_by
from mcts.search.descent import Descent
from mcts.search.fields import Field
from mcts.search.tree import Node

THRESHOLDS = ("proven", "paper")
BACKED_UP_FIELDS = dict.fromkeys(("backed_mean", "backed_low", "backed_high"), Field())


@compiled
class Threshold(NamedTuple):
    """How much evidence is enough after t samples, for an error probability of `delta`."""

    delta: float
    is_proven: bool

    @staticmethod
    def named(name: str, delta: float) -> "Threshold":
        require_number("delta", delta, 1e-12, 1 - 1e-12)
        if name.lower() not in THRESHOLDS:
            raise unknown("threshold", name, THRESHOLDS)
        return Threshold(float(delta), name.lower() == "proven")

    def at(self, root: Node) -> float:
        samples = larger(float(root.visits), 1.0)
        if not self.is_proven:
            return math.log((math.log(samples) + 1) / self.delta)
        replies = 1.0
        for child in root.children:
            replies = larger(replies, float(len(child.children)))
        return math.log(2 * replies * larger(len(root.children) - 1.0, 1.0) * samples / self.delta)


# A node's values for the player who moved into it: its own if it is a leaf, or else backed up.


def estimate(node: Node) -> float:
    return node.row.backed_mean if _is_backed_up(node) else node.mean if node.visits else 0.5


def lowest(node: Node, threshold: float) -> float:
    if _is_backed_up(node):
        return node.row.backed_low
    return lower_bound(node.mean, threshold / node.visits) if node.visits else 0.0


def utmost(node: Node, threshold: float) -> float:
    if _is_backed_up(node):
        return node.row.backed_high
    return upper_bound(node.mean, threshold / node.visits) if node.visits else 1.0 + 1e-9


def _is_backed_up(node: Node) -> bool:
    return node.has_choice and node.row.backed_high > 0


def most_hopeful(node: Node, threshold: float) -> Node:
    """The child with the highest upper bound: for the other player, the lowest lower bound."""
    best, top = node.children[0], -1.0
    for child in node.children:
        bound = utmost(child, threshold)
        if bound > top and not child.is_lost:
            best, top = child, bound
    return best


def maximin_estimate(child: Node, chooser: int) -> float:
    if not child.has_choice:
        return estimate(child)
    best = 0.0
    for reply in child.children:
        best = larger(best, estimate(reply))
    return as_seen_by(best, child.player, chooser)


def leader_of(root: Node) -> Node:
    leader, top = root.children[0], -1.0
    for child in root.children:
        value = maximin_estimate(child, root.player)
        if value > top and not child.is_lost:
            leader, top = child, value
    return leader


def representative_bound(child: Node, chooser: int, threshold: float, is_upper: bool) -> float:
    """A bound, for the chooser, on the reply that represents a move."""
    if not child.has_choice:
        return utmost(child, threshold) if is_upper else lowest(child, threshold)
    reply = most_hopeful(child, threshold)
    takes_upper = is_upper == (child.player == chooser)
    bound = utmost(reply, threshold) if takes_upper else lowest(reply, threshold)
    return as_seen_by(bound, child.player, chooser)


def challenger_of(root: Node, leader: Node, threshold: float) -> tuple[Node, float]:
    """The other move whose representative has the highest upper bound, and that bound."""
    challenger, top = leader, -1.0
    for child in root.children:
        if child.slot != leader.slot and not child.is_lost:
            bound = representative_bound(child, root.player, threshold, True)
            if bound > top:
                challenger, top = child, bound
    return challenger, top


@compiled
@dataclass(frozen=True)
class BackedUpBounds:
    """Backs means and bounds up by max and min, for nodes more than one ply below the root."""

    threshold: Threshold

    node_fields: ClassVar = BACKED_UP_FIELDS

    def after_backup(self, descent: Descent) -> None:
        threshold = -1.0
        for depth in range(descent.depth, 1, -1):
            node = descent.node(depth)
            if not node.has_choice:
                continue
            if threshold < 0:
                threshold = self.threshold.at(node.tree.root)
            mean = low = high = 0.0
            for child in node.children:
                mean = larger(mean, estimate(child))
                low, high = (
                    larger(low, lowest(child, threshold)),
                    larger(high, utmost(child, threshold)),
                )
            if node.player != descent.mover(depth):
                mean, low, high = 1 - mean, 1 - high, 1 - low
            node.row.backed_mean, node.row.backed_low = mean, low
            node.row.backed_high = larger(high, 1e-300)  # 0 would mean "not backed up yet"


@compiled
@dataclass(frozen=True)
class LUCB:
    """Samples in turn the leading move and its strongest rival, each at its most doubtful reply."""

    delta: float = 0.1
    threshold: str = "paper"
    _threshold: Any = derived()

    python_only = ("threshold",)
    final = "mean"

    def __post_init__(self) -> None:
        object.__setattr__(self, "_threshold", Threshold.named(self.threshold, self.delta))

    @property
    def needs(self) -> tuple[Any, ...]:
        return (BackedUpBounds(self._threshold),)

    def choose(self, node: Node, rng: Rng) -> Node:
        threshold = self._threshold.at(node.tree.root)
        if not node.is_root:
            return most_hopeful(node, threshold)
        leader = leader_of(node)
        return challenger_of(node, leader, threshold)[0] if node.visits & 1 else leader
