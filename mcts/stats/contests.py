"""What pairs of agents have won from each other, opening by opening."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcts.stats.intervals import Sample, ratios


class Contests(NamedTuple):
    """A column for each pair that has met, and a row for each opening.

    All pairs play the same openings, so only the rows are independent of each other.
    """

    first: np.ndarray
    second: np.ndarray
    points: np.ndarray  # the first agent's
    stakes: np.ndarray  # the two agents' points together

    @staticmethod
    def merged(parts: Sequence["Contests"]) -> "Contests":
        """One column for each pair, however many the parts have for it."""
        firsts, seconds, points, stakes = zip(*parts)
        pairs = np.stack([np.concatenate(firsts), np.concatenate(seconds)])
        if len(parts) == 1 and len(set(zip(*pairs.tolist()))) == pairs.shape[1]:
            return parts[0]
        pairs, columns = np.unique(pairs, axis=1, return_inverse=True)
        sums = (
            summed(np.hstack(_padded(each)), columns.ravel(), pairs.shape[1])
            for each in (points, stakes)
        )
        return Contests(pairs[0], pairs[1], *sums)

    def only(self, wanted: np.ndarray) -> "Contests":
        return self if wanted.all() else Contests(*(each[..., wanted] for each in self))

    def by_agent(self, firsts: np.ndarray, seconds: np.ndarray, agents: int) -> np.ndarray:
        """Each agent's sum, on each opening, of an amount for either side of its pairs."""
        return summed(firsts, self.first, agents) + summed(seconds, self.second, agents)

    def scores(self) -> list[Sample]:
        return ratios(self.points, self.stakes)


def summed(values: np.ndarray, columns: np.ndarray, count: int) -> np.ndarray:
    """A table of `count` columns, with each column of `values` added to the one that is named."""
    places = np.arange(len(values))[:, None] * count + columns
    return np.bincount(places.ravel(), values.ravel(), len(values) * count).reshape(-1, count)


def summed_tables(tables: Sequence[np.ndarray]) -> np.ndarray:
    return functools.reduce(np.add, _padded(tables))


def _padded(tables: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Games may have reached different numbers of openings. The rows that one lacks are zero."""
    rows = max(map(len, tables))
    return [t if len(t) == rows else np.pad(t, ((0, rows - len(t)), (0, 0))) for t in tables]
