"""Improves a prior by completed values (Danihelka, Guez, Schrittwieser and Silver 2022)."""

import math
from dataclasses import dataclass
from typing import ClassVar

from mcts.errors import require_number
from mcts.game import CHANCE
from mcts.native.bits import select
from mcts.native.marks import compiled
from mcts.native.maths import larger, quick_exp, smaller
from mcts.native.rng import Rng
from mcts.policies.choosing import highest
from mcts.search.descent import Descent
from mcts.search.fields import Field
from mcts.search.tree import Children, Node

_LEAST_PRIOR, _LEAST_SPREAD, _LEAST_BOOST = 1e-38, 1e-8, -200.0


@compiled
@dataclass(frozen=True)
class FirstValues:
    """Keeps each node's first estimate, for whoever moves there, plus 1; or 0 if it has none."""

    node_fields: ClassVar = {"first_value": Field("mean", of_position=True)}

    def on_start(self, children: Children, descent: Descent) -> None:
        lane, root = descent.lane, descent.node(0)
        if lane.search.expands_leaves and root.visits == 0 and not lane.search.rules.learns_range:
            root.fields.first_value = 1 + lane.row.rewards[root.player]

    def after_backup(self, descent: Descent) -> None:
        leaf = descent.node(descent.depth).position
        if leaf.fields.first_value == 0 and not descent.lane.search.rules.is_over(descent.state):
            if descent.player != CHANCE:
                leaf.fields.first_value = 1 + descent.reward(descent.player)


def mixed_value(node: Node) -> float:
    """For untried moves: the node's estimate, blended with the tried moves by their priors."""
    visits, weight, total = 0, 0.0, 0.0
    for child in node.all_children:
        prior = select(child.visits > 0, larger(child.prior, _LEAST_PRIOR), 0.0)
        visits, weight, total = visits + child.visits, weight + prior, total + prior * child.mean
    tried, first = total / weight if visits else 0.0, node.position.fields.first_value
    return (first - 1 + visits * tried) / (visits + 1) if first else tried


def logit(child: Node) -> float:
    """Under the improved policy, once its parent has been boosted."""
    return math.log(larger(child.prior, _LEAST_PRIOR)) + child.fields.boost


@compiled
@dataclass(frozen=True)
class CompletedValues:
    """Visits each move in proportion to softmax(ln prior + s Q), with no randomness.

    Q is scaled from 0 to 1 among the moves, and s is (`c_visit` + the most visits) `c_scale`.
    """

    c_visit: float = 50.0
    c_scale: float = 0.1

    node_fields: ClassVar = {"boost": Field(), "improved": Field()}
    needs = ("prior", FirstValues())
    final = "visits"

    def __post_init__(self) -> None:
        require_number("c_visit", self.c_visit, 0, 1e6)
        require_number("c_scale", self.c_scale, 0, 1e6)

    def choose(self, node: Node, rng: Rng) -> Node:
        self.improve(node)
        visits = 1
        for child in node.children:
            visits += child.visits
        return highest(self, node, visits)

    def score(self, child: Node, visits: int) -> float:
        return child.fields.improved - child.visits / visits

    def boost(self, node: Node) -> None:
        """Give each child s Q, less the best child's."""
        children, mixed = node.all_children, mixed_value(node)
        low, high, most = math.inf, -math.inf, 0
        for child in children:
            value = child.fields.boost = select(child.visits > 0, child.mean, mixed)
            low, high, most = smaller(low, value), larger(high, value), max(most, child.visits)
        scale = (self.c_visit + most) * self.c_scale / larger(high - low, _LEAST_SPREAD)
        for child in children:
            child.fields.boost = scale * (child.fields.boost - high)

    def improve(self, node: Node) -> None:
        """Also give each child its `improved` probability."""
        self.boost(node)
        total = 0.0
        for child in node.all_children:
            factor = quick_exp(larger(child.fields.boost, _LEAST_BOOST))
            child.fields.improved = larger(child.prior, _LEAST_PRIOR) * factor
            total += child.fields.improved
        for child in node.all_children:
            child.fields.improved /= total
