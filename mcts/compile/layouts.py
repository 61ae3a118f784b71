"""Splits a Python value into its layout, which decides the code, and its data, which does not."""

import dataclasses
import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mcts.errors import InputError
from mcts.native.marks import Static, StaticInt, is_compiled
from mcts.native.memory import COLUMN, Buffer, Sized, zeros
from mcts.native.python_calls import Held
from mcts.support.origins import is_our_package


class Layout(NamedTuple):
    kind: str
    detail: Any = None  # a dtype, a class or a static value
    parts: tuple["Layout", ...] = ()
    names: tuple[str, ...] = ()


INT = Layout("scalar", np.dtype(np.int64))
BOOL = Layout("scalar", np.dtype(bool))
FLOAT = Layout("scalar", np.dtype(np.float64))
OBJECT = Layout("object")  # any Python object, reference-counted
UNSUPPORTED = Layout("unsupported")


class States:
    """Room for game states of one layout, which only compiled code reads and writes.

    With `in_columns`, word f of state i is at f * COLUMN + i, as vector registers want it.
    """

    def __init__(self, layout: Layout, count: int, in_columns: bool = False) -> None:
        self.layout = layout
        self.count = COLUMN if in_columns else count
        self.in_columns = in_columns
        self.memory = zeros(self.count * _words(layout), np.int64)


def _words(layout: Layout) -> int:
    """An upper bound on the size of numba's form of a value."""
    if layout.kind == "tuple":
        return sum(map(_words, layout.parts))
    if layout.kind == "array":
        return 5 + 2 * layout.detail[1]
    return 1 if layout.kind == "scalar" else 2


def contains(layout: Layout, *kinds: str) -> bool:
    return layout.kind in kinds or any(contains(part, *kinds) for part in layout.parts)


def is_words(layout: Layout) -> bool:
    """Whether this is a flat tuple of 64-bit integers."""
    return layout.kind == "tuple" and all(part == INT for part in layout.parts)


def layout_of(value: Any) -> Layout:
    """The layout of plain data: numbers, arrays, and tuples and lists of them."""
    if isinstance(value, bool | np.bool_):
        return BOOL
    if isinstance(value, np.uint64):
        return Layout("scalar", value.dtype)
    if isinstance(value, int | np.integer):
        return INT
    if isinstance(value, float | np.floating):
        return FLOAT
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return Layout("array", (value.dtype, value.ndim))
    if isinstance(value, tuple):
        cls = type(value) if hasattr(value, "_fields") else None
        return Layout("tuple", cls, tuple(map(layout_of, value)), getattr(cls, "_fields", ()))
    if isinstance(value, list) and len(items := set(map(layout_of, value))) == 1:
        return Layout("list", None, tuple(items))
    return UNSUPPORTED


def misfit(layout: Layout, value: Any) -> str | None:
    """Why a value would not be the same once it is put into a layout, if it would not."""
    if layout.kind == "tuple" and isinstance(value, tuple) and len(value) == len(layout.parts):
        return next(filter(None, map(misfit, layout.parts, value)), None)
    if layout.kind == "list" and isinstance(value, list):
        return next(filter(None, (misfit(layout.parts[0], item) for item in value)), None)
    own = layout_of(value)
    if own == INT and not -(2**63) <= value < 2**63:
        return f"{value:#x} does not fit a signed 64-bit integer; see mcts.bits, or use two"
    is_widened = (own, layout) in ((BOOL, INT), (BOOL, FLOAT), (INT, FLOAT))
    if own == layout or is_widened or contains(layout, "unsupported"):
        return None
    return (
        f"{value!r:.60} stands where the first state has another type or shape; "
        "give the first state the later types, such as 0.0 for 0"
    )


def split(value: Any) -> tuple[Layout, Any]:
    """The layout of a compiled object or one of its fields, and the data to call a kernel with."""
    if isinstance(value, Static):
        return Layout("static", value.value), None
    if isinstance(value, StaticInt):
        return Layout("static", int(value)), None
    if value is None or isinstance(value, str):
        return Layout("static", value), None
    if isinstance(value, Held):
        return Layout("held"), value.value
    if isinstance(value, Buffer):
        return Layout("buffer", value.dtype), value.__array_interface__["data"][0]
    if isinstance(value, States):
        return Layout("states", value.in_columns, (value.layout,)), value.memory.ctypes.data
    if is_compiled(value):
        return _split_object(value)
    if isinstance(value, list):
        value = tuple(value)
    layout = layout_of(value)
    if contains(layout, "unsupported", "list"):
        return UNSUPPORTED, None
    if reason := misfit(layout, value):
        raise InputError(f"a field of a compiled class cannot be compiled: {reason}")
    return layout, converter(layout)(value)


def _split_object(value: Any) -> tuple[Layout, Any]:
    fields = value._asdict() if hasattr(value, "_asdict") else vars(value)
    fields = {k: v for k, v in fields.items() if k not in getattr(value, "python_only", ())}
    if not is_our_package(type(value)):
        inherited = [b for b in type(value).__mro__ if is_our_package(b)]
        ours = {name for base in inherited for name in getattr(base, "__annotations__", ())}
        tables = [k for k, v in fields.items() if isinstance(v, Buffer) and k not in ours]
        fields |= {name: Sized(fields[name], len(fields[name])) for name in tables}
    floats = _float_fields(type(value))
    # `c=1` and `c=1.0` must share their code.
    parts = [
        split(float(item) if name in floats and isinstance(item, int) else item)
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


def has_data(layout: Layout) -> bool:
    return layout.kind not in ("static", "unsupported")


@functools.cache
def converter(layout: Layout) -> Callable[[Any], Any]:
    """A function that puts a value into exactly this layout, since kernels trust their input."""
    if layout.kind == "scalar":
        return operator.index if layout == INT else layout.detail.type
    if layout.kind == "array":
        return functools.partial(_to_array, *layout.detail)
    if layout.kind == "list":
        item = converter(layout.parts[0])
        return lambda value: list(map(item, value))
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
