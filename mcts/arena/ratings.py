"""Joint Bradley-Terry ratings, with intervals that treat each unit of games as one observation."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcts.arena.elo import ELO_PER_LOGIT
from mcts.intervals import Z, normal_cdf

_PRIOR_GAMES = 1.0  # drawn games that each agent is given, so that a clean sweep has a rating


class Evidence(NamedTuple):
    """One table's units."""

    pairs: Sequence[tuple[int, int]]
    comparisons: np.ndarray  # (pair,): how often the two are compared in a unit
    points: np.ndarray  # (outcome, pair): the first one's points
    counts: np.ndarray  # (outcome,): the units that ended so
    repetition: float  # units per distinct unit


class Ratings(NamedTuple):
    elo: np.ndarray  # with mean 0
    covariance: np.ndarray

    def margins(self) -> np.ndarray:
        return Z * np.sqrt(np.diag(self.covariance))

    def superiority(self, first: int, second: int) -> float:
        """The likelihood that the first agent is the stronger."""
        c = self.covariance
        spread = np.sqrt(c[first, first] + c[second, second] - 2 * c[first, second])
        return normal_cdf(float((self.elo[first] - self.elo[second]) / spread))


def fit(agents: int, evidence: Sequence[Evidence]) -> Ratings:
    games, points = np.zeros((agents, agents)), np.zeros((agents, agents))
    for table in evidence:
        totals = zip(table.comparisons * table.counts.sum(), table.counts @ table.points)
        for (first, second), (played, won) in zip(table.pairs, totals):
            games[[first, second], [second, first]] += played
            points[[first, second], [second, first]] += won, played - won
    opponents = np.maximum((games > 0).sum(axis=1), 1)
    prior = (games > 0) * _PRIOR_GAMES / np.minimum.outer(opponents, opponents)
    prior += 1e-6 * (1 - np.eye(agents))  # links agents that have not played yet
    strength, information = _maximise(games + prior, points + prior / 2)

    # The sandwich estimate: the scatter of the units' contributions to the likelihood's slope.
    scatter = _laplacian(prior * _weights(strength))
    for table in evidence:
        members = sorted(set(itertools.chain(*table.pairs)))
        signs = np.array([[(m == a) - (m == b) for m in members] for a, b in table.pairs])
        expected = table.comparisons / (1 + np.exp(-(signs @ strength[members])))
        slopes = (table.points - expected) @ signs
        observed = (slopes.T * table.counts) @ slopes
        # As in Wilson's interval, a floor that matters only while there are few distinct units.
        spread = 2 * Z**2 * expected * (1 - expected / table.comparisons)
        floor = (signs.T * spread) @ signs * table.repetition / max(opponents[members].min(), 1)
        scatter[np.ix_(members, members)] += (observed + floor) * table.repetition
    centring = np.eye(agents) - 1 / agents
    inverse = centring @ np.linalg.inv(information) @ centring
    return Ratings(strength * ELO_PER_LOGIT, inverse @ scatter @ inverse * ELO_PER_LOGIT**2)


def _chances(strength: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(strength[None, :] - strength[:, None]))


def _weights(strength: np.ndarray) -> np.ndarray:
    return _chances(strength) * _chances(strength).T


def _laplacian(weights: np.ndarray) -> np.ndarray:
    return np.diag(weights.sum(axis=1)) - weights


def _maximise(games: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    strength = np.zeros(len(games))
    for _ in range(500):
        slope = (points - games * _chances(strength)).sum(axis=1)
        information = _laplacian(games * _weights(strength))
        information += information.trace() / len(games) ** 2  # pins the mean, which is free
        step = np.linalg.solve(information, slope)
        strength += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break
    return strength - strength.mean(), information
