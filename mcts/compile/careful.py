"""Lowers users' code so that it gives Python's result, or stops with its file and line."""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, errors, ir, lowering
from numba.core.ir_utils import get_definition, guard
from numba.np.numpy_support import as_dtype

from mcts.compile import faults, functions
from mcts.compile.arithmetic import (
    INTEGER_OPERATIONS,
    TOO_BIG,
    Arithmetic,
    is_whole,
    limits,
    narrow_message,
)
from mcts.compile.careful_builtins import is_array_within, is_within, on_a_copy, whole_power
from mcts.compile.native_types import WORD
from mcts.compile.numpy_values import COMPARISONS, NumpyValues, is_narrow, operation_of
from mcts.compile.sites import sites_by_line
from mcts.origins import is_ours

_INT, _UNSIGNED, _FLOAT = types.int64, types.uint64, types.float64
_SYMBOLS = dict(zip(COMPARISONS, ("==", "!=", "<", "<=", ">", ">=")))
_MIXED = (
    "a uint64 of 2**63 or more meets a signed integer; make them all np.uint64, as in "
    "`key = np.uint64(0)`, or all signed, with mcts.bits.word"
)
_DIVISIONS = (operator.truediv, operator.floordiv, operator.mod)


def _plain(kind: Any) -> Any:
    kind = types.unliteral(kind.type if isinstance(kind, types.Optional) else kind)
    return kind.dtype if isinstance(kind, types.IntEnumMember) else kind


def _is_number(kind: Any) -> bool:
    return is_whole(kind) or isinstance(kind, types.Float)


class CarefulLower(lowering.Lower):
    def lower_function_body(self) -> Any:
        build, code = functions.current(), self.func_ir.func_id.code
        self._kinds = NumpyValues(
            self.func_ir, self.fndesc.typemap, self.fndesc.calltypes, build.numpy_kinds
        )
        self.metadata["returned_kind"] = self._kinds.returned
        self._sites = {} if is_ours(code.co_filename) else sites_by_line(code)
        self._in_lanes = build.in_lanes
        self._checked = Arithmetic(self.builder, self._refuse, build.in_lanes)
        return super().lower_function_body()

    @property
    def _site(self) -> int:
        return self._sites.get(self.loc.line) or min(self._sites.values(), default=0)

    def _refuse(self, condition: Any, error: type, message: str) -> None:
        if self._in_lanes:
            faults.note_in_lanes(self.builder, condition, self._site)
            return
        with self.builder.if_then(condition, likely=False):
            if error is OverflowError:
                faults.insist(self.builder, self._site)
            self.call_conv.return_user_exc(self.builder, error, (message,))

    def lower_inst(self, statement: Any) -> None:
        first, known = self.builder.block, len(self.function.blocks)
        super().lower_inst(statement)
        if self._sites and not isinstance(statement, ir.Return):
            for block in (first, *self.function.blocks[known:]):
                faults.note_if_leaving(block, self._site)

    def lower_assign(self, kind: Any, statement: Any) -> Any:
        value = statement.value
        source = value.value if getattr(value, "op", None) == "cast" else value
        if isinstance(source, ir.Var):
            self._require_same_as(kind, self.typeof(source.name), self.loadvar(source.name))
        return super().lower_assign(kind, statement)

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        result = None
        if expression.op in ("binop", "inplace_binop"):
            result = self._binary(kind, expression)
        elif expression.op == "unary":
            result = self._unary(kind, expression)
        elif expression.op == "call":
            result = self._call(kind, expression)
        elif expression.op in ("getitem", "static_getitem"):
            result = self._item(kind, expression)
        elif expression.op == "build_list" and isinstance(kind, types.List):
            for item in expression.items:
                self._require_same_as(kind.dtype, self.typeof(item.name), self.loadvar(item.name))
        return super().lower_expr(kind, expression) if result is None else result

    # Numbers

    def _type(self, variable: Any) -> Any:
        return _plain(self.typeof(variable.name))

    def _value(self, variable: Any, kind: Any = None) -> Any:
        own = self.typeof(variable.name)
        return self.context.cast(
            self.builder, self.loadvar(variable.name), own, kind or _plain(own)
        )

    def _bits(self, variable: Any) -> Any:
        return self._checked.widened(self._value(variable), self._type(variable))

    def _word(self, variable: Any) -> Any:
        """A whole number as a signed word."""
        bits = self._bits(variable)
        if self._type(variable) == _UNSIGNED:
            self._refuse(self._checked.is_negative(bits), OverflowError, TOO_BIG)
        return bits

    def _require_same_as(self, target: Any, kind: Any, value: Any) -> None:
        """Refuse a value that another type would turn into another number."""
        target, kind = _plain(target), kind if isinstance(kind, types.Optional) else _plain(kind)
        if target == kind:
            return
        if isinstance(target, types.BaseTuple) and isinstance(kind, types.BaseTuple):
            for parts in zip(target, kind, cgutils.unpack_tuple(self.builder, value, len(kind))):
                self._require_same_as(*parts)
        elif is_whole(kind) and _is_number(target):
            word = self._checked.widened(value, kind)
            if kind == _UNSIGNED:
                self._refuse(self._checked.is_negative(word), OverflowError, _MIXED)
            if is_whole(target):
                message = f"a number does not fit the {target} that is to hold it"
                self._checked.require_within(word, as_dtype(target), message)
            else:
                self._checked.require_exact_as_float(word)
        elif isinstance(kind, types.Float) and is_whole(target):
            back = self.context.cast(
                self.builder, self.context.cast(self.builder, value, kind, target), target, kind
            )
            self._checked.require_whole_range(value)
            differs = self.builder.fcmp_unordered("!=", back, value)
            self._refuse(
                differs, TypeError, "a list of integers cannot hold a float; start it as 0.0"
            )

    def _converted(self, value: Any, kind: Any, target: Any) -> Any:
        self._require_same_as(target, kind, value)
        return self.context.cast(self.builder, value, kind, target)

    def _binary(self, kind: Any, expression: Any) -> Any:
        operation, operands = operation_of(expression), (expression.lhs, expression.rhs)
        kinds, dtype = list(map(self._type, operands)), self._kinds.of_result(*operands)
        is_new_array = isinstance(kind, types.Array) and expression.op == "binop"
        if is_new_array and is_narrow(dtype) and operation is not operator.truediv:
            return self._narrow_array(kind, dtype, super().lower_expr(kind, expression))
        if expression.op == "inplace_binop" and all(isinstance(k, types.Array) for k in kinds):
            return self._in_place(kind, expression)
        if not all(map(_is_number, kinds)):
            return None
        if operation in (operator.is_, operator.is_not) and dtype is not None:
            raise errors.TypingError("a NumPy value never `is` another; write ==", self.loc)
        if operation in COMPARISONS:
            return self._compared(kind, operation, operands)
        if all(map(is_whole, kinds)) and operation in (*INTEGER_OPERATIONS, operator.pow):
            return self._whole(kind, operation, operands, dtype)
        if operation in _DIVISIONS:
            self._checked.nonzero(self._value(expression.rhs, _FLOAT))
        if operation is operator.truediv and all(map(is_whole, kinds)):
            self._require_divisible_as_floats(*map(self._bits, operands))
        if operation is operator.pow:
            reals = [self._value(operand, _FLOAT) for operand in operands]
            self._checked.require_finite(power := self._checked.call("llvm.pow", *reals), reals)
            return self.context.cast(self.builder, power, _FLOAT, kind)
        return None

    def _in_place(self, kind: Any, expression: Any) -> Any:
        """Only a view can overlap what it is added to, as in `a[1:] += a[:-1]`."""
        source = guard(get_definition, self.func_ir, expression.rhs)
        if getattr(source, "op", None) not in ("getitem", "static_getitem", "getattr"):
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

    def _require_all_within(self, dtype: np.dtype, kind: Any, items: Any) -> None:
        function = is_array_within if isinstance(kind, types.Array) else is_within
        fits = self._emit(function, (kind, _INT, _INT), (items, *map(WORD, limits(dtype))))
        self._refuse(self.builder.not_(fits), OverflowError, narrow_message(dtype))

    def _emit(self, function: Any, kinds: tuple, values: Any) -> Any:
        return functions.emit_call(self.context, self.builder, function, kinds, values)

    def _compared(self, kind: Any, operation: Any, operands: tuple) -> Any:
        kinds = list(map(self._type, operands))
        wholes = [operand for operand, each in zip(operands, kinds) if is_whole(each)]
        if len(wholes) == 1:  # only a tie can hide a difference
            reals = [self._value(operand, _FLOAT) for operand in operands]
            is_tie = self.builder.fcmp_ordered("==", *reals)
            self._checked.require_exact_as_float(self._bits(*wholes), is_tie)
        if len(wholes) < 2 or _UNSIGNED not in kinds:
            return None
        extend = [self.builder.zext if each == _UNSIGNED else self.builder.sext for each in kinds]
        wide = [to(self._bits(operand), llvm.IntType(128)) for to, operand in zip(extend, operands)]
        answer = self.builder.icmp_signed(_SYMBOLS[operation], *wide)
        return self.context.cast(self.builder, answer, types.boolean, kind)

    def _whole(self, kind: Any, operation: Any, operands: tuple, dtype: Any) -> Any:
        checked, kinds = self._checked, list(map(self._type, operands))
        if dtype == np.uint64 and operation is not operator.pow:
            for operand in operands:
                if self._type(operand) != _UNSIGNED:
                    checked.require_within(self._bits(operand), dtype)
            bits = checked.unsigned(operation, *map(self._bits, operands))
            return self._converted(bits, _UNSIGNED, kind)
        if operation is operator.and_ and _UNSIGNED in kinds and dtype is None:
            bits = self.builder.and_(*map(self._bits, operands))  # a mask may have all 64 bits
            self._refuse(checked.is_negative(bits), OverflowError, TOO_BIG)
            return self._converted(bits, _INT, kind)
        words = [self._word(operand) for operand in operands]
        if operation is operator.pow:
            result = self._emit(whole_power, (_INT, _INT), words)
        else:
            result = checked.signed(operation, *words)
        if dtype is not None and dtype == np.bool_ and operation is operator.sub:
            self._refuse(cgutils.true_bit, TypeError, "NumPy's booleans cannot be subtracted")
        for each in sorted(self._kinds.to_fit(*operands), key=str):
            for word in (*words, result):
                checked.require_within(word, each)
        return self._converted(result, _INT, kind)

    def _unary(self, kind: Any, expression: Any) -> Any:
        operand, dtype = expression.value, self._kinds[expression.value]
        if not is_whole(self._type(operand)) or expression.fn in (operator.not_, operator.pos):
            return None
        if self._type(operand) == types.boolean and expression.fn is operator.invert:
            if dtype is None:
                raise errors.TypingError("~ turns a bool into -1 or -2; write `not`", self.loc)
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
        return self._converted(result, _INT, kind)

    # Calls

    def _call(self, kind: Any, call: Any) -> Any:
        callee, kinds = self.typeof(call.func.name), list(map(self._type, call.args))
        key = getattr(callee, "typing_key", None)
        if key in ("list.append", "list.insert"):
            self._require_storable(callee.this, call.args[-1])
        elif key is np.full and len(call.args) > 1:
            self._require_storable(kind, call.args[1])
        elif key is np.array and call.args:
            self._require_items_fit(kind, call.args[0])
        elif isinstance(getattr(callee, "this", None), types.Array) and "fill" in str(key):
            self._require_storable(callee.this, *call.args)
        if getattr(key, "__name__", None) == "widened" and kinds == [_UNSIGNED]:
            self._word(call.args[0])
        if not (kinds and all(map(_is_number, kinds)) and functions.is_numbas(callee)):
            with functions.passing(self._kinds.passed_by(call)):
                return super().lower_expr(kind, call)
        first, returns = call.args[0], _plain(self.fndesc.calltypes[call].return_type)
        if isinstance(returns, types.Integer) and isinstance(kinds[0], types.Float):
            self._checked.require_whole_range(self._value(first))
        if key in (min, max):
            for argument in call.args:
                self._require_same_as(returns, self._type(argument), self._value(argument))
        if isinstance(callee, types.NumberClass) and isinstance(returns, types.Integer):
            # NumPy wraps its own integers and refuses Python's, and one variable may hold either.
            may_be_python = self._kinds[first] is None or (
                kinds[0] == _INT and returns != _UNSIGNED
            )
            if may_be_python and is_whole(kinds[0]):
                self._require_same_as(returns, kinds[0], self._value(first))
        result = super().lower_expr(returns, call)
        if key is abs and getattr(returns, "signed", False):
            word = self._checked.widened(result, returns)
            self._refuse(self._checked.is_negative(word), OverflowError, TOO_BIG)
            if is_narrow(self._kinds[first]):
                self._checked.require_within(word, self._kinds[first])
        if getattr(key, "__self__", None) is math and isinstance(returns, types.Float):
            self._checked.require_finite(result, [self._value(each, _FLOAT) for each in call.args])
        return self.context.cast(self.builder, result, returns, kind)

    # Items

    def _item(self, kind: Any, expression: Any) -> Any:
        index = expression.index if expression.op == "getitem" else expression.index_var
        if index is None or (place := self._checked_index(expression.value, index)) is None:
            return None
        whole = self.typeof(expression.value.name)
        item = _item_type(whole)
        self.context.enable_boundscheck = False
        read = self.context.get_function(operator.getitem, item(whole, _INT))
        value = read(self.builder, (self.loadvar(expression.value.name), place))
        self.context.enable_boundscheck = True
        return self.context.cast(self.builder, value, item, kind)

    def _checked_index(self, whole: Any, index: Any) -> Any:
        """None, unless numba would not check it, or would leave vector lanes to do so."""
        kind, b = self.typeof(whole.name), self.builder
        is_row = self._in_lanes and isinstance(kind, types.Array) and kind.ndim == 1
        if not (is_row or isinstance(kind, types.NumpyFlatType)) or not is_whole(self._type(index)):
            return None
        size = self.context.get_function(len, _INT(kind))(b, [self.loadvar(whole.name)])
        place = self._word(index)
        place = b.select(self._checked.is_negative(place), b.add(place, size), place)
        is_outside = b.icmp_unsigned(">=", place, size)
        self._refuse(is_outside, IndexError, "index is out of bounds")
        return b.select(is_outside, WORD(0), place)

    def _require_storable(self, whole: Any, source: Any) -> None:
        item, kind, value = _item_type(whole), self.typeof(source.name), self.loadvar(source.name)
        is_exact = isinstance(whole, types.List | types.DictType)  # an array may drop a fraction
        if is_exact or (isinstance(item, types.Integer) and is_whole(_plain(kind))):
            self._require_same_as(item, kind, value)
        elif isinstance(item, types.Integer) and isinstance(kind, types.Float):
            self._checked.require_whole_range(value)
            self._require_same_as(item, _INT, self.builder.fptosi(value, WORD))

    def _require_items_fit(self, array: Any, source: Any) -> None:
        kind = self._type(source)
        is_flat = isinstance(kind, types.List | types.UniTuple) and _plain(kind.dtype) == _INT
        if is_flat and isinstance(array.dtype, types.Integer) and array.dtype.bitwidth < 64:
            self._require_all_within(as_dtype(array.dtype), kind, self._value(source))

    def lower_setitem(self, target: Any, index: Any, source: Any, signature: Any) -> Any:
        whole, item = self._type(target), _item_type(self._type(target))
        self._require_storable(whole, source)
        if not isinstance(whole, types.NumpyFlatType):
            return super().lower_setitem(target, index, source, signature)
        write = self.context.get_function(operator.setitem, types.none(whole, _INT, item))
        place = self._checked_index(target, index)
        return write(self.builder, (self.loadvar(target.name), place, self._value(source, item)))


def _item_type(whole: Any) -> Any:
    if isinstance(whole, types.DictType):
        return whole.value_type
    return getattr(getattr(whole, "array_type", whole), "dtype", None)
