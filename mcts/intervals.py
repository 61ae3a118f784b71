"""95% confidence intervals."""

import math
from collections.abc import Mapping
from typing import NamedTuple

Z = 1.959963984540054


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def moments(counts: Mapping[float, float]) -> tuple[float, float, float]:
    """The size, mean and variance of a sample that is given as value: count."""
    size = sum(counts.values())
    mean = sum(value * count for value, count in counts.items()) / size
    return size, mean, sum((value - mean) ** 2 * count for value, count in counts.items()) / size


def bounded_mean(size: float, mean: float, variance: float) -> Estimate:
    """For values in [0, 1]: Wilson's interval, with the sample's variance in place of p(1 - p).

    It is Wilson's own for 0/1 data, tends to the normal one, and never has zero width.
    """
    # Wilson's pull towards a half allows for skew, of which values between the ends have less.
    pull = variance / (mean * (1 - mean)) if 0 < mean < 1 else 1.0
    centre = mean + pull * (0.5 - mean) * Z**2 / (size + Z**2)
    half = Z * math.sqrt(size * max(variance, 0.0) + Z**2 / 4) / (size + Z**2)
    low = 0.0 if mean == 0 else max(0.0, centre - half)
    return Estimate(mean, low, 1.0 if mean == 1 else min(1.0, centre + half))


def proportion(hits: float, size: float) -> Estimate:
    return bounded_mean(size, hits / size, hits / size * (1 - hits / size))


def unbounded_mean(size: float, mean: float, variance: float) -> Estimate:
    """The normal interval. One value alone bounds nothing."""
    half = Z * math.sqrt(max(variance, 0.0) / (size - 1)) if size > 1 else math.inf
    return Estimate(mean, mean - half, mean + half)


def normal_cdf(z: float) -> float:
    return math.erfc(-z / math.sqrt(2)) / 2
