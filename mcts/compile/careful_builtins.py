"""Python's built-in arithmetic, written out so that it is compiled with the same checks."""

import functools
from typing import Any

from mcts.native.marks import careful


@careful
def _sum(items: Any, start: Any = 0) -> Any:
    total = start
    for item in items:
        total += item
    return total


@careful
def _divmod(left: Any, right: Any) -> Any:
    return left // right, left % right


@careful
def _pow(base: Any, exponent: Any) -> Any:
    return base**exponent


@careful
def whole_power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError("a negative power of an integer is a float; write the base as one")
    result = 1
    while exponent:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent:
            base *= base
    return result


def is_within(items: Any, low: int, high: int) -> bool:
    for item in items:  # noqa: SIM110 - numba has no generator expressions
        if not low <= item <= high:
            return False
    return True


def is_array_within(array: Any, low: int, high: int) -> bool:
    return is_within(array.flat, low, high)


@functools.cache
def on_a_copy(operation: Any) -> Any:
    def in_place(target: Any, source: Any) -> Any:
        return operation(target, source.copy())

    return in_place


REPLACEMENTS = {sum: _sum, divmod: _divmod, pow: _pow}
