"""Sequential halving (Karnin, Koren and Somekh 2013), at the root."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

from mcts.native.marks import compiled
from mcts.native.rng import Rng
from mcts.policies.choosing import highest
from mcts.search.descent import Descent
from mcts.search.parts import load_policy
from mcts.search.tree import Node


def schedule(moves: int, rounds: int, budget: int, step: int) -> tuple[int, bool]:
    """How many samples the move that is due at this step has had, and if this is the last round.

    The last round takes all that rounding has left over.
    """
    alive, before = moves, 0
    for _ in range(rounds - 1):
        each = max(1, budget // (alive * rounds))
        if step < each * alive:
            return before + step // alive, False
        step, before, alive = step - each * alive, before + each, (alive + 1) // 2
    return before + step // alive, True


@compiled
@dataclass(frozen=True)
class BestSurvivor:
    """Of the moves in the latest last round, the one with the best mean."""

    def choose(self, root: Node, rng: Rng) -> Node:
        return highest(self, root, None)

    def score(self, child: Node, _: None) -> float:
        return child.fields.survived + child.mean / 2 if child.visits else -1.0


@compiled
@dataclass(frozen=True)
class SequentialHalving:
    """Spends the budget in log2 K equal rounds, and drops the worse half of the moves after each.

    `policy` chooses below the root. On a clock alone, the shortest schedule is run again and again.
    """

    policy: Any = "uct"

    node_fields: ClassVar = {"samples": "sum", "survived": "max"}
    python_only = ("policy",)
    final = BestSurvivor()

    def __post_init__(self) -> None:
        object.__setattr__(self, "policy", load_policy(self.policy))

    def choose_at_root(self, root: Node, rng: Rng, descent: Descent) -> Node:
        moves = len(root.children)
        rounds = max(1, math.ceil(math.log2(moves)))
        budget = descent.budget or moves * rounds
        schedules_done, step = divmod(int(root.fields.samples), budget)
        root.fields.samples += 1
        if step == 0:
            for child in root.children:
                child.fields.samples = 0
        due, is_last_round = schedule(moves, rounds, budget, step)
        # Each round starts with the best of those that are due, so the rest fall behind for good.
        chosen = highest(self, root, due)
        if chosen.fields.samples == due:  # unless the solver has refuted all that are
            chosen.fields.samples += 1
            if is_last_round:
                chosen.fields.survived = schedules_done + 1
        return chosen

    def score(self, child: Node, due: int) -> float:
        return child.mean + (2 if child.fields.samples == due else 0)
