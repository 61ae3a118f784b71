"""Progressive bias (Chaslot, Winands, van den Herik, Uiterwijk and Bouzy 2008)."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

from mcts.errors import InputError, require_number
from mcts.game import Game, reward_range
from mcts.native.marks import compiled
from mcts.native.rng import Rng
from mcts.policies.choosing import highest
from mcts.search.descent import Descent
from mcts.search.tree import Children, Node

_UNTRIED = 1e9  # above any tried child's score, yet low enough for the bias to order them


@compiled
@dataclass(frozen=True)
class ProgressiveBias:
    """The largest mean + c sqrt(ln N / n) + weight H / (n + 1), where H is the game's heuristic."""

    weight: float = 1.0
    c: float = math.sqrt(2)

    node_fields: ClassVar = {"heuristic": "mean"}
    final = "visits"

    def __post_init__(self) -> None:
        require_number("weight", self.weight, 0, 1e6)
        require_number("c", self.c, 0, 1e6)

    def prepare(self, game: Game) -> Self:
        needs = f"progressive-bias needs a game with a `{{}}`; {type(game).__name__} has none"
        if not hasattr(game, "heuristic"):
            raise InputError(needs.format("heuristic"))
        if reward_range(game) is None:
            raise InputError(needs.format("reward_range"))
        return self

    def on_expand(self, children: Children, descent: Descent) -> None:
        for child in children:
            child.fields.heuristic = descent.estimate(child.move)

    def choose(self, node: Node, rng: Rng) -> Node:
        return highest(self, node, math.log(max(node.visits, 1)))

    def score(self, child: Node, log_visits: float) -> float:
        n = child.visits
        bound = child.mean + self.c * math.sqrt(log_visits / n) if n else _UNTRIED
        return bound + self.weight * child.fields.heuristic / (n + 1)
