"""Lowers operators in users' code. A method gives None where numba's own lowering is right."""

import operator
from typing import Any

import numpy as np
from llvmlite import ir as llvm
from numba import TypingError, types

from mcts.compile.arithmetic import INTEGER_OPERATIONS, TOO_BIG, is_whole, limits
from mcts.compile.careful_builtins import on_a_copy, whole_power
from mcts.compile.careful_values import FLOAT64, INT64, UINT64, ValueLower, is_number
from mcts.compile.native_types import WORD
from mcts.compile.numba_adapter import as_dtype, cgutils, get_definition, guard
from mcts.compile.numpy_kinds import is_narrow
from mcts.compile.numpy_values import COMPARISONS, operation_of

_SYMBOLS = dict(zip(COMPARISONS, ("==", "!=", "<", "<=", ">", ">=")))
_DIVISIONS = (operator.truediv, operator.floordiv, operator.mod)


class OperatorLower(ValueLower):
    def _binary(self, kind: Any, expression: Any) -> Any:
        operation, operands = operation_of(expression), (expression.lhs, expression.rhs)
        kinds, dtype = list(map(self._type, operands)), self._kinds.of_result(*operands)
        is_new_array = isinstance(kind, types.Array) and expression.op == "binop"
        if is_new_array and is_narrow(dtype) and operation is not operator.truediv:
            return self._narrow_array(kind, dtype, super().lower_expr(kind, expression))
        if expression.op == "inplace_binop" and all(isinstance(k, types.Array) for k in kinds):
            return self._in_place(kind, expression)
        if not all(map(is_number, kinds)):
            return None
        if operation in (operator.is_, operator.is_not) and dtype is not None:
            raise TypingError("a NumPy value never `is` another; write ==", self.loc)
        if operation in COMPARISONS:
            return self._compared(kind, operation, operands)
        if all(map(is_whole, kinds)) and operation in (*INTEGER_OPERATIONS, operator.pow):
            return self._whole(kind, operation, operands, dtype)
        if operation in _DIVISIONS:
            self._checked.nonzero(self._value(expression.rhs, FLOAT64))
        if operation is operator.truediv and all(map(is_whole, kinds)):
            self._require_divisible_as_floats(*map(self._bits, operands))
        if operation is operator.pow:
            reals = [self._value(operand, FLOAT64) for operand in operands]
            self._checked.require_finite(power := self._checked.call("llvm.pow", *reals), reals)
            return self.context.cast(self.builder, power, FLOAT64, kind)
        return None

    def _in_place(self, kind: Any, expression: Any) -> Any:
        """Only a view can overlap what it is added to, as in `a[1:] += a[:-1]`."""
        source = guard(get_definition, self.func_ir, expression.rhs)
        if getattr(source, "op", None) not in ("getitem", "static_getitem", "getattr", "call"):
            return None
        kinds = self._type(expression.lhs), self._type(expression.rhs)
        values = self._value(expression.lhs), self._value(expression.rhs)
        return self.context.cast(
            self.builder, self._emit(on_a_copy(expression.fn), kinds, values), kinds[0], kind
        )

    def _require_divisible_as_floats(self, left: Any, right: Any) -> None:
        """Rounding first makes no difference when dividing by a power of two."""
        several_bits = self.builder.icmp_unsigned(">", self.builder.ctpop(right), WORD(1))
        for word in (left, right):
            self._checked.require_exact_as_float(word, several_bits)

    def _narrow_array(self, kind: Any, dtype: np.dtype, array: Any) -> Any:
        if is_whole(kind.dtype) and as_dtype(kind.dtype).itemsize > dtype.itemsize:
            self._require_all_within(dtype, kind, array)
        return array

    def _compared(self, kind: Any, operation: Any, operands: tuple) -> Any:
        kinds = list(map(self._type, operands))
        wholes = [operand for operand, each in zip(operands, kinds) if is_whole(each)]
        if len(wholes) == 1:  # only a tie can hide a difference
            reals = [self._value(operand, FLOAT64) for operand in operands]
            is_tie = self.builder.fcmp_ordered("==", *reals)
            self._checked.require_exact_as_float(self._bits(*wholes), is_tie)
        if len(wholes) < 2 or UINT64 not in kinds:
            return None
        extend = [self.builder.zext if each == UINT64 else self.builder.sext for each in kinds]
        wide = [to(self._bits(operand), llvm.IntType(128)) for to, operand in zip(extend, operands)]
        answer = self.builder.icmp_signed(_SYMBOLS[operation], *wide)
        return self.context.cast(self.builder, answer, types.boolean, kind)

    def _whole(self, kind: Any, operation: Any, operands: tuple, dtype: Any) -> Any:
        checked, kinds = self._checked, list(map(self._type, operands))
        if dtype == np.uint64 and operation is not operator.pow:
            for operand in operands:
                if self._type(operand) != UINT64:
                    checked.require_within(self._bits(operand), dtype)
            bits = checked.unsigned(operation, *map(self._bits, operands))
            return self._converted(bits, UINT64, kind)
        if operation is operator.and_ and UINT64 in kinds and dtype is None:
            bits = self.builder.and_(*map(self._bits, operands))  # a mask may have all 64 bits
            self._refuse(checked.is_negative(bits), OverflowError, TOO_BIG)
            return self._converted(bits, INT64, kind)
        words = [self._word(operand) for operand in operands]
        if operation is operator.pow:
            result = self._emit(whole_power, (INT64, INT64), words)
        elif operation is operator.mod and not self._in_lanes and self._is_step(operands[0]):
            result = checked.wrapped_round(*words)
        else:
            result = checked.signed(operation, *words)
        if dtype is not None and dtype == np.bool_ and operation is operator.sub:
            self._refuse(cgutils.true_bit, TypeError, "NumPy's booleans cannot be subtracted")
        for each in sorted(self._kinds.to_fit(*operands), key=str):
            for word in (*words, result):
                checked.require_within(word, each)
        return self._converted(result, INT64, kind)

    def _is_step(self, operand: Any) -> bool:
        """Whether it is a sum with a constant, as in `(place + 1) % size`."""
        source = guard(get_definition, self.func_ir, operand)
        is_sum = getattr(source, "op", None) == "binop" and source.fn is operator.add
        return is_sum and isinstance(self.typeof(source.rhs.name), types.Literal)

    def _unary(self, kind: Any, expression: Any) -> Any:
        operand, dtype = expression.value, self._kinds[expression.value]
        if not is_whole(self._type(operand)) or expression.fn in (operator.not_, operator.pos):
            return None
        if self._type(operand) == types.boolean and expression.fn is operator.invert:
            if dtype is None:
                raise TypingError("~ turns a bool into -1 or -2; write `not`", self.loc)
            return None
        if dtype == np.uint64:
            return None
        if expression.fn is operator.neg:
            result = self._checked.signed(operator.sub, WORD(0), self._word(operand))
        else:
            result = self.builder.not_(self._word(operand))
            if is_narrow(dtype) and dtype.kind != "i":
                result = self.builder.and_(result, WORD(limits(dtype)[1]))
        if is_narrow(dtype):
            self._checked.require_within(result, dtype)
        return self._converted(result, INT64, kind)
