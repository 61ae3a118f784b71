"""Gumbel search at the root (Danihelka, Guez, Schrittwieser and Silver 2022)."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

from mcts.errors import require_int, require_number
from mcts.native.marks import compiled, derived
from mcts.native.rng import Rng
from mcts.policies.choosing import highest
from mcts.policies.selection.completed_values import CompletedValues, logit
from mcts.search.descent import Descent
from mcts.search.fields import Field
from mcts.search.parts import load_policy
from mcts.search.tree import Children, Node

_BUDGET_ON_A_CLOCK = 256
_AHEAD = 1e18  # more than any logit


def due_samples(moves: int, budget: int, step: int) -> int:
    """How many samples the move that is due at this step has had."""
    if moves == 1:
        return step
    rounds, before = math.ceil(math.log2(moves)), 0
    while True:
        each = max(1, budget // (rounds * moves))
        if step < each * moves or moves == 2:
            return before + step // moves
        step, before, moves = step - each * moves, before + each, max(2, moves // 2)


@compiled
@dataclass(frozen=True)
class BestOfTheLast:
    """Of the moves that this search sampled most, the one with the best noisy logit."""

    values: CompletedValues

    def choose(self, root: Node, rng: Rng) -> Node:
        self.values.boost(root)
        most = 0.0
        for child in root.children:
            most = most if child.is_lost else max(most, child.fields.spent)
        return highest(self, root, most)

    def score(self, child: Node, most: float) -> float:
        return logit(child) + child.fields.gumbel if child.fields.spent == most else -_AHEAD


@compiled
@dataclass(frozen=True)
class Gumbel:
    """Draws `considered` moves from the prior, and halves them by their improved logits.

    It suits small budgets. `noise` scales the draw's randomness; 0 takes the likeliest moves.
    """

    considered: int = 16
    noise: float = 1.0
    c_visit: float = 50.0
    c_scale: float = 0.1
    policy: Any = None  # below the root
    _values: CompletedValues = derived()

    node_fields: ClassVar = {"gumbel": "mean", "gumbel_samples": Field(), "spent": "sum"}
    python_only = ("policy",)

    def __post_init__(self) -> None:
        require_int("considered", self.considered, 1, 10**6)
        require_number("noise", self.noise, 0, 1000)
        below = None if self.policy is None else load_policy(self.policy)
        vars(self).update(policy=below, _values=CompletedValues(self.c_visit, self.c_scale))

    @property
    def policy_for_evaluators(self) -> CompletedValues:
        """It believes a move's first value, which a playout does not deserve."""
        return self._values

    @property
    def needs(self) -> tuple[Any, ...]:
        return (self._values,)

    @property
    def final(self) -> BestOfTheLast:
        return BestOfTheLast(self._values)

    def on_start(self, children: Children, descent: Descent) -> None:
        descent.node(0).fields.gumbel_samples = 0
        for child in children:
            child.fields.gumbel = -self.noise * math.log(-math.log(descent.rng.random()))
            child.fields.spent = 0

    def choose_at_root(self, root: Node, rng: Rng, descent: Descent) -> Node:
        budget = descent.budget or _BUDGET_ON_A_CLOCK
        step = int(root.fields.gumbel_samples) % budget
        root.fields.gumbel_samples += 1
        if step == 0:
            for child in root.children:
                child.fields.gumbel_samples = 0
        self._values.boost(root)
        chosen = highest(
            self, root, due_samples(min(self.considered, len(root.children)), budget, step)
        )
        chosen.fields.gumbel_samples += 1
        chosen.fields.spent += 1
        return chosen

    def score(self, child: Node, due: int) -> float:
        noisy = logit(child) + child.fields.gumbel
        return noisy if child.fields.gumbel_samples == due else noisy - 1e9

    def improve(self, root: Node) -> None:
        self._values.improve(root)
