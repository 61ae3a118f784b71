"""Exact draws from Beta distributions under conditions that may be astronomically unlikely."""

import math

import numpy as np

from mcts.native.marks import outlined
from mcts.native.maths import larger, logistic, smaller
from mcts.native.rng import Rng


def _log_odds(x: float) -> float:
    return math.log(larger(x, 1e-300)) - math.log(larger(1 - x, 1e-300))


def _log_density(a: float, b: float, y: float) -> float:
    """Of the log-odds y of Beta(a, b), up to a constant. It is concave for all shapes."""
    return a * y - (a + b) * (larger(y, 0.0) + math.log1p(math.exp(-abs(y))))


@outlined
def beta_above(a: float, b: float, floor: float, rng: Rng) -> float:
    """A draw from Beta(a, b), given that it is above `floor`."""
    steepness = (a + b) * floor - a
    curvature = a * b / (a + b)
    if steepness < 0 or steepness * steepness < 0.25 * smaller(curvature, curvature * curvature):
        while True:
            x = rng.beta(a, b)
            if x >= floor:
                return x
    # In the tail, a tangent to the log-density bounds it by an exponential.
    start = _log_odds(floor)
    touch = start + 1 / (steepness + math.sqrt(curvature))
    rate, height = (a + b) * logistic(touch) - a, _log_density(a, b, touch)
    while True:
        y = start - math.log(rng.random()) / rate
        if math.log(rng.random()) < _log_density(a, b, y) - height + rate * (y - touch):
            return larger(logistic(y), floor)


def beta_below(a: float, b: float, ceiling: float, rng: Rng) -> float:
    return 1 - beta_above(b, a, 1 - ceiling, rng)


def _log_tilt_weight(a: float, b: float, tilt: float) -> float:
    """ln E[odds^tilt] under Beta(a, b)."""
    return math.lgamma(a + tilt) + math.lgamma(b - tilt) - math.lgamma(a) - math.lgamma(b)


@outlined
def upset_winner(a: np.ndarray, b: np.ndarray, leader: int, rng: Rng) -> int:
    """The arm with the largest draw from Beta(a, b), given that it is not the leader.

    This is rejection sampling from a tilted proposal. Weighting Beta(a, b) by odds^t gives
    Beta(a + t, b - t). A rival is tilted up and the leader down until their means meet, which
    makes an upset likely; accepting with probability (leader's odds / rival's odds)^t undoes the
    tilt exactly. The number of rounds grows only with the distance in standard deviations.
    """
    tilts, weights, top = np.empty(len(a)), np.empty(len(a)), -math.inf
    for arm in range(len(a)):
        size, leader_size = a[arm] + b[arm], a[leader] + b[leader]
        tilts[arm] = tilt = larger(
            0.0, (a[leader] * size - a[arm] * leader_size) / (size + leader_size)
        )
        weight = _log_tilt_weight(a[arm], b[arm], tilt) + _log_tilt_weight(
            a[leader], b[leader], -tilt
        )
        weights[arm] = -math.inf if arm == leader else weight
        top = larger(top, weights[arm])
    total = 0.0
    for arm in range(len(a)):
        total += math.exp(weights[arm] - top)
        weights[arm] = total
    while True:
        rival, point = 0, rng.random() * total
        while weights[rival] < point:
            rival += 1
        tilt = tilts[rival]
        high = rng.beta(a[rival] + tilt, b[rival] - tilt)
        low = rng.beta(a[leader] - tilt, b[leader] + tilt)
        if high >= low and math.log(rng.random()) < tilt * (_log_odds(low) - _log_odds(high)):
            for arm in range(len(a)):
                if arm != rival and arm != leader and rng.beta(a[arm], b[arm]) > high:
                    break
            else:
                return rival


@outlined
def gibbs_winner(a: np.ndarray, b: np.ndarray, leader: int, sweeps: int, rng: Rng) -> int:
    """Approximates `upset_winner` by Gibbs sampling from draws of 1/2 (Li 2017, Algorithm 4)."""
    draws = np.empty(len(a))
    for arm in range(len(a)):
        draws[arm] = 0.5
    best = _best_other(draws, leader, leader)
    for _ in range(sweeps):
        for arm in range(len(a)):
            if arm == leader:
                draws[arm] = beta_below(a[arm], b[arm], draws[best], rng)
                continue
            other = _best_other(draws, leader, arm) if arm == best else best
            is_needed = other < 0 or draws[leader] > draws[other]
            draws[arm] = beta_above(a[arm], b[arm], draws[leader] if is_needed else 0.0, rng)
            best = arm if other < 0 or draws[arm] > draws[other] else other
    return best


def _best_other(draws: np.ndarray, leader: int, barred: int) -> int:
    best = -1
    for arm in range(len(draws)):
        if arm != leader and arm != barred and (best < 0 or draws[arm] > draws[best]):
            best = arm
    return best
