"""The instructions behind each function that is marked `@primitive`, under the same name."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import TypingError, from_dtype, types
from numba.extending import intrinsic

from mcts.compile import faults, hints, pointers
from mcts.compile.data_types import Items, Record
from mcts.compile.explain import because
from mcts.compile.functions import emit_call
from mcts.compile.native_types import WORD, Pointer
from mcts.compile.numba_adapter import array_over, cgutils, processor
from mcts.errors import InputError
from mcts.native import bits, memory, reserving

INTRINSICS: dict[str, Any] = {}
_INT, _FLOAT = types.int64, types.float64
_MISSING_RETURN = "a method of a compiled part gave None; does it lack a `return`?"
_NONE = 0x4E6F6E6521212121  # stands for None in a digest
_I32 = ir.IntType(32)


def register(typer: Callable[..., Any]) -> None:
    INTRINSICS[typer.__name__] = intrinsic(prefer_literal=True)(typer)


def _unary(name: str, emit: Callable[..., Any], result: Any = _INT, argument: Any = _INT) -> None:
    def typer(_: Any, value: Any) -> Any:
        return result(argument), lambda context, builder, call, values: emit(builder, *values)

    typer.__name__ = name
    register(typer)


def _binary(name: str, emit: Callable[..., Any]) -> None:
    def typer(_: Any, left: Any, right: Any) -> Any:
        return _INT(_INT, _INT), lambda context, builder, call, values: emit(builder, *values)

    typer.__name__ = name
    register(typer)


def external_call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


# Words

_unary("popcount", lambda builder, word: builder.ctpop(word))
_unary("lowest_bit", lambda builder, word: builder.cttz(word, cgutils.false_bit))
_unary("float_from_bits", lambda builder, word: builder.bitcast(word, ir.DoubleType()), _FLOAT)
_unary("bits_of_float", lambda builder, value: builder.bitcast(value, WORD), _INT, _FLOAT)
_binary("wrapping_add", lambda builder, left, right: builder.add(left, right))
_binary("wrapping_multiply", lambda builder, left, right: builder.mul(left, right))
_binary("shift_left", lambda builder, word, count: builder.shl(word, builder.and_(count, WORD(63))))
_binary("shift_right", lambda builder, word, n: builder.lshr(word, builder.and_(n, WORD(63))))


def _deposit(builder: Any, source: Any, mask: Any) -> Any:
    return external_call(builder, "llvm.x86.bmi.pdep.64", WORD, source, mask)


def _has_fast_deposit() -> bool:
    _, name, features = processor()
    return "+bmi2" in features and name not in ("bdver4", "znver1", "znver2")


def _nth_bit(builder: Any, word: Any, rank: Any) -> Any:
    if _has_fast_deposit():
        only = _deposit(builder, builder.shl(WORD(1), rank), word)
        return builder.cttz(only, cgutils.true_bit)
    position = WORD(0)
    for width in (32, 16, 8, 4, 2, 1):
        below = builder.ctpop(builder.and_(builder.lshr(word, position), WORD(2**width - 1)))
        skip = builder.icmp_signed(">=", rank, below)
        rank = builder.sub(rank, builder.select(skip, below, WORD(0)))
        position = builder.add(position, builder.select(skip, WORD(width), WORD(0)))
    return position


_binary("nth_bit", _nth_bit)


@register
def widened(_: Any, value: Any) -> Any:
    """What `int` or `item` gave, as one of Python's own numbers."""
    kind = _INT if isinstance(value, types.Integer) else value

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        context.nrt.incref(builder, value, values[0])
        return context.cast(builder, values[0], value, kind)

    return kind(value), emit


@register
def present(_: Any, value: Any) -> Any:
    if value == types.none:  # so far; numba comes back if it learns of another value
        raise TypingError(because("this is always None"))
    kind = value.type if isinstance(value, types.Optional) else value

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        if kind != value:
            is_none = builder.not_(context.make_helper(builder, value, values[0]).valid)
            with builder.if_then(is_none, likely=False):
                context.call_conv.return_user_exc(builder, InputError, (_MISSING_RETURN,))
        result = context.cast(builder, values[0], value, kind)
        context.nrt.incref(builder, kind, result)
        return result

    return kind(value), emit


@register
def in_users_code(_: Any) -> Any:
    return types.boolean(), lambda context, *_: ir.IntType(1)(context.enable_boundscheck)


@register
def take_slip(_: Any) -> Any:
    return _INT(), lambda context, builder, call, values: faults.take_noted(builder)


@register
def blame_site(_: Any, site: Any) -> Any:
    return types.none(_INT), lambda context, builder, call, values: faults.record(builder, *values)


@register
def has_fast_nth_bit(_: Any) -> Any:
    return types.boolean(), lambda *_: ir.IntType(1)(_has_fast_deposit())


@register
def vector_words(_: Any) -> Any:
    return _INT(), lambda *_: WORD(hints.vector_words())


@register
def select(typing: Any, condition: Any, chosen: Any, other: Any) -> Any:
    kind = typing.unify_types(types.unliteral(chosen), types.unliteral(other))

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        result = builder.select(*values)
        result.set_metadata("unpredictable", builder.module.add_metadata([]))
        context.nrt.incref(builder, kind, result)
        return result

    return kind(types.boolean, kind, kind), emit


@register
def digest(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return _fold(context, builder, WORD(0), call.args[0], values[0])

    return _INT(types.unliteral(value)), emit


def _mix_in_optional(total: int, value: Any) -> int:
    return bits.mix_in(total, _NONE if value is None else bits.digest(memory.present(value)))


def _mix_in_set(total: int, items: Any) -> int:
    unordered = 0
    for item in items:
        unordered ^= bits.digest(item)
    return bits.mix_in(total, unordered)


def _fold(context: Any, builder: Any, total: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        for part, item in zip(kind, cgutils.unpack_tuple(builder, value, len(kind))):
            total = _fold(context, builder, total, part, item)
        return total
    if isinstance(kind, Record):
        for part, item in zip(kind.fields.values(), kind.values(context, builder, value)):
            total = _fold(context, builder, total, part, item)
        return total
    if kind == types.none:
        return _fold(context, builder, total, _INT, WORD(_NONE))
    if isinstance(kind, types.Optional | types.Set):
        fold: Any = _mix_in_set if isinstance(kind, types.Set) else _mix_in_optional
        return emit_call(context, builder, fold, (_INT, kind), (total, value))
    if isinstance(kind, types.Array | types.List | Items):
        fold = bits.mix_in_array if isinstance(kind, types.Array) else bits.mix_in_items
        return emit_call(context, builder, fold, (_INT, kind), (total, value))
    if isinstance(kind, types.Float):
        word = builder.bitcast(context.cast(builder, value, kind, _FLOAT), WORD)
    else:
        word = value if value.type == WORD else context.cast(builder, value, kind, _INT)
    return emit_call(context, builder, bits.mix_in, (_INT, _INT), (total, word))


# Memory


def _rest_of(array: Any, start: int) -> Any:
    return array[start:]


@register
def as_array(_: Any, buffer: Any, shape: Any) -> Any:
    kind = types.Array(from_dtype(buffer.item), len(shape), "C")

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        strides = [WORD(buffer.item.itemsize)]
        for size in cgutils.unpack_tuple(builder, values[1], len(shape))[:0:-1]:
            strides.insert(0, builder.mul(strides[0], size))
        return array_over(context, builder, kind, values[0], values[1], strides)

    return kind(buffer, types.UniTuple(_INT, len(shape))), emit


@register
def offset(_: Any, buffer: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        if isinstance(buffer, types.Array):
            return emit_call(context, builder, _rest_of, call.args, values)
        return pointers.item_address(context, builder, buffer, *values)

    return buffer(buffer, _INT), emit


@register
def as_floats(_: Any, buffer: Any) -> Any:
    return Pointer(np.dtype(np.float64))(buffer), lambda context, builder, call, values: values[0]


@register
def clear(_: Any, buffer: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> None:
        address = pointers.item_address(context, builder, buffer, *values)
        if buffer.holds_states:
            held = builder.load(pointers.state_address(context, builder, buffer, address))
            context.nrt.decref(builder, buffer.item, held)
        cgutils.memset(builder, address, WORD(pointers.item_size(context, buffer)), 0)

    return types.none(buffer, _INT), emit


@register
def commit(_: Any, buffer: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> None:
        if reserving.MUST_COMMIT:
            size = builder.mul(values[1], WORD(pointers.item_size(context, buffer)))
            manner = _I32(reserving.COMMIT), _I32(reserving.READ_WRITE)
            address = external_call(builder, "VirtualAlloc", WORD, values[0], size, *manner)
            with builder.if_then(cgutils.is_null(builder, address), likely=False):
                context.call_conv.return_user_exc(builder, MemoryError, (reserving.NO_MEMORY,))

    return types.none(buffer, _INT), emit


@register
def prefetch(_: Any, buffer: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> None:
        address = pointers.item_address(context, builder, buffer, *values)
        external_call(
            builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1)
        )

    return types.none(buffer, _INT), emit


def _atomic(row: Any, field: Any, operands: int, result: Any, access: Callable[..., Any]) -> Any:
    """Types and lowers an access to a field. A `result` of None means the field's own type."""
    dtype = row.record[field.literal_value]
    stored, wide = from_dtype(dtype), pointers.value_type(dtype)

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        _, address = pointers.field_address(context, builder, row, values[0], field.literal_value)
        narrow = [context.cast(builder, value, wide, stored) for value in values[2:]]
        found = access(builder, pointers.typed(context, builder, address, dtype), dtype, *narrow)
        return context.cast(builder, found, stored, wide) if result is None else found

    return (result or wide)(row, field, *[wide] * operands), emit


@register
def atomic_add(_: Any, row: Any, field: Any, amount: Any) -> Any:
    def access(builder: Any, address: Any, dtype: Any, value: Any) -> Any:
        operation = "fadd" if dtype.kind == "f" else "add"
        return builder.atomic_rmw(operation, address, value, "monotonic")

    return _atomic(row, field, 1, None, access)


@register
def atomic_swap(_: Any, row: Any, field: Any, expected: Any, value: Any) -> Any:
    def access(builder: Any, address: Any, dtype: Any, old: Any, new: Any) -> Any:
        return builder.extract_value(builder.cmpxchg(address, old, new, "acq_rel", "acquire"), 1)

    return _atomic(row, field, 2, types.boolean, access)


@register
def atomic_read(_: Any, row: Any, field: Any) -> Any:
    def access(builder: Any, address: Any, dtype: Any) -> Any:
        return builder.load_atomic(address, "acquire", dtype.itemsize)

    return _atomic(row, field, 0, None, access)


@register
def atomic_write(_: Any, row: Any, field: Any, value: Any) -> Any:
    def access(builder: Any, address: Any, dtype: Any, new: Any) -> None:
        builder.store_atomic(new, address, "release", dtype.itemsize)

    return _atomic(row, field, 1, types.none, access)


@register
def yield_thread(_: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> None:
        external_call(builder, "SwitchToThread" if sys.platform == "win32" else "sched_yield", _I32)

    return types.none(), emit
