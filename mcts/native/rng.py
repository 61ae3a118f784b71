"""The random numbers of compiled code. Each stream is one word, so streams fit vector lanes."""

import math
from typing import Any, NamedTuple

import numpy as np

from mcts.native.bits import mix_in, shift_right, wrapping_add, wrapping_multiply
from mcts.native.marks import careful_for_users, compiled, ordinary, outlined
from mcts.native.maths import smaller
from mcts.native.memory import record

STREAM = record({"stream": "i8"})
_MULTIPLIER = 4294883355  # MWC64X (Thomas 2011): period 2^63
_LOW_HALF = 2**32 - 1

_LAYERS = 1024
_TAIL = 4.038849846109505  # where the ziggurat's lowest layer must end for the top one to close


def _ziggurat() -> np.ndarray:
    """The widths of layers of equal area that cover the right half of the normal curve."""
    height = math.exp(-(_TAIL**2) / 2)
    area = _TAIL * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    widths = [area / height, _TAIL]
    while len(widths) < _LAYERS:
        height += area / widths[-1]
        widths.append(math.sqrt(-2 * math.log(height)))
    return np.array([*widths, 0.0])


_WIDTHS = _ziggurat()
_STEPS = _WIDTHS / 2**22


def stream_for(seed: int, label: int) -> int:
    """The first state of the stream that a seed and a label name."""
    return shift_right(mix_in(mix_in(0, seed), label), 1) | 1


class Stream:
    """What an `Rng` advances, where only Python needs it."""

    __slots__ = ("stream",)

    def __init__(self, stream: int) -> None:
        self.stream = stream


@compiled
class Rng(NamedTuple):
    """A stream of random numbers. It gives the same ones in Python and in compiled code."""

    row: Any  # a record with a `stream` field

    @staticmethod
    def from_seed(seed: int) -> "Rng":
        return Rng(Stream(stream_for(seed, 0)))

    def bits(self) -> int:
        """32 random bits."""
        state = int(self.row.stream)
        low, carry = state & _LOW_HALF, shift_right(state, 32)
        self.row.stream = wrapping_add(wrapping_multiply(low, _MULTIPLIER), carry)
        return low ^ carry

    def branch(self, label: int) -> int:
        """The first state of another stream. This one does not advance."""
        return shift_right(mix_in(int(self.row.stream), label << 48), 1) | 1

    def below(self, count: int) -> int:
        """A whole number from 0 to count - 1."""
        return shift_right(self.bits() * (count & 0x7FFFFFFF), 32)

    @careful_for_users
    def choice(self, items: Any) -> Any:
        return items[self.below(len(items))]

    def randint(self, low: int, high: int) -> int:
        """A whole number from low to high, both included."""
        if not 0 <= high - low < 0x7FFFFFFF:
            raise ValueError("randint needs low <= high, and fewer than 2^31 numbers")
        return low + self.below(high - low + 1)

    @ordinary
    def shuffle(self, items: Any) -> None:
        """Put a list or a flat array in random order, in place."""
        for place in range(len(items) - 1, 0, -1):
            other = self.below(place + 1)
            items[place], items[other] = items[other], items[place]

    @ordinary
    def sample(self, items: Any, count: int) -> list[Any]:
        """So many of the items, without putting any back."""
        if not 0 <= count <= len(items):
            raise ValueError("sample needs a count from 0 to the number of items")
        shuffled = list(items)
        self.shuffle(shuffled)
        return shuffled[:count]

    def uniform(self, low: float, high: float) -> float:
        return low + (high - low) * self.random()

    def gauss(self, mean: float, deviation: float) -> float:
        return mean + deviation * self.normal()

    def random(self) -> float:
        """Uniform between 0 and 1, never equal to either."""
        return (self.bits() + 0.5) * 2.0**-32

    def normal(self) -> float:
        bits = self.bits()
        layer = bits & (_LAYERS - 1)
        x = ((bits >> 9 | 1) - 2**22) * float(_STEPS[layer])
        return x if abs(x) < _WIDTHS[layer + 1] else self._normal_at_edge(layer, x)

    @outlined
    def _normal_at_edge(self, layer: int, x: float) -> float:
        if layer == 0:
            while True:
                beyond = -math.log(self.random()) / _TAIL
                if -2 * math.log(self.random()) > beyond * beyond:
                    return math.copysign(_TAIL + beyond, x)
        floor, roof = math.exp(-(_WIDTHS[layer] ** 2) / 2), math.exp(-(_WIDTHS[layer + 1] ** 2) / 2)
        if floor + self.random() * (roof - floor) < math.exp(-x * x / 2):
            return x
        radius = math.sqrt(-2 * math.log(self.random()))
        return radius * math.cos(2 * math.pi * self.random())

    def gamma(self, shape: float) -> float:
        """Gamma(shape), by Marsaglia and Tsang's method (2000)."""
        if shape < 1:
            return math.exp(self._log_gamma(shape))
        return self._gamma_from_one(shape)

    @outlined
    def _gamma_from_one(self, shape: float) -> float:
        d = shape - 1 / 3
        while True:
            t = self.normal() / math.sqrt(9 * d)
            if math.log(self.random()) < _log_acceptance(d, t):
                return d * (1 + t) ** 3

    def _log_gamma(self, shape: float) -> float:
        return math.log(self._gamma_from_one(shape + 1)) + math.log(self.random()) / shape

    def beta(self, a: float, b: float) -> float:
        """The ratio of two gamma draws, which are proposed and accepted together."""
        if smaller(a, b) < 1:
            return self._beta_of_small_shapes(a, b)
        d, e = a - 1 / 3, b - 1 / 3
        x, y, u = self.normal() * (1 / 3), self.normal() * (1 / 3), self.random()
        s, t = x / math.sqrt(d), y / math.sqrt(e)
        # The series of ln(1 + t) gives a squeeze that almost always spares the logarithms.
        doubt = (x * s) * (x * s) + (y * t) * (y * t)
        if (1 - u) * (1 + smaller(0.0, smaller(s, t))) < 0.75 * doubt:
            if not accepts_gammas(d, s, e, t, u):
                return self._beta_by_gammas(a, b)
        successes, failures = d * (1 + s) * ((1 + s) * (1 + s)), e * (1 + t) * ((1 + t) * (1 + t))
        return successes / (successes + failures)

    @outlined
    def _beta_by_gammas(self, a: float, b: float) -> float:
        successes = self._gamma_from_one(a)
        return successes / (successes + self._gamma_from_one(b))

    @outlined
    def _beta_of_small_shapes(self, a: float, b: float) -> float:
        return 1 / (1 + math.exp(smaller(self._log_gamma(b) - self._log_gamma(a), 700.0)))


def _log_acceptance(d: float, t: float) -> float:
    return 3 * d * (math.log1p(t) - t + t * t / 2 - t * t * t / 3) if t > -1 else -math.inf


@outlined
def accepts_gammas(d: float, s: float, e: float, t: float, u: float) -> bool:
    return math.log(u) < _log_acceptance(d, s) + _log_acceptance(e, t)


@compiled
class LaneRng(NamedTuple):
    """The choices that `Rng` makes, by instructions that vector registers have."""

    rng: Rng

    def choice(self, items: Any) -> Any:
        if hasattr(items, "choice_in_lanes"):
            return items.choice_in_lanes(self.rng)
        return self.rng.choice(items)
