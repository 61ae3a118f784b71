"""Flat Monte Carlo: the same search, on a tree of fixed depth."""

from dataclasses import dataclass, field
from typing import Any

from mcts.agents.tree_search import MCTS
from mcts.errors import require_int


@dataclass(frozen=True)
class Flat(MCTS):
    """Plays out from each move in turn; with `policy=uct`, from the one that UCB picks."""

    policy: Any = "uniform"
    final: Any = field(default="mean", kw_only=True)
    tree_depth: int | None = field(default=1, init=False)


@dataclass(frozen=True)
class FlatUCB(MCTS):
    """Descends a tree of fixed `depth` by UCB, and plays out from there."""

    depth: int = field(default=2, kw_only=True)
    tree_depth: int | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        require_int("depth", self.depth, 1, 10**6)
        object.__setattr__(self, "tree_depth", self.depth)
        super().__post_init__()
