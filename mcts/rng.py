"""The random numbers of compiled code. Each stream is one word, so streams fit vector lanes."""

import math
from typing import Any, NamedTuple

import numpy as np

from mcts.bits import mix_in, shift_right, wrapping_add, wrapping_multiply
from mcts.compile.marks import compiled, outlined
from mcts.compile.memory import record, zeros
from mcts.maths import smaller

STREAM = record({"stream": "i8"})
_MULTIPLIER = 4294883355  # MWC64X (Thomas 2011): period 2^63
_LOW_HALF = 2**32 - 1

_LAYERS = 256
_TAIL = 3.6541528853610088  # where the ziggurat's lowest layer ends (Marsaglia and Tsang 2000)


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


def stream_for(seed: int, label: int) -> int:
    """The first state of the stream that a seed and a label name."""
    return shift_right(mix_in(mix_in(0, seed), label), 1) | 1


@compiled
class Rng(NamedTuple):
    """A stream of random numbers. It gives the same ones in Python and in compiled code."""

    row: Any  # a record with a `stream` field

    @staticmethod
    def from_seed(seed: int) -> "Rng":
        streams = zeros(1, STREAM)
        streams[0].stream = stream_for(seed, 0)
        return Rng(streams[0])

    def bits(self) -> int:
        """32 random bits."""
        state = int(self.row.stream)
        low, carry = state & _LOW_HALF, shift_right(state, 32)
        self.row.stream = wrapping_add(wrapping_multiply(low, _MULTIPLIER), carry)
        return low ^ carry

    def branch(self, label: int) -> int:
        """The first state of another stream. This one does not advance."""
        return stream_for(int(self.row.stream), label)

    def below(self, count: int) -> int:
        """A whole number from 0 to count - 1."""
        return shift_right(self.bits() * (count & 0x7FFFFFFF), 32)

    def choice(self, items: Any) -> Any:
        return items[self.below(len(items))]

    def random(self) -> float:
        """Uniform between 0 and 1, never equal to either."""
        return (self.bits() + 0.5) * 2.0**-32

    def normal(self) -> float:
        bits = self.bits()
        layer = bits & (_LAYERS - 1)
        x = ((bits >> 8) - (2.0**23 - 0.5)) * 2.0**-23 * _WIDTHS[layer]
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
        """Gamma(shape) for shape >= 1, by Marsaglia and Tsang's method (2000)."""
        d = shape - 1 / 3
        scale = 1 / math.sqrt(9 * d)
        while True:
            t, u = self.normal() * scale, self.random()
            root = 1 + t
            # The series of ln(1 + t) gives a squeeze that almost always spares the logarithms.
            if (1 - u) * smaller(1.0, root) > 0.75 * d * (t * t) ** 2 or _accepts(d, t, u):
                return d * root * root * root

    def beta(self, a: float, b: float) -> float:
        if smaller(a, b) < 1:
            return self._beta_of_small_shapes(a, b)
        successes = self.gamma(a)
        return successes / (successes + self.gamma(b))

    @outlined
    def _beta_of_small_shapes(self, a: float, b: float) -> float:
        log_a = math.log(self.gamma(a + 1)) + math.log(self.random()) / a
        log_b = math.log(self.gamma(b + 1)) + math.log(self.random()) / b
        return 1 / (1 + math.exp(smaller(log_b - log_a, 700.0)))


@outlined
def _accepts(d: float, t: float, u: float) -> bool:
    return t > -1 and math.log(u) < 3 * d * (math.log1p(t) - t + t * t / 2 - t * t * t / 3)


@compiled
class LaneRng(NamedTuple):
    """The choices that `Rng` makes, by instructions that vector registers have."""

    rng: Rng

    def choice(self, items: Any) -> Any:
        if hasattr(items, "choice_in_lanes"):
            return items.choice_in_lanes(self.rng)
        return self.rng.choice(items)
