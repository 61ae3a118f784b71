"""Eight numbers that are worked on at once: NumPy arrays in Python, and a register when compiled.

A vector holds 32-bit floats, or 32-bit words that wrap round. Arithmetic and comparisons go lane by
lane, and a plain number stands for eight of itself. Every processor rounds them alike.
"""

from typing import Any

import numpy as np

from mcts.native.marks import primitive

Vector = Any
WIDTH = 8


@primitive
def filled(value: float) -> Vector:
    return np.full(WIDTH, value, np.float32)


@primitive
def lane_numbers() -> Vector:
    """The words 0 to 7."""
    return np.arange(WIDTH, dtype=np.uint32)


@primitive
def lane_of(floats: Vector, lane: int) -> float:
    return float(floats[lane])


@primitive
def with_lane(floats: Vector, lane: int, value: float) -> Vector:
    changed = floats.copy()
    changed[lane] = value
    return changed


@primitive
def where(condition: Vector, chosen: Vector, other: Vector) -> Vector:
    return np.where(condition, chosen, other)


@primitive
def true_lanes(condition: Vector) -> int:
    """A bit for each."""
    return int(np.packbits(condition, bitorder="little")[0])


@primitive
def largest_lane(floats: Vector) -> float:
    """None of them may be negative."""
    return float(floats.max())


@primitive
def square_roots(floats: Vector) -> Vector:
    return np.sqrt(floats)


@primitive
def signed_values(words: Vector) -> Vector:
    """As floats, from -2^31 to 2^31."""
    return words.view(np.int32).astype(np.float32)


@primitive
def bits_of_floats(floats: Vector) -> Vector:
    return floats.view(np.uint32)


@primitive
def floats_from_bits(words: Vector) -> Vector:
    return words.view(np.float32)


def smaller_lanes(first: Vector, second: Vector) -> Vector:
    return where(first < second, first, second)


def larger_lanes(first: Vector, second: Vector) -> Vector:
    return where(first > second, first, second)


def lanes_in(mask: int) -> Vector:
    """The reverse of `true_lanes`."""
    return (1 << lane_numbers()) & mask != 0
