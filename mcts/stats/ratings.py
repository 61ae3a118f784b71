"""Joint Bradley-Terry ratings, with intervals that treat each opening as one observation.

There is no prior. Agents form a group if each has taken points from the others, directly or through
a chain. Between two groups every point went one way, so the data bound their gap on one side only.
"""

import math
from collections.abc import Sequence

import numpy as np

from mcts.stats.contests import Contests
from mcts.stats.elo import ELO_PER_LOGIT
from mcts.stats.intervals import UNKNOWN, Estimate, Sample


class Ratings:
    """The `reference` agents have a mean of 0. By default they are the largest group."""

    def __init__(self, agents: int, contests: Contests, reference: Sequence[int] = ()) -> None:
        self._contests = contests
        self._fit = fit = _Fit(agents, contests)
        self._closest = fit if fit.same_group.all() else _Fit(agents, _closest(contests, fit))
        self._has_played = fit.above.sum(0) + fit.above.sum(1) > 2
        self._reference = np.isin(np.arange(agents), reference)
        if not reference:
            # Of groups of one size, the best. If all stand alone, they share the reference.
            largest = fit.same_group[np.lexsort((fit.above.sum(1), fit.same_group.sum(1)))[-1]]
            self._reference = largest if largest.sum() > 1 else self._has_played

    def rank(self, agent: int) -> tuple[int, float]:
        """Larger for a better agent, whether or not it has a finite rating."""
        return int(self._fit.above[agent].sum()), round(float(self._fit.strength[agent]), 9)

    def rating(self, agent: int) -> Estimate:
        fit, reference = self._fit, self._reference
        if not (reference.any() and self._has_played[agent]):
            return UNKNOWN
        is_above, is_below = fit.above[agent, reference].all(), fit.above[reference, agent].all()
        if is_above and is_below:
            return fit.lead(agent, reference).in_elo()
        # The gap between the groups is at its bound, and so is the agent's place within its own.
        strength, within = self._closest.strength, fit.lead(agent, fit.same_group[agent]).in_elo()
        nearest = float(strength[agent] - strength[reference].mean()) * ELO_PER_LOGIT - within.value
        if is_above:
            return Estimate(math.inf, nearest + within.low, math.inf)
        return Estimate(-math.inf, -math.inf, nearest + within.high) if is_below else UNKNOWN

    def superiority(self, agent: int, other: int) -> float | None:
        """The likelihood that the first, which ranks higher, is the stronger."""
        if not self._fit.same_group[agent, other]:
            first, second, *_ = self._contests
            met = self._contests.only(
                np.isin(first, (agent, other)) & np.isin(second, (agent, other))
            )
            sweeps = [sample._replace(mean=1.0) for sample in met.scores() if sample.size]
            return sweeps[0].likelihood_above(0.5) if sweeps else None
        return self._fit.lead(agent, np.arange(len(self._reference)) == other).likelihood()


class _Fit:
    """The most likely strengths, in logits, with a mean of 0 in each group."""

    def __init__(self, agents: int, contests: Contests) -> None:
        self.above = _chains(agents, contests)
        self.same_group = self.above & self.above.T
        self._contests = contests = contests.only(self.same_group[contests.first, contests.second])
        self._stakes = contests.stakes.sum(axis=0)
        self.strength, information = self._maximise(agents)
        self._inverse = np.linalg.inv(information)
        self._chances = self._chances_at(self.strength)
        surprises = contests.points - self._chances * contests.stakes
        slopes = contests.by_agent(surprises, -surprises, agents)
        self._scatter = slopes.T @ slopes
        self._openings = int(contests.stakes.any(axis=1).sum())

    def _chances_at(self, strength: np.ndarray) -> np.ndarray:
        return _chance(strength[self._contests.first] - strength[self._contests.second])

    def _maximise(self, agents: int) -> tuple[np.ndarray, np.ndarray]:
        first, second, points, _ = self._contests
        strength, won = np.zeros(agents), points.sum(axis=0)
        for _ in range(500):
            chances = self._chances_at(strength)
            surprise, weights = won - chances * self._stakes, np.zeros((agents, agents))
            slope = np.bincount(first, surprise, agents) - np.bincount(second, surprise, agents)
            weights[first, second] = weights[second, first] = self._stakes * chances * (1 - chances)
            information = np.diag(weights.sum(axis=1)) - weights
            information += self.same_group * (weights.mean() or 1)  # pins the means, which are free
            step = np.linalg.solve(information, slope)
            strength += step / max(1.0, np.abs(step).max())
            if np.abs(step).max() < 1e-10:
                break
        return strength, information

    def lead(self, agent: int, others: np.ndarray) -> "_Lead":
        """An agent's lead over the mean of others in its group."""
        first, second, *_ = self._contests
        pull = self._inverse[agent] - self._inverse[others].mean(axis=0)
        pulls = (pull[first] - pull[second]) * self._stakes
        favourable = np.where(pulls > 0, self._chances, 1 - self._chances)
        return _Lead(
            float(self.strength[agent] - self.strength[others].mean()),
            np.abs(pulls),
            favourable,
            self._openings,
            max(float(pull @ self._scatter @ pull), 0.0),
        )


class _Lead:
    """A difference of strengths, in logits.

    To first order it follows a weighted mean of the pairs' scores, each from the side that adds to
    it. That mean gets a match's interval, and with two agents it is the match's score.
    """

    def __init__(
        self, value: float, weights: np.ndarray, scores: np.ndarray, openings: int, variance: float
    ) -> None:
        self.value, self._scores, self._slopes = value, scores, weights * scores * (1 - scores)
        total = float(weights.sum()) or math.nan
        self._mean = Sample(
            openings, float(weights @ scores) / total, openings * variance / total**2
        )

    def _fall(self, scores: np.ndarray, kept: float) -> float:
        """How far the lead moves if each of these scores keeps only this share."""
        if kept <= 0:
            return math.inf
        return float(self._slopes @ np.log((1 / kept - scores) / (1 - scores)))

    def in_elo(self) -> Estimate:
        if math.isnan(self._mean.mean):  # an agent against itself
            return Estimate(0.0, 0.0, 0.0)
        mean, low, high = self._mean.interval()
        below = self._fall(self._scores, low / mean)
        above = self._fall(1 - self._scores, (1 - high) / (1 - mean))
        return Estimate(*(ELO_PER_LOGIT * (self.value + gap) for gap in (0.0, -below, above)))

    def likelihood(self) -> float:
        """That a lead of at least 0 is real."""
        kept = 1.0
        while (left := self.value - self._fall(self._scores, kept)) > 1e-9:  # Newton's method
            kept *= math.exp(-left / float(self._slopes @ (1 / (1 - kept * self._scores))))
        return self._mean.likelihood_above(kept * self._mean.mean)


def _chance(lead: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-lead))


def _chains(agents: int, contests: Contests) -> np.ndarray:
    """Whether each agent has taken points from each other one, directly or through a chain."""
    reach = np.eye(agents, dtype=np.float32)
    reach[contests.first, contests.second] = contests.points.any(axis=0)
    reach[contests.second, contests.first] = (contests.points < contests.stakes).any(axis=0)
    while (further := np.sign(reach @ reach)).sum() > reach.sum():
        reach = further
    return reach > 0


def _closest(contests: Contests, fit: _Fit) -> Contests:
    """The same, with each clean sweep between groups moved to the near end of its interval."""
    points, samples = contests.points.copy(), contests.scores()
    for pair in np.flatnonzero(~fit.same_group[contests.first, contests.second]):
        if samples[pair].size:
            score, low, high = samples[pair].interval()
            points[:, pair] = contests.stakes[:, pair] * (low if score > 0.5 else high)
    return contests._replace(points=points)
