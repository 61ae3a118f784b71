"""Emits arithmetic that gives Python's result, or reports a slip."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from mcts.compile.native_types import WORD
from mcts.compile.numba_adapter import cgutils

DOUBLE = ir.DoubleType()
TOO_BIG = "an integer does not fit 64 bits, as compiled ones must; to wrap round, use mcts.bits"
_INEXACT = "an integer over 2**53 meets a float, which cannot hold it; call float() on it first"
_BITWISE = {operator.and_: "and_", operator.or_: "or_", operator.xor: "xor"}
_WRAPPING = {operator.add: "add", operator.sub: "sub", operator.mul: "mul"}
INTEGER_OPERATIONS = (
    *(*_BITWISE, *_WRAPPING),
    *(operator.lshift, operator.rshift, operator.floordiv, operator.mod),
)


def limits(dtype: np.dtype) -> tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


def narrow_message(dtype: np.dtype) -> str:
    return f"a result does not fit NumPy's {dtype}; call int() on numbers that come from arrays"


class Arithmetic:
    """`refuse(condition, error, message)` emits a slip. In vector lanes, code runs on after it."""

    def __init__(self, builder: Any, refuse: Callable[[Any, type, str], None], in_lanes: bool):
        self._b, self._refuse, self._in_lanes = builder, refuse, in_lanes

    def is_negative(self, word: Any) -> Any:
        return self._b.icmp_signed("<", word, WORD(0))

    def widened(self, value: Any, kind: Any) -> Any:
        if value.type == WORD:
            return value
        return (self._b.sext if getattr(kind, "signed", False) else self._b.zext)(value, WORD)

    def require_within(self, word: Any, dtype: np.dtype, message: str | None = None) -> None:
        """For a signed word."""
        low, high = limits(dtype)
        below = self._b.icmp_signed("<", word, WORD(low))
        above = self._b.icmp_signed(">", word, WORD(min(high, 2**63 - 1)))
        self._refuse(self._b.or_(below, above), OverflowError, message or narrow_message(dtype))

    def is_inexact_as_float(self, word: Any) -> Any:
        """Whether the word has more than 53 bits between its highest one and its lowest."""
        b = self._b
        size = b.select(self.is_negative(word), b.neg(word), word)
        lowest = b.and_(size, b.neg(size))
        return b.and_(
            b.icmp_unsigned(">=", b.lshr(size, WORD(53)), lowest),
            b.icmp_signed("!=", size, WORD(0)),
        )

    def require_exact_as_float(self, word: Any, only_if: Any = cgutils.true_bit) -> None:
        self._refuse(self._b.and_(only_if, self.is_inexact_as_float(word)), OverflowError, _INEXACT)

    def require_whole_range(self, real: Any) -> None:
        """Before a float is turned into an integer."""
        size = self.call("llvm.fabs", real)
        fits = self._b.fcmp_ordered("<", size, real.type(2.0**63))
        self._refuse(self._b.not_(fits), OverflowError, f"the float is NaN, or {TOO_BIG}")

    def require_finite(self, result: Any, given: list[Any]) -> None:
        """Python raises where a function of finite numbers would give NaN or infinity."""
        is_bad = self._b.not_(self._is_finite(result))
        for each in given:
            is_bad = self._b.and_(is_bad, self._is_finite(each))
        self._refuse(is_bad, ValueError, "math domain error, or a result too large for a float")

    def _is_finite(self, real: Any) -> Any:
        return self._b.fcmp_ordered("<", self.call("llvm.fabs", real), real.type(float("inf")))

    def call(self, name: str, *reals: Any) -> Any:
        return self._b.call(self._b.module.declare_intrinsic(name, [reals[0].type]), reals)

    def nonzero(self, divisor: Any) -> Any:
        compare = self._b.icmp_signed if divisor.type == WORD else self._b.fcmp_ordered
        is_zero = compare("==", divisor, divisor.type(0))
        self._refuse(is_zero, ZeroDivisionError, "division by zero")
        return self._b.select(is_zero, divisor.type(1), divisor)

    def signed(self, operation: Any, left: Any, right: Any) -> Any:
        """As Python's integers."""
        b = self._b
        if operation in _BITWISE:
            return getattr(b, _BITWISE[operation])(left, right)
        if operation in _WRAPPING:
            result, overflows = self._with_overflow(_WRAPPING[operation], left, right)
        elif operation is operator.rshift:
            return b.ashr(left, self._count(right)[0])
        elif operation is operator.lshift:
            count, is_long = self._count(right)
            result = b.shl(left, count)
            loses_bits = b.icmp_signed("!=", b.ashr(result, count), left)
            overflows = b.or_(loses_bits, b.and_(is_long, b.icmp_signed("!=", left, WORD(0))))
        else:
            return self._divided(operation, left, self.nonzero(right))
        self._refuse(overflows, OverflowError, TOO_BIG)
        return result

    def wrapped_round(self, place: Any, size: Any) -> Any:
        """`place % size`, which needs no division for a step round a ring."""
        b = self._b
        lapped = b.sub(place, size)
        near = b.select(b.icmp_unsigned("<", place, size), place, lapped)
        is_near = b.and_(b.icmp_unsigned("<", near, size), b.not_(self.is_negative(size)))
        before = b.block
        with b.if_then(b.not_(is_near), likely=False):
            far, after = self.signed(operator.mod, place, size), b.block
        result = b.phi(WORD)
        result.add_incoming(near, before)
        result.add_incoming(far, after)
        return result

    def unsigned(self, operation: Any, left: Any, right: Any) -> Any:
        """As NumPy's uint64, which wraps round."""
        b = self._b
        if name := (_BITWISE | _WRAPPING).get(operation):
            return getattr(b, name)(left, right)
        if operation in (operator.floordiv, operator.mod):
            return (b.urem if operation is operator.mod else b.udiv)(left, self.nonzero(right))
        shifted = (b.shl if operation is operator.lshift else b.lshr)(left, b.and_(right, WORD(63)))
        return b.select(b.icmp_unsigned("<", right, WORD(64)), shifted, WORD(0))

    def _count(self, count: Any) -> tuple[Any, Any]:
        self._refuse(self.is_negative(count), ValueError, "negative shift count")
        is_long = self._b.icmp_unsigned(">", count, WORD(63))
        return self._b.select(is_long, WORD(63), count), is_long

    def _with_overflow(self, name: str, left: Any, right: Any) -> tuple[Any, Any]:
        b = self._b
        if not self._in_lanes:
            pair = getattr(b, f"s{name}_with_overflow")(left, right)
            return b.extract_value(pair, 0), b.extract_value(pair, 1)
        # Vector registers have no overflow flag.
        result = getattr(b, name)(left, right)
        if name == "mul":
            product = b.fmul(b.sitofp(left, DOUBLE), b.sitofp(right, DOUBLE))
            error = self.call("llvm.fabs", b.fsub(product, b.sitofp(result, DOUBLE)))
            return result, b.fcmp_ordered(">", error, DOUBLE(2.0**62))
        other = b.xor(right, result) if name == "add" else b.xor(left, right)
        return result, self.is_negative(b.and_(b.xor(left, result), other))

    def _divided(self, operation: Any, left: Any, right: Any) -> Any:
        b = self._b
        is_lowest = b.icmp_signed("==", left, WORD(-(2**63)))
        overflows = b.and_(is_lowest, b.icmp_signed("==", right, WORD(-1)))
        if operation is operator.floordiv:
            self._refuse(overflows, OverflowError, TOO_BIG)
        right = b.select(overflows, WORD(1), right)
        rest = b.srem(left, right)
        rounds_down = b.and_(
            b.icmp_signed("!=", rest, WORD(0)), self.is_negative(b.xor(rest, right))
        )
        if operation is operator.mod:
            return b.select(rounds_down, b.add(rest, right), rest)
        return b.sub(b.sdiv(left, right), b.zext(rounds_down, WORD))


def is_whole(kind: Any) -> bool:
    return isinstance(kind, types.Integer | types.Boolean)
