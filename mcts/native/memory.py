"""Memory that Python owns and compiled code reaches through a bare pointer."""

import ctypes
import functools
import math
from typing import Any, NamedTuple

import numpy as np

from mcts.native.marks import compiled, primitive

LANES = 64  # the most games or playouts that advance in step
COLUMN = 2 * LANES  # states that are stored by columns: each lane's, before and after a move


class Buffer(np.ndarray):
    """A one-dimensional array that compiled code indexes with no checks and no reference counts.

    There, `buffer[i]` reads or writes one item, and `buffer[i].field` one field of a record.
    """


def table(values: Any, dtype: Any = None) -> Any:
    """A flat Buffer holding `values`: the fastest way for compiled rules to look things up."""
    return np.ascontiguousarray(values, dtype).reshape(-1).view(Buffer)


def zeros(count: int, dtype: Any) -> Any:
    """A Buffer with cache lines to itself. Pages that are never touched cost no memory."""
    size = count * np.dtype(dtype).itemsize
    raw = np.zeros(size + 128, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).view(Buffer)


def record(fields: dict[str, Any]) -> np.dtype:
    """The dtype of records whose fields are attributes, in Python as in compiled code."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


@functools.cache
def _row_class(dtype: np.dtype) -> Any:
    fields = [(name, np.ctypeslib.as_ctypes_type(dtype[name])) for name in dtype.names or ()]
    return type("Fields", (ctypes.Structure,), {"_fields_": fields, "__slots__": ()})


def live_rows(buffer: Any) -> Any:
    """A Buffer of records, whose fields Python reaches thirty times sooner than through NumPy."""
    return (_row_class(buffer.dtype) * len(buffer)).from_buffer(np.asarray(buffer).view(np.uint8))


@primitive
def offset(buffer: Any, start: int) -> Any:
    """The part of a Buffer from `start` on."""
    return buffer[start:]


@primitive
def as_array(buffer: Any, shape: tuple[int, ...]) -> Any:
    """The start of a Buffer as an ordinary array, whose indexes users' code has checked."""
    return np.asarray(buffer)[: math.prod(shape)].reshape(shape)


@compiled
class Sized(NamedTuple):
    """A table in a field of the user's. Reading the field gives `array`."""

    items: Any
    size: int

    @property
    def array(self) -> Any:
        return as_array(self.items, (self.size,))


@primitive
def as_floats(buffer: Any) -> Any:
    """The same memory as float64 items."""
    return buffer.view(np.float64)


@primitive
def clear(buffer: Any, index: int) -> None:
    """Fill one item with zero bytes."""
    buffer[index : index + 1].view(np.uint8)[:] = 0


@primitive
def present(value: Any) -> Any:
    """A value that may be None by its type, but must not be."""
    return value


@primitive
def in_users_code() -> bool:
    """False only where compiled code is reached from our own."""
    return True


@primitive
def vector_words() -> int:
    """How many words the processor's vector registers hold."""
    return 1


def _native_only(name: str) -> NotImplementedError:
    return NotImplementedError(f"{name} exists only in compiled code")


@primitive
def prefetch(buffer: Any, index: int) -> None:
    """Start loading an item that will be needed soon."""


@primitive
def atomic_add(row: Any, field: str, amount: Any) -> Any:
    """Add to a record's field so that no other thread's update is lost; returns the old value."""
    raise _native_only("atomic_add")


@primitive
def atomic_swap(row: Any, field: str, expected: int, value: int) -> bool:
    """Set an integer field if it holds `expected`, and say whether it did."""
    if is_expected := getattr(row, field) == expected:
        setattr(row, field, value)
    return is_expected


@primitive
def atomic_read(row: Any, field: str) -> int:
    """Read an integer field, and see all that was written before its `atomic_write`."""
    return int(getattr(row, field))


@primitive
def atomic_write(row: Any, field: str, value: int) -> None:
    setattr(row, field, value)


@primitive
def yield_thread() -> None:
    """Let another thread have this core while waiting for it."""
