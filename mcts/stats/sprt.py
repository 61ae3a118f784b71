"""The sequential probability ratio test."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from mcts.errors import InputError, require_number
from mcts.stats.elo import expected_score

# How many units ended with each (points, stake). The score is the points' share of the stakes.
Units = Mapping[tuple[float, float], float]

# A pair's score that has not occurred gets a small count, as in fastchess.
_UNSEEN = {(score, 1.0): 1e-3 for score in (0.0, 0.25, 0.5, 0.75, 1.0)}


@dataclass(frozen=True)
class SPRT:
    """Tests "the difference is `elo0`" against "it is `elo1`", in logistic Elo.

    This is the generalised test of Van den Bergh, as in fastchess.
    """

    elo0: float
    elo1: float
    alpha: float = 0.05
    beta: float = 0.05

    def __post_init__(self) -> None:
        for name in ("elo0", "elo1"):
            require_number(f"sprt's {name}", getattr(self, name), -2000, 2000)
        for name in ("alpha", "beta"):
            require_number(f"sprt's {name}", getattr(self, name), 1e-9, 0.49)
        if self.elo0 >= self.elo1:
            raise InputError(f"sprt needs E0 below E1, not {self.elo0:g} and {self.elo1:g}")

    @staticmethod
    def of(given: "SPRT | str | tuple[float, ...]") -> "SPRT":
        if isinstance(given, SPRT):
            return given
        try:
            numbers = [float(n) for n in (given.split(",") if isinstance(given, str) else given)]
        except (TypeError, ValueError):
            numbers = []
        if len(numbers) not in (2, 4):
            raise InputError(f"sprt must be E0,E1 or E0,E1,ALPHA,BETA, such as 0,10; not {given!r}")
        return SPRT(*numbers)

    @property
    def bounds(self) -> tuple[float, float]:
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def log_likelihood_ratio(self, units: Units) -> float:
        counts = _UNSEEN | {unit: count for unit, count in units.items() if count}
        null, alternative = map(expected_score, (self.elo0, self.elo1))
        return _misfit(counts, null) - _misfit(counts, alternative)

    def verdict(self, ratio: float) -> str:
        low, high = self.bounds
        return "H0" if ratio <= low else "H1" if ratio >= high else "undecided"


def _misfit(units: Units, score: float) -> float:
    """The log-likelihood that is lost by the best distribution with this score."""
    gaps = [(points - score * stake, count) for (points, stake), count in units.items()]
    # That distribution is the sample's, divided by 1 + tilt * gap. Newton's method, kept in bounds.
    low, high, tilt = -1 / max(gaps)[0], -1 / min(gaps)[0], 0.0
    for _ in range(200):
        if not low < tilt < high:
            tilt = (low + high) / 2
        terms = [(gap / (1 + tilt * gap), count) for gap, count in gaps]
        slope = sum(term * count for term, count in terms)
        step = slope / sum(term * term * count for term, count in terms)
        if slope * step < 1e-12:
            break
        low, high = (tilt, high) if slope > 0 else (low, tilt)
        tilt += step
    return sum(count * math.log1p(tilt * gap) for gap, count in gaps)
