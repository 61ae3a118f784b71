"""Tree policies that follow an upper confidence bound."""

import math
from dataclasses import dataclass, field
from typing import Any

from mcts.errors import require_int, require_number
from mcts.game import Game, player_count
from mcts.native.marks import compiled, derived, with_derived
from mcts.native.maths import inverse_sqrt, smaller, sqrt_log, upper_bound
from mcts.policies.choosing import highest
from mcts.policies.selection.first_play_urgency import FirstPlayUrgency
from mcts.policies.selection.root_noise import RootNoise
from mcts.search.amaf import amaf
from mcts.search.tree import Node

_ABOVE_ZERO = 1e-300  # keeps an untried child's bound infinite where the width would be 0


@compiled
@dataclass(frozen=True)
class UCT:
    """Untried children first, then the largest mean + c sqrt(ln N / n)."""

    c: float = math.sqrt(2)
    fpu: float | None = field(default=None, kw_only=True)  # the score of an untried child

    python_only = ("fpu",)
    final = "visits"

    def __post_init__(self) -> None:
        require_number("c", self.c, 0)
        if self.fpu is not None:
            require_number("fpu", self.fpu, 0)

    def prepare(self, game: Game) -> Any:
        return self if self.fpu is None else FirstPlayUrgency(self, self.fpu)

    def choose(self, node: Node, rng: Any) -> Node:
        return highest(self, node, self.exploration(node))

    def exploration(self, node: Node) -> float:
        return self.c * sqrt_log(node.visits) + _ABOVE_ZERO

    def score(self, child: Node, width: float) -> float:
        if child.tree.shape.has_offers:  # N counts only the visits at which the move was legal
            width = self.c * sqrt_log(child.row.offers) + _ABOVE_ZERO
        return child.mean + width * inverse_sqrt(child.visits)


@compiled
@dataclass(frozen=True)
class UCB1Tuned:
    """UCB with a width that follows each child's variance (Auer, Cesa-Bianchi, Fischer 2002)."""

    needs = ("squares",)
    final = "visits"

    def choose(self, node: Node, rng: Any) -> Node:
        return highest(self, node, sqrt_log(node.visits))

    def score(self, child: Node, sqrt_log_visits: float) -> float:
        if child.visits == 0:
            return math.inf
        width = sqrt_log_visits * inverse_sqrt(child.visits)
        return child.mean + width * math.sqrt(smaller(0.25, child.variance + math.sqrt(2) * width))


@compiled
@dataclass(frozen=True)
class KLUCB:
    """The largest q with n d(mean, q) <= ln N (Garivier and Cappé 2011)."""

    final = "visits"

    def choose(self, node: Node, rng: Any) -> Node:
        return highest(self, node, sqrt_log(node.visits) ** 2)

    def score(self, child: Node, log_visits: float) -> float:
        return upper_bound(child.mean, log_visits / child.visits) if child.visits else math.inf


@compiled
@dataclass(frozen=True)
class PUCT:
    """The largest mean + c prior sqrt(N) / (1 + n). An untried child has the mean `untried`.

    The root's priors are mixed with a draw from Dirichlet(`alpha`), which has the weight `noise`.
    """

    c: float = 1.5
    untried: float = 0.5
    noise: float = field(default=0.0, kw_only=True)
    alpha: float | None = field(default=None, kw_only=True)

    python_only = ("noise", "alpha")
    final = "visits"

    def __post_init__(self) -> None:
        require_number("c", self.c, 0)
        require_number("untried", self.untried, 0, 1)
        require_number("noise", self.noise, 0, 1)
        if self.alpha is not None:
            require_number("alpha", self.alpha, 0.001, 1000)

    @property
    def needs(self) -> tuple[Any, ...]:
        return ("prior", RootNoise(self.noise, self.alpha or 0.0)) if self.noise else ("prior",)

    def choose(self, node: Node, rng: Any) -> Node:
        return highest(self, node, self.c * math.sqrt(node.visits or 1))

    def score(self, child: Node, width: float) -> float:
        mean = child.mean if child.visits else self.untried
        return mean + width * child.prior / (1 + child.visits)


@compiled
@dataclass(frozen=True)
class GRAVE:
    """Means blended with the all-moves-as-first means of an ancestor (Cazenave 2015).

    The ancestor is the nearest with over `ref` visits, so `ref=0` is RAVE. `c` adds UCT's term.
    """

    ref: int = 50
    bias: float = 1e-3
    c: float = 0.0
    _players: int = derived()

    needs = ("amaf",)
    final = "visits"

    def __post_init__(self) -> None:
        require_int("ref", self.ref, 0)
        require_number("bias", self.bias, 0)
        require_number("c", self.c, 0)

    def prepare(self, game: Game) -> "GRAVE":
        return with_derived(self, _players=player_count(game))

    def choose(self, node: Node, rng: Any) -> Node:
        ancestor = Node(node.tree, node.slot if node.visits > self.ref else node.note, 0)
        given = (ancestor, node.player, self.c * sqrt_log(node.visits))
        return highest(self, node, given).with_note(ancestor.slot)

    def score(self, child: Node, given: tuple[Node, int, float]) -> float:
        ancestor, player, width = given
        m, total = amaf(ancestor, child.row.move, player, self._players)
        n = child.visits
        if m == 0:
            return child.mean + width * inverse_sqrt(n) if n else math.inf
        weight = 1 / (m + n + self.bias * m * n)  # b / m
        return (1 - weight * m) * child.mean + weight * total + width * inverse_sqrt(n + 1)
