"""Regret matching (Hart and Mas-Colell 2000), in a tree as by Lanctot, Lisý and Winands (2013)."""

from dataclasses import dataclass
from typing import ClassVar

from mcts.errors import require_number
from mcts.native.marks import compiled
from mcts.native.maths import larger, smaller
from mcts.native.rng import Rng
from mcts.policies.final import SampledMove
from mcts.search.descent import Descent
from mcts.search.fields import Field
from mcts.search.tree import Node

_WANTED = 1.5  # times the visits that exploration alone would give


@compiled
@dataclass(frozen=True)
class SampledIfWanted(SampledMove):
    """As `sample`, but for moves that owe their visits to exploration, unless all do."""

    def score(self, child: Node, rng: Rng) -> float:
        is_wanted = child.visits > _WANTED * child.fields.explored
        return self.noisy_visits(child, rng) + (1000 if is_wanted else 0)


@compiled
@dataclass(frozen=True)
class RegretMatching:
    """Draws a move in proportion to how much more it would have earned than what was played.

    After N visits a share `exploration` / N^(1/3) of the draws is uniform. The visits then
    approach a mixed equilibrium, from which the final move is drawn.
    """

    exploration: float = 2.0

    node_fields: ClassVar = {"regret": Field(), "drawn_with": Field(), "explored": Field("sum")}
    final = SampledIfWanted()

    def __post_init__(self) -> None:
        require_number("exploration", self.exploration, 0.001, 1000)

    def choose(self, node: Node, rng: Rng) -> Node:
        children, total = node.children, 0.0
        for child in children:
            total += larger(child.fields.regret, 0.0)
        uniform = smaller(self.exploration * (node.visits + 1) ** (-1 / 3), 1.0)
        chosen, left = children[0], rng.random()
        for child in children:
            matched = larger(child.fields.regret, 0.0) / total if total else 1 / len(children)
            child.fields.explored += uniform / len(children)
            child.fields.drawn_with = uniform / len(children) + (1 - uniform) * matched
            chosen = child if left > 0 else chosen
            left -= child.fields.drawn_with
        return chosen

    def after_backup(self, descent: Descent) -> None:
        for depth in range(descent.depth):
            node = descent.node(depth)
            if node.has_choice:
                self._regret(node, descent.node(depth + 1), descent.reward(node.player))

    def _regret(self, node: Node, played: Node, reward: float) -> None:
        """Each move is taken to earn its mean. The played one's surprise makes that unbiased."""
        surprise = expected = reward - played.mean
        for child in node.children:
            expected += child.fields.drawn_with * child.mean
        for child in node.children:
            child.fields.regret += child.mean - expected
        played.fields.regret += surprise / played.fields.drawn_with
