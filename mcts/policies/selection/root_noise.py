"""Dirichlet noise on the root's priors (Silver et al. 2017), to vary self-play."""

from dataclasses import dataclass
from typing import ClassVar

from mcts.native.marks import compiled
from mcts.search.descent import Descent
from mcts.search.fields import Field
from mcts.search.tree import Children

_ALPHA_TIMES_MOVES = 10.0  # about what AlphaZero has in chess, shogi and Go


@compiled
@dataclass(frozen=True)
class RootNoise:
    weight: float
    alpha: float  # or 0, for one that suits the number of moves

    node_fields: ClassVar = {"root_noise": Field(dtype="f4")}

    def on_start(self, children: Children, descent: Descent) -> None:
        alpha, total = self.alpha or _ALPHA_TIMES_MOVES / len(children), 0.0
        for child in children:
            child.fields.root_noise = descent.rng.gamma(alpha) + 1e-30
            total += child.fields.root_noise
        for child in children:
            child.row.prior += self.weight * (child.fields.root_noise / total - child.prior)
