"""A value's layout: all about it that decides the code, and none of its data."""

from typing import Any, NamedTuple

import numpy as np

from mcts.native.memory import COLUMN, zeros


class Layout(NamedTuple):
    """Kinds of plain data: scalar, array, tuple, list, set, record, enum, char, none and optional.

    "items" are a tuple or a string of any length, or a constant list, and a "table" is a constant
    dict or set. A container that has only been seen empty has no parts.
    """

    kind: str
    detail: Any = None  # a dtype, a class, a static value, or why a value is unsupported
    parts: tuple["Layout", ...] = ()
    names: tuple[str, ...] = ()


INT = Layout("scalar", np.dtype(np.int64))
BOOL = Layout("scalar", np.dtype(bool))
FLOAT = Layout("scalar", np.dtype(np.float64))
NONE, CHAR = Layout("none"), Layout("char")
TEXT = Layout("items", str, (CHAR,))
OBJECT = Layout("object")  # any Python object, reference-counted


class Like(NamedTuple):
    """A layout as a constant of compiled code, which stands for its type there."""

    layout: Layout


class States:
    """Room for states that are numbers, tuples of them or Python objects, for compiled code alone.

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
    return 1 if layout.kind == "scalar" else 2


def within(layout: Layout) -> list[Layout]:
    """It, and all that it is made of."""
    return [layout, *(inner for part in layout.parts for inner in within(part))]


def contains(layout: Layout, *kinds: str) -> bool:
    return layout.kind in kinds or any(contains(part, *kinds) for part in layout.parts)


def is_numbers(layout: Layout) -> bool:
    """Whether this is a number, or tuples of them."""
    return all(part.kind in ("scalar", "tuple") for part in within(layout))


def is_words(layout: Layout) -> bool:
    """Whether this is a flat tuple of 64-bit integers."""
    return layout.kind == "tuple" and all(part == INT for part in layout.parts)


def has_data(layout: Layout) -> bool:
    return layout.kind not in ("static", "unsupported")
