"""Buffers, their records and States in numba: loads and stores with no checks."""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
)

from mcts.compile.native_types import WORD, Pointer, Row
from mcts.compile.numba_adapter import (
    AbstractTemplate,
    AttributeTemplate,
    cgutils,
    impl_ret_borrowed,
    infer_global,
    signature,
)
from mcts.errors import InputError
from mcts.native.memory import COLUMN


def value_type(item: Any) -> Any:
    """What reading an item gives. Narrow numbers widen, so that variables keep one type."""
    if not isinstance(item, np.dtype):
        return item
    if item.names:
        return Row(item)
    if item.subdtype:
        return Pointer(item.base)
    if item == np.uint64 or item.kind == "b":
        return from_dtype(item)
    return types.float64 if item.kind == "f" else types.int64


def item_type(pointer: Pointer) -> Any:
    """A buffer of 32-bit floats is for vector arithmetic, so its items stay narrow."""
    is_single = isinstance(pointer.item, np.dtype) and pointer.item == np.float32
    return types.float32 if is_single else value_type(pointer.item)


def item_size(context: Any, pointer: Pointer) -> int:
    if not pointer.holds_states:
        return pointer.item.itemsize
    return 8 if pointer.in_columns else context.get_abi_sizeof(context.get_value_type(pointer.item))


def item_address(context: Any, builder: Any, pointer: Pointer, base: Any, index: Any) -> Any:
    item = ir.ArrayType(ir.IntType(8), item_size(context, pointer))
    address = builder.gep(builder.bitcast(base, item.as_pointer()), [index], inbounds=True)
    return builder.bitcast(address, base.type)


def field_address(context: Any, builder: Any, row: Row, base: Any, name: str) -> tuple[Any, Any]:
    dtype, start = row.record.fields[name][:2]
    return dtype, builder.gep(base, [WORD(start)], inbounds=True)


def typed(context: Any, builder: Any, address: Any, dtype: np.dtype) -> Any:
    return builder.bitcast(address, context.get_data_type(from_dtype(dtype)).as_pointer())


def _tag(builder: Any, access: Any, label: str) -> Any:
    """Tell LLVM that memory under different labels never overlaps, which lets loops vectorise."""
    module = builder.module
    kind = module.add_metadata([label, module.add_metadata(["mcts"]), WORD(0)])
    access.set_metadata("tbaa", module.add_metadata([kind, kind, WORD(0)]))
    return access


def _read(context: Any, builder: Any, address: Any, dtype: np.dtype, label: str) -> Any:
    if dtype.names or dtype.subdtype:
        return address
    stored = from_dtype(dtype)
    data = _tag(builder, builder.load(typed(context, builder, address, dtype)), label)
    value = context.data_model_manager[stored].from_data(builder, data)
    return context.cast(builder, value, stored, value_type(dtype))


def _write(context: Any, builder: Any, address: Any, dtype: Any, label: str, value: Any) -> None:
    stored = from_dtype(dtype)
    value = context.cast(builder, value, value_type(dtype), stored)
    data = context.data_model_manager[stored].as_data(builder, value)
    _tag(builder, builder.store(data, typed(context, builder, address, dtype)), label)


def _columns(builder: Any, address: Any, state: Any) -> list[Any]:
    first = builder.bitcast(address, WORD.as_pointer())
    return [builder.gep(first, [WORD(word * COLUMN)], inbounds=True) for word in range(len(state))]


def state_address(context: Any, builder: Any, pointer: Pointer, address: Any) -> Any:
    return builder.bitcast(address, context.get_value_type(pointer.item).as_pointer())


@infer_global(operator.getitem)
class _GetItem(AbstractTemplate):
    def generic(self, arguments: tuple, _: dict) -> Any:
        if isinstance(arguments[0], Pointer) and isinstance(arguments[1], types.Integer):
            return signature(item_type(arguments[0]), arguments[0], types.int64)
        return None


def _loses_detail(given: Any, stored: Any) -> bool:
    if isinstance(given, types.BaseTuple) and isinstance(stored, types.BaseTuple):
        return any(map(_loses_detail, given, stored))
    if isinstance(stored, types.Boolean):
        return isinstance(given, types.Number)
    return isinstance(given, types.Float) and isinstance(stored, types.Integer)


@infer_global(operator.setitem)
class _SetItem(AbstractTemplate):
    def generic(self, arguments: tuple, _: dict) -> Any:
        if isinstance(arguments[0], Pointer) and isinstance(arguments[1], types.Integer):
            if arguments[0].holds_states and _loses_detail(arguments[2], arguments[0].item):
                raise InputError(
                    f"the game's states start as {arguments[0].item} and become {arguments[2]}; "
                    "give the first state the later types, such as 0.0 for 0"
                )
            return signature(types.none, arguments[0], types.int64, value_type(arguments[0].item))
        return None


@lower_builtin(operator.getitem, Pointer, types.Integer)
def _get_item(context: Any, builder: Any, call: Any, values: Any) -> Any:
    pointer = call.args[0]
    address = item_address(context, builder, pointer, *values)
    if not pointer.holds_states:
        value = _read(context, builder, address, pointer.item, str(pointer.item))
        return context.cast(builder, value, value_type(pointer.item), item_type(pointer))
    if pointer.in_columns:
        columns = _columns(builder, address, pointer.item)
        words = [_tag(builder, builder.load(column), "state") for column in columns]
        return context.make_tuple(builder, pointer.item, words)
    state = builder.load(state_address(context, builder, pointer, address))
    return impl_ret_borrowed(context, builder, pointer.item, state)


@lower_builtin(operator.setitem, Pointer, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, call: Any, values: Any) -> Any:
    pointer, value = call.args[0], values[2]
    address = item_address(context, builder, pointer, *values[:2])
    if pointer.in_columns:
        words = cgutils.unpack_tuple(builder, value, len(pointer.item))
        for word, column in zip(words, _columns(builder, address, pointer.item)):
            _tag(builder, builder.store(word, column), "state")
    elif pointer.holds_states:
        address = state_address(context, builder, pointer, address)
        context.nrt.incref(builder, pointer.item, value)
        context.nrt.decref(builder, pointer.item, builder.load(address))
        builder.store(value, address)
    elif pointer.item.names:
        cgutils.raw_memmove(builder, address, value, WORD(1), pointer.item.itemsize)
    else:
        _write(context, builder, address, pointer.item, str(pointer.item), value)
    return context.get_dummy_value()


@infer_getattr
class _Fields(AttributeTemplate):
    key = Row

    def generic_resolve(self, row: Row, name: str) -> Any:
        return value_type(row.record[name]) if name in row.record.names else None


@lower_getattr_generic(Row)
def _get_field(context: Any, builder: Any, row: Row, base: Any, name: str) -> Any:
    dtype, address = field_address(context, builder, row, base, name)
    return _read(context, builder, address, dtype, f".{name}")


@lower_setattr_generic(Row)
def _set_field(context: Any, builder: Any, call: Any, values: Any, name: str) -> None:
    dtype, address = field_address(context, builder, call.args[0], values[0], name)
    value = context.cast(builder, values[1], call.args[1], value_type(dtype))
    _write(context, builder, address, dtype, f".{name}", value)
