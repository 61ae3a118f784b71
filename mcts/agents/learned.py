"""MCTS with a model from `train` as its heuristic."""

from dataclasses import dataclass, field
from typing import Any

from mcts.agents.tree_search import MCTS
from mcts.checking.ready import ready_game
from mcts.errors import InputError
from mcts.game import Game
from mcts.learning.known_values import KnownValues
from mcts.learning.model import Model
from mcts.policies.selection.ucb import UCT
from mcts.search.settings import Settings


@dataclass(frozen=True)
class Learned(MCTS):
    """Searches with a trained `model` in place of playouts. It takes every key of MCTS."""

    policy: Any = field(default="uct", kw_only=True)
    model: Any = None  # a file, or a `Model`
    c: float = field(default=0.15, kw_only=True)  # of UCT, unless another policy is given
    cutoff: int | None = field(default=0, kw_only=True)
    minimax: float = field(default=0.5, kw_only=True)
    solver: bool = field(default=True, kw_only=True)
    reuse: bool = field(default=True, kw_only=True)

    def __post_init__(self) -> None:
        if self.model is None:
            raise InputError("learned needs a file from `mcts train`, as in learned:model=FILE")
        loaded = self.model if isinstance(self.model, Model) else Model.load(self.model)
        if loaded.outputs.shape[:2] != (3, 1):  # only a duel has minimax values
            object.__setattr__(self, "minimax", 0.0)
        vars(self).update(_model=loaded)
        super().__post_init__()

    def policies(self) -> tuple[Any, Any]:
        return (None, UCT(self.c)) if self.policy == UCT() else super().policies()

    def settings(self, game: Game, *statistics: Any) -> Settings:
        is_known = self.minimax > 0 and self.cutoff == 0
        return super().settings(game, *[KnownValues()] * is_known, *statistics)

    def contents(self) -> str:
        return vars(self)["_model"].digest()

    def check(self, game: Game) -> None:
        vars(self)["_model"].require_for(ready_game(game))
        super().check(game)

    def learned_model(self, game: Game) -> Model:
        return vars(self)["_model"]
