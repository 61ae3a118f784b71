"""Final-move rules: which move to play when the search is over."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from mcts.errors import InputError, require_number
from mcts.game import Game, player_count
from mcts.game.hiding import require_certainty
from mcts.native.marks import compiled, derived
from mcts.native.maths import larger
from mcts.policies.choosing import as_seen_by, highest
from mcts.search.descent import Descent
from mcts.search.tree import Children, Node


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
class SampledMove:
    """A move drawn in proportion to its visits to the power 1 / `temperature`."""

    temperature: float = 1.0

    def __post_init__(self) -> None:
        require_number("final.temperature", self.temperature, 0.001, 1000)

    def choose(self, node: Node, rng: Any) -> Node:
        return highest(self, node, rng)

    def score(self, child: Node, rng: Any) -> float:
        return self.noisy_visits(child, rng)

    def noisy_visits(self, child: Node, rng: Any) -> float:
        """With Gumbel noise, the highest score is such a draw."""
        if child.visits == 0:
            return -1e300
        return math.log(child.visits) / self.temperature - math.log(-math.log(rng.random()))


@compiled
@dataclass(frozen=True)
class BestReward:
    """The move below which the highest reward was met, for puzzles without luck."""

    node_fields: ClassVar = {"best_reward": "max"}

    def prepare(self, game: Game) -> Self:
        require_certainty(game, "final=best")
        if player_count(game) > 1:
            raise InputError("final=best counts on every move going its way: it is for one player")
        return self

    def on_expand(self, children: Children, descent: Descent) -> None:
        for child in children:
            child.fields.best_reward = -math.inf

    def after_backup(self, descent: Descent) -> None:
        reward = descent.own_reward(0)
        for depth in range(1, descent.depth + 1):
            fields = descent.node(depth).fields
            fields.best_reward = larger(fields.best_reward, reward)

    def choose(self, node: Node, rng: Any) -> Node:
        return highest(self, node, None)

    def score(self, child: Node, _: Any) -> float:
        return child.fields.best_reward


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
