"""Arithmetic on 64-bit words that gives the same answers in Python and in compiled code.

A word is an ordinary signed integer. `&`, `|`, `^` and `~` need no help; anything that can
overflow, or that shifts the sign bit, goes through the functions here.
"""

from typing import Any, TypeVar

import numpy as np

from mcts.native.marks import primitive

Value = TypeVar("Value")
_MASK, _LEAST, _MOST = 2**64 - 1, -(2**63), 2**63 - 1


def word(value: int) -> int:
    """The signed word with the same low 64 bits. For constants, outside compiled code."""
    return ((int(value) + 2**63) & _MASK) - 2**63


EACH_BYTE = 0x0101010101010101
BYTE_TOPS = word(0x8080808080808080)
_GOLDEN = word(0x9E3779B97F4A7C15)
_MIX_1, _MIX_2 = word(0xBF58476D1CE4E5B9), word(0x94D049BB133111EB)


@primitive
def wrapping_add(left: int, right: int) -> int:
    total = int(left) + int(right)
    return total if _LEAST <= total <= _MOST else word(total)


@primitive
def wrapping_multiply(left: int, right: int) -> int:
    return word(int(left) * int(right))


@primitive
def shift_left(value: int, count: int) -> int:
    """Shift by `count` modulo 64."""
    shifted = int(value) << (int(count) & 63)
    return shifted if _LEAST <= shifted <= _MOST else word(shifted)


@primitive
def shift_right(value: int, count: int) -> int:
    """Shift by `count` modulo 64, filling with zeros."""
    return (int(value) & _MASK) >> (int(count) & 63) if count & 63 else word(value)


@primitive
def popcount(value: int) -> int:
    return (int(value) & _MASK).bit_count()


@primitive
def lowest_bit(value: int) -> int:
    """The position of the lowest set bit, or 64 if there is none."""
    value = int(value) | 1 << 64
    return (value & -value).bit_length() - 1


def without_lowest_bit(value: int) -> int:
    return value & wrapping_add(value, -1)


@primitive
def nth_bit(value: int, rank: int) -> int:
    """The position of the set bit that has `rank` set bits below it. There must be one."""
    value = int(value)
    for _ in range(rank):
        value &= value - 1
    return lowest_bit(value)


@primitive
def has_fast_nth_bit() -> bool:
    """Whether `nth_bit` is a single instruction on this processor."""
    return False


@primitive
def float_from_bits(value: int) -> float:
    return float(np.int64(word(value)).view(np.float64))


@primitive
def bits_of_float(value: float) -> int:
    return int(np.float64(value).view(np.int64))


@primitive
def select(condition: Any, chosen: Value, other: Value) -> Value:
    """`chosen if condition else other` with no jump, for conditions that are hard to predict."""
    return chosen if condition else other


def nonzero_bytes(value: int) -> int:
    """A word with 1 in each byte where `value` is not 0."""
    return shift_right(wrapping_add(value | BYTE_TOPS, -EACH_BYTE) | value, 7) & EACH_BYTE


def byte_sum(value: int) -> int:
    """The sum of a word's bytes, which must be below 256."""
    return shift_right(wrapping_multiply(value, EACH_BYTE), 56)


def mix_in(total: int, value: int) -> int:
    """A hash of two words, by the finaliser of SplitMix64 (Steele, Lea and Flood 2014)."""
    mixed = wrapping_add(total ^ value, _GOLDEN)
    mixed = wrapping_multiply(mixed ^ shift_right(mixed, 30), _MIX_1)
    mixed = wrapping_multiply(mixed ^ shift_right(mixed, 27), _MIX_2)
    return mixed ^ shift_right(mixed, 31)


def mix_in_items(total: int, items: Any) -> int:
    for item in items:
        total = mix_in(total, digest(item))
    return mix_in(total, -1)  # marks the end, so that ([1], [2, 3]) is not ([1, 2], [3])


def mix_in_array(total: int, array: np.ndarray) -> int:
    return mix_in_items(total, array.flat)


@primitive
def digest(value: Any) -> int:
    """A 64-bit hash of a number, or of tuples, lists and arrays of numbers."""
    return _fold(0, value)


def _fold(total: int, value: Any) -> int:
    if isinstance(value, tuple):
        for part in value:
            total = _fold(total, part)
        return total
    if isinstance(value, np.ndarray):
        return mix_in_array(total, value)
    if isinstance(value, list):
        return mix_in_items(total, value)
    is_float = isinstance(value, float | np.floating)
    return mix_in(total, bits_of_float(value) if is_float else word(int(value)))
