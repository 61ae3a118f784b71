"""Functions that policies call very often, with tables for the small counts that are common."""

import math

import numpy as np

from mcts.native.bits import bits_of_float, float_from_bits, shift_left, wrapping_add
from mcts.native.marks import compiles_as, outlined

_TABLED = 4096
_COUNTS = np.arange(1, _TABLED)
_INVERSE_SQRT = np.concatenate(([math.inf], 1 / np.sqrt(_COUNTS)))
_RECIPROCAL = np.concatenate(([0.0], 1 / _COUNTS))
_STEPS, _ROUNDER = 64 / math.log(2), 1.5 * 2.0**52
_POWERS_OF_TWO = np.exp2(np.arange(64) / 64).view(np.int64)
_SQRT_LOG = np.concatenate(([0.0], np.sqrt(np.log(_COUNTS))))


def inverse_sqrt(count: int) -> float:
    """1 / sqrt(count); infinite at 0."""
    return float(_INVERSE_SQRT[count]) if 0 <= count < _TABLED else 1 / math.sqrt(count)


@compiles_as(lambda count: _RECIPROCAL[count] if 0 <= count < _TABLED else 1 / count)
def reciprocal(count: int) -> float:
    """1 / count; 0 at 0."""
    return 1 / count if count else 0.0


def sqrt_log(count: int) -> float:
    """sqrt(ln count); 0 at 0."""
    return float(_SQRT_LOG[count]) if 0 <= count < _TABLED else math.sqrt(math.log(count))


def larger(first: float, second: float) -> float:
    """`max` for two numbers, in one instruction."""
    return first if first > second else second


def smaller(first: float, second: float) -> float:
    return first if first < second else second


def quick_exp(x: float) -> float:
    """e^x for x from -700 to 700, to eight digits, without calling the maths library."""
    shifted = x * _STEPS + _ROUNDER
    steps = bits_of_float(shifted)  # its low bits are now the nearest whole number
    rest = x - (shifted - _ROUNDER) * (1 / _STEPS)
    power = float_from_bits(
        wrapping_add(int(_POWERS_OF_TWO[steps & 63]), shift_left(steps >> 6, 52))
    )
    return power + power * rest * (1 + rest / 2 + rest * rest * (1 / 6))


def logistic(x: float) -> float:
    return 1.0 / (1.0 + math.exp(-x))


def divergence(p: float, q: float) -> float:
    """The Kullback-Leibler divergence of Bernoulli(q) from Bernoulli(p)."""
    q = smaller(larger(q, 1e-300), 1 - 1e-16)
    wins = p * math.log(p / q) if p > 0 else 0.0
    return wins + ((1 - p) * math.log((1 - p) / (1 - q)) if p < 1 else 0.0)


@outlined
def upper_bound(mean: float, level: float) -> float:
    """The largest q with divergence(mean, q) <= level."""
    if mean >= 1 or level <= 0:
        return mean
    if mean <= 0:
        return -math.expm1(-level)
    entropy = -mean * math.log(mean) - (1 - mean) * math.log(1 - mean)
    # Each start is above the answer, from where Newton's method falls straight to it.
    q = mean + smaller(math.sqrt(level / 2), math.sqrt(2 * (1 - mean) * level))
    if q > 0.98:
        q = smaller(q, -math.expm1(-(level + entropy) / (1 - mean)))
    for _ in range(50):
        if q >= 1 - 1e-12:
            break
        excess = -mean * math.log(q) - (1 - mean) * math.log(1 - q) - entropy - level
        step = excess * q * (1 - q) / (q - mean)
        q -= step
        if step < 1e-3 * smaller(q - mean, 1 - q):
            break
    return q


def lower_bound(mean: float, level: float) -> float:
    """The smallest q with divergence(mean, q) <= level."""
    return 1 - upper_bound(1 - mean, level)


def transport_cost(visits_a: float, mean_a: float, visits_b: float, mean_b: float) -> float:
    """The evidence that a's true mean is above b's: the log-likelihood ratio against equality."""
    if mean_a <= mean_b or visits_a == 0 or visits_b == 0:
        return 0.0
    pooled = (visits_a * mean_a + visits_b * mean_b) / (visits_a + visits_b)
    return visits_a * divergence(mean_a, pooled) + visits_b * divergence(mean_b, pooled)
