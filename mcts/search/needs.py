"""The statistics behind `Node.variance` and `Node.prior`, which a part names in its `needs`."""

import math
from dataclasses import dataclass
from typing import ClassVar

from mcts.errors import InputError
from mcts.native.marks import compiled
from mcts.native.memory import atomic_add
from mcts.search.descent import Descent
from mcts.search.fields import Field
from mcts.search.tree import Children


@compiled
@dataclass(frozen=True)
class Squares:
    """The sum of squared rewards."""

    node_fields: ClassVar = {"squares": Field("sum", of_position=True)}

    def after_backup(self, descent: Descent) -> None:
        lane = descent.lane
        for depth in range(lane.row.depth + 1):
            row, reward = lane.node(depth).position.row, lane.row.rewards[lane.path[depth].mover]
            if descent.lane.search.forest.shape.shared:
                atomic_add(row, "squares", reward * reward)
            else:
                row.squares += reward * reward


@compiled
@dataclass(frozen=True)
class Priors:
    """Each move's prior probability: uniform, until a part or an evaluator gives its own."""

    node_fields: ClassVar = {"prior": Field("mean", "f4")}

    def on_expand(self, children: Children, descent: Descent) -> None:
        for child in children:
            child.row.prior = 1 / len(children)


@compiled
@dataclass(frozen=True)
class NormalisedPriors:
    """Comes after the parts that write weights into `child.fields.prior`."""

    def on_expand(self, children: Children, descent: Descent) -> None:
        total = 0.0
        for child in children:
            if not 0 <= child.prior < math.inf:
                raise InputError("a move's prior must be at least 0, and below 10^38")
            total += child.prior
        for child in children:
            child.row.prior = child.prior / total if total > 0 else 1 / len(children)

    def on_start(self, children: Children, descent: Descent) -> None:
        self.on_expand(children, descent)
