"""All that decides a search, with its parts prepared for one game."""

import functools
from dataclasses import dataclass
from typing import Any

from mcts.search.parts import is_statistic, with_needs


@dataclass(frozen=True)
class Settings:
    """docs/reference.md explains the keys that an agent has too."""

    root_policy: Any  # or None
    policy: Any
    expansion: Any
    playout: Any
    evaluator: Any  # or None
    backup: Any
    prover: Any  # or None
    statistics: tuple[Any, ...]
    final: Any
    iterations: int | None
    seconds: float | None
    reuse: bool
    transpositions: bool
    cutoff: int | None
    tree_depth: int  # of a tree that is fixed from the start, or 0 if the tree grows
    batch: int
    threads: int
    parallel: str
    playouts: int  # from each leaf, by each thread
    memory: float

    @functools.cached_property
    def parts(self) -> list[Any]:
        """Every part, and every name or statistic that one needs."""
        given = (self.root_policy, self.policy, self.expansion, self.playout, self.backup)
        found = with_needs(
            each for each in (*given, *self.statistics, self.final) if each is not None
        )
        return list({each if isinstance(each, str) else id(each): each for each in found}.values())

    def needs(self, name: str) -> bool:
        return any(isinstance(each, str) and each == name for each in self.parts)

    @property
    def parts_with_hooks(self) -> list[Any]:
        return list(filter(is_statistic, self.parts))

    @property
    def hears_moves(self) -> bool:
        return any(hasattr(part, "on_move") for part in self.parts)

    @property
    def trees_each(self) -> int:
        """How many trees one search grows."""
        return 1 if self.parallel == "tree" else self.threads

    @property
    def merges_trees(self) -> bool:
        return self.parallel == "root" and self.threads > 1

    @property
    def shares_tree(self) -> bool:
        return self.parallel == "tree" and self.threads > 1

    @property
    def shares_leaves(self) -> bool:
        return self.parallel == "leaf" and self.threads > 1

    @property
    def playouts_per_leaf(self) -> int:
        return self.playouts * (self.threads if self.shares_leaves else 1)

    def share(self, iterations: int, thread: int) -> int:
        """One thread's part of a search's iterations."""
        threads = 1 if self.shares_leaves else self.threads
        return (iterations + threads - 1 - thread % threads) // threads
