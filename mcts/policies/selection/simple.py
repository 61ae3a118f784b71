"""The simplest tree policies: uniform rotation, greedy and epsilon-greedy."""

import math
from dataclasses import dataclass

from mcts.errors import require_number
from mcts.native.marks import compiled
from mcts.native.rng import Rng
from mcts.policies.choosing import highest
from mcts.search.tree import Node

TIE_BREAK = 1e-13  # noise that is too small to do anything but order equal scores


@compiled
@dataclass(frozen=True)
class Uniform:
    """Each child in turn."""

    final = "mean"

    def choose(self, node: Node, rng: Rng) -> Node:
        return highest(self, node, None)

    def score(self, child: Node, _: None) -> float:
        return -float(child.visits)


@compiled
@dataclass(frozen=True)
class Greedy:
    """Each child once, then always the best mean."""

    final = "visits"

    def choose(self, node: Node, rng: Rng) -> Node:
        return highest(self, node, rng)

    def score(self, child: Node, rng: Rng) -> float:
        return child.mean + TIE_BREAK * rng.random() if child.visits else math.inf


@compiled
@dataclass(frozen=True)
class EpsilonGreedy(Greedy):
    """Each child once, then the best mean, or with probability `epsilon` any child."""

    epsilon: float = 0.1

    def __post_init__(self) -> None:
        require_number("epsilon", self.epsilon, 0, 1)

    def choose(self, node: Node, rng: Rng) -> Node:
        best = highest(self, node, rng)
        return rng.choice(node.children) if best.visits and rng.random() < self.epsilon else best
