"""Final-move rules: which move to play when the search is over."""

from dataclasses import dataclass
from typing import Any

from mcts.errors import require_number
from mcts.native.marks import compiled, derived
from mcts.native.maths import larger
from mcts.policies.choosing import as_seen_by, highest
from mcts.search.tree import Node


@compiled
@dataclass(frozen=True)
class BestMean:
    """The move with the best posterior mean."""

    def choose(self, node: Node, rng: Any) -> Node:
        return highest(self, node, None)

    def score(self, child: Node, _: Any) -> float:
        return child.posterior_mean


@compiled
@dataclass(frozen=True)
class MostVisits:
    """The most visited move; of equals, the one with the better mean."""

    def choose(self, node: Node, rng: Any) -> Node:
        return highest(self, node, None)

    def score(self, child: Node, _: Any) -> float:
        return child.visits + child.mean / 2


@compiled
@dataclass(frozen=True)
class Agree:
    """Search on until the best mean is also the most visited, for up to `extra` more budget."""

    extra: float = 1.0
    _by_mean: BestMean = derived()
    _by_visits: MostVisits = derived()

    def __post_init__(self) -> None:
        require_number("final.extra", self.extra, 0, 100)
        object.__setattr__(self, "_by_mean", BestMean())
        object.__setattr__(self, "_by_visits", MostVisits())

    def choose(self, node: Node, rng: Any) -> Node:
        return self._by_visits.choose(node, rng)

    def is_ready(self, node: Node, rng: Any) -> bool:
        by_mean = self._by_mean.choose(node, rng)
        return by_mean.visits == self.choose(node, rng).visits


@compiled
@dataclass(frozen=True)
class BestMaximin:
    """The best move by the posterior means two plies down, backed up by who moves."""

    def choose(self, node: Node, rng: Any) -> Node:
        return highest(self, node, node.player)

    def score(self, child: Node, chooser: int) -> float:
        if not child.has_choice:
            return child.posterior_mean
        best_reply = 0.0
        for reply in child.children:
            best_reply = larger(best_reply, reply.posterior_mean)
        return as_seen_by(best_reply, child.player, chooser)
