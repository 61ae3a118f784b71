"""95% confidence intervals."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

Z = 1.959963984540054
_TRUSTED = 0.75  # the share of a sample's variance that stays when unseen values are allowed for


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def stretched(self, low: float, high: float) -> "Estimate":
        """From [0, 1] to another range."""
        return Estimate(*(low + each * (high - low) for each in self))


UNKNOWN = Estimate(math.nan, math.nan, math.nan)


def named(name: str, estimate: Iterable[float]) -> dict[str, Any]:
    """An estimate as the fields `name`, `name_low` and `name_high`."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate))


class Sample(NamedTuple):
    """Independent values in [0, 1]. Its interval and its likelihoods come from one test."""

    size: float
    mean: float
    variance: float

    def interval(self) -> Estimate:
        return _not_rejected(self.mean, self._standard_score) if self.size else UNKNOWN

    def likelihood_above(self, value: float) -> float:
        """Over 97.5% exactly when the whole interval is above `value`."""
        if not self.size:
            return math.nan
        return normal_cdf(math.copysign(self._standard_score(value), self.mean - value))

    def _standard_score(self, value: float) -> float:
        """How many standard errors lie between the sample's mean and a supposed true one."""
        size, mean, variance = self
        if (gap := abs(mean - value)) == 0:
            return 0.0
        room, whole_room = (1 - value, 1 - mean) if value > mean else (value, mean)
        # The gap may be due to rare values at the end of the range, which the sample missed.
        information = max(size - 1, 0) / (_TRUSTED * variance + gap * room)
        by_sample = gap * math.sqrt(min(information, size / variance) if variance else information)
        # No variance passes value * (1 - value). That is Wilson's test, corrected for continuity.
        half_step = (variance / whole_room + whole_room) / (2 * size)
        return max(by_sample, (gap - half_step) * math.sqrt(size / (value * (1 - value))))


def ratios(parts: np.ndarray, wholes: np.ndarray) -> list[Sample]:
    """For each column, its parts' share of its wholes. The rows are the independent draws."""
    with np.errstate(invalid="ignore"):
        total, squares = wholes.sum(axis=0), np.square(wholes).sum(axis=0)
        mean = np.clip(parts.sum(axis=0) / total, 0, 1)
        variance = np.square(parts - mean * wholes).sum(axis=0) / squares
        size = np.nan_to_num(total**2 / squares)  # rows of unequal weight count as fewer
    return list(map(Sample, size.tolist(), mean.tolist(), variance.tolist()))


def proportion(hits: float, size: float) -> Estimate:
    """Wilson's interval."""
    share = hits / size
    return _not_rejected(share, lambda p: abs(share - p) * math.sqrt(size / (p * (1 - p))))


def _not_rejected(mean: float, standard_score: Callable[[float], float]) -> Estimate:
    def bound(outside: float) -> float:
        inside = mean
        while abs(outside - inside) > 1e-15:
            middle = (inside + outside) / 2
            is_kept = standard_score(middle) <= Z
            inside, outside = (middle, outside) if is_kept else (inside, middle)
        return outside

    return Estimate(mean, bound(0.0), bound(1.0))


def unbounded_mean(size: float, mean: float, variance: float) -> Estimate:
    """The normal interval. One value alone bounds nothing."""
    half = Z * math.sqrt(max(variance, 0.0) / (size - 1)) if size > 1 else math.inf
    return Estimate(mean, mean - half, mean + half)


def normal_cdf(z: float) -> float:
    return math.erfc(-z / math.sqrt(2)) / 2
