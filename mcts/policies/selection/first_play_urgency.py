"""First-play urgency (Gelly and Wang 2006)."""

from dataclasses import dataclass
from typing import Any

from mcts.native.marks import compiled
from mcts.native.rng import Rng
from mcts.policies.choosing import highest
from mcts.search.tree import Node


@compiled
@dataclass(frozen=True)
class FirstPlayUrgency:
    """An untried child scores `urgency`, not infinity, so a good one may be tried again first."""

    policy: Any
    urgency: float

    @property
    def needs(self) -> tuple[Any, ...]:
        return (self.policy,)

    def choose(self, node: Node, rng: Rng) -> Node:
        return highest(self, node, self.policy.exploration(node))

    def score(self, child: Node, exploration: float) -> float:
        return self.policy.score(child, exploration) if child.visits else self.urgency
