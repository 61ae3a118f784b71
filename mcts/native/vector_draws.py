"""Eight exact Beta draws at once, by the method of `Rng.beta`."""

import math

from mcts.native.bits import lowest_bit, without_lowest_bit
from mcts.native.maths import larger, smaller
from mcts.native.rng import Rng, accepts_gammas
from mcts.native.vectors import (
    Vector,
    bits_of_floats,
    filled,
    floats_from_bits,
    lane_numbers,
    lane_of,
    lanes_in,
    larger_lanes,
    signed_values,
    smaller_lanes,
    square_roots,
    true_lanes,
    where,
    with_lane,
)

_SQRT_HALF_BITS = 0x3F3504F3
_LN_2, _HALF_PI = math.log(2), math.pi / 2
_LEAST = 1e-30


def beta_odds(a: Vector, b: Vector, wanted: int, rng: Rng) -> Vector:
    """x / (1 - x) for a draw x from Beta(a, b), in each lane with a bit in `wanted`; 0 in others.

    Odds keep their precision near 1, where 32 bits would make ties of the draws themselves.
    """
    x, y = _thirds_of_normals(rng)
    u = (signed_values(_words(rng) >> 9) + 0.5) * 2.0**-23
    d, e = larger_lanes(a, filled(1)) - 1 / 3, larger_lanes(b, filled(1)) - 1 / 3
    s, t = x / square_roots(d), y / square_roots(e)
    is_uniform = (a == 1) & (b == 1)  # common, and the most often rejected
    successes = where(is_uniform, u, d * (1 + s) * ((1 + s) * (1 + s)))
    odds = successes / where(is_uniform, 1 - u, e * (1 + t) * ((1 + t) * (1 + t)))
    doubt, least = (
        (x * s) * (x * s) + (y * t) * (y * t),
        smaller_lanes(smaller_lanes(s, t), filled(0)),
    )
    doubtful = true_lanes((1 - u) * (1 + least) < 0.75 * doubt) & ~true_lanes(is_uniform)
    doubtful = (doubtful | true_lanes(smaller_lanes(a, b) < 1)) & wanted
    while doubtful:
        lane, doubtful = lowest_bit(doubtful), without_lowest_bit(doubtful)
        shapes, steps = (lane_of(a, lane), lane_of(b, lane)), (lane_of(s, lane), lane_of(t, lane))
        if smaller(shapes[0], shapes[1]) < 1 or not accepts_gammas(
            shapes[0] - 1 / 3, steps[0], shapes[1] - 1 / 3, steps[1], lane_of(u, lane)
        ):
            drawn = rng.beta(shapes[0], shapes[1])
            odds = with_lane(odds, lane, larger(drawn, _LEAST) / larger(1 - drawn, _LEAST))
    return where(lanes_in(wanted), odds, filled(0))


def _words(rng: Rng) -> Vector:
    """Hashes of evenly spaced numbers, with the constants of Wellons's lowbias32."""
    words = lane_numbers() * 0x9E3779B9 + rng.bits()
    words = (words ^ words >> 16) * 0x7FEB352D
    words = (words ^ words >> 15) * 0x846CA68B
    return words ^ words >> 16


def _thirds_of_normals(rng: Rng) -> tuple[Vector, Vector]:
    """By Box and Muller's method, with an angle in the right half-plane and a random sign."""
    radius = square_roots(_log((signed_values(_words(rng) >> 1) + 0.5) * 2.0**-31) * (-2 / 9))
    words = _words(rng)
    angle = signed_values(words) * (_HALF_PI * 2.0**-31)
    q = angle * angle
    sine = 1 + q * (
        -1 / 6 + q * (1 / 120 + q * (-1 / 5040 + q * (1 / 362880 - q * (1 / 39916800))))
    )
    cosine = 1 + q * (-1 / 2 + q * (1 / 24 + q * (-1 / 720 + q * (1 / 40320 - q * (1 / 3628800)))))
    return radius * angle * sine, floats_from_bits(bits_of_floats(radius * cosine) ^ words << 31)


def _log(x: Vector) -> Vector:
    """With x = 2^k m for an m near 1, the series of ln m = 2 atanh((m - 1) / (m + 1))."""
    exponent = bits_of_floats(x) - _SQRT_HALF_BITS & 0xFF800000
    m = floats_from_bits(bits_of_floats(x) - exponent)
    z = (m - 1) / (m + 1)
    q = z * z
    return signed_values(exponent) * (_LN_2 * 2.0**-23) + z * (
        2 + q * (2 / 3 + q * (2 / 5 + q * (2 / 7)))
    )
