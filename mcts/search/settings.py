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
    observers: str | None  # for a search of information sets, "single" or "multiple"
    determinisations: int  # states that are searched apart, each in a tree of its own
    outcome_widening: float | None  # for sampled outcomes in full view; otherwise None
    keeps_best_line: bool = False
    model: Any = None  # a learned heuristic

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
    def has_outcomes(self) -> bool:
        """Whether one move may lead to many nodes."""
        return self.observers is not None or self.outcome_widening is not None

    @property
    def has_table(self) -> bool:
        return self.transpositions or self.has_outcomes

    @property
    def path_depth(self) -> int:
        """`tree_depth` in nodes, of which a move with many outcomes takes two."""
        return max(0, 2 * self.tree_depth - 1) if self.has_outcomes else self.tree_depth

    @property
    def lanes_each(self) -> int:
        """How many descents one search has under way in each thread."""
        return self.batch * self.determinisations

    @property
    def trees_each(self) -> int:
        """How many trees one search grows."""
        return self.determinisations * (1 if self.parallel == "tree" else self.threads)

    @property
    def merges_trees(self) -> bool:
        return (self.parallel == "root" and self.threads > 1) or self.determinisations > 1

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
