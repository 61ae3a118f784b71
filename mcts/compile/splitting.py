"""Splits a compiled object into a layout, which decides the code, and data, which does not."""

import dataclasses
import enum
import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mcts.compile.constants import fixed
from mcts.compile.inference import attributes_of, layout_of, too_big_in, unsupported
from mcts.compile.layouts import INT, Layout, States, has_data, within
from mcts.errors import InputError
from mcts.native.marks import Static, StaticInt, is_compiled
from mcts.native.memory import Buffer, Sized
from mcts.native.python_calls import Held
from mcts.support.origins import is_our_package

_LARGEST_SIZE = 100  # a larger integer is hardly a board's size, and stays data


class Specialised(NamedTuple):
    """A field whose user's objects have their sizes and containers compiled into the code."""

    value: Any


def split(value: Any, specialises: bool = False) -> tuple[Layout, Any]:
    """The layout of a compiled object or one of its fields, and the data to call a kernel with."""
    if isinstance(value, Specialised):
        return split(value.value, True)
    if isinstance(value, Static):
        return Layout("static", value.value), None
    if isinstance(value, StaticInt):
        return Layout("static", int(value)), None
    if value is None or isinstance(value, str | enum.Enum):
        return Layout("static", value), None
    if isinstance(value, Held):
        return Layout("held"), value.value
    if isinstance(value, Buffer):
        return Layout("buffer", value.dtype), value.__array_interface__["data"][0]
    if isinstance(value, States):
        return Layout("states", value.in_columns, (value.layout,)), value.memory.ctypes.data
    if is_compiled(value):
        return _split_object(value, specialises)
    if isinstance(value, range):
        value = tuple(value)
    if number := too_big_in(value):
        raise InputError(
            f"a field of a compiled class cannot be compiled: {number:#x} does not fit a signed "
            "64-bit integer; see mcts.bits, or use two"
        )
    data = tuple(value) if isinstance(value, list) else value
    layout = layout_of(data)
    is_data = all(part.kind in ("scalar", "array", "tuple") for part in within(layout))
    if specialises and isinstance(value, int) and abs(value) <= _LARGEST_SIZE:
        return Layout(
            "static",
            value if isinstance(value, bool) else int(value),
            names=(type(value).__name__,),
        ), None
    if is_data and not (
        specialises and isinstance(value, list | tuple) and "array" not in repr(layout)
    ):
        return layout, converter(layout)(data)
    constant = fixed(value)
    return (Layout("static", constant) if constant is not None else unsupported("")), None


def _split_object(value: Any, specialises: bool) -> tuple[Layout, Any]:
    fields = (
        value._asdict()
        if hasattr(value, "_asdict")
        else attributes_of(value) | getattr(value, "__dict__", {})
    )
    fields = {k: v for k, v in fields.items() if k not in getattr(value, "python_only", ())}
    if not is_our_package(type(value)):
        inherited = [b for b in type(value).__mro__ if is_our_package(b)]
        ours = {name for base in inherited for name in getattr(base, "__annotations__", ())}
        tables = [k for k, v in fields.items() if isinstance(v, Buffer) and k not in ours]
        fields |= {name: Sized(fields[name], len(fields[name])) for name in tables}
    floats = _float_fields(type(value))
    # `c=1` and `c=1.0` must share their code.
    parts = [
        split(float(item) if name in floats and isinstance(item, int) else item, specialises)
        for name, item in fields.items()
    ]
    layout = Layout("struct", type(value), tuple(part for part, _ in parts), tuple(fields))
    return layout, tuple(data for part, data in parts if has_data(part))


def _float_fields(cls: type) -> frozenset[str]:
    if dataclasses.is_dataclass(cls):
        kinds = {field.name: field.type for field in dataclasses.fields(cls)}
    else:
        kinds = getattr(cls, "__annotations__", {})
    return frozenset(name for name, kind in kinds.items() if kind in (float, "float"))


@functools.cache
def converter(layout: Layout) -> Callable[[Any], Any]:
    """A function that puts a value into exactly this layout, since kernels trust their input."""
    if layout.kind == "scalar":
        return operator.index if layout == INT else layout.detail.type
    if layout.kind == "array":
        return functools.partial(_to_array, *layout.detail)
    if layout.kind == "tuple":
        return functools.partial(_to_tuple, tuple(map(converter, layout.parts)))
    return lambda value: value


def _to_tuple(converters: tuple[Callable[[Any], Any], ...], value: Any) -> tuple:
    if len(value) != len(converters):
        raise InputError(f"a compiled game's states must all have {len(converters)} parts: {value}")
    return tuple(map(operator.call, converters, value))


def _to_array(dtype: np.dtype, dimensions: int, value: Any) -> np.ndarray:
    array = np.ascontiguousarray(value, dtype)
    if array.ndim != dimensions:
        raise InputError(f"expected an array of {dimensions} dimensions, not {array.ndim}")
    return array
