"""Puts constants into a form that numba can freeze, and that stays right in another process."""

import copy
import enum
import hashlib
from typing import Any

import numpy as np

from mcts.compile.inference import (
    attributes_of,
    joined_parts,
    layout_of,
    settled,
    too_big_in,
)
from mcts.compile.layouts import INT, Layout, Like, contains

_EMBEDDED_BYTES = 10**6  # of a larger array, numba puts only the address into the code

# A private copy of each large array, by its contents. Compiled code points into it for good.
pinned: dict[str, np.ndarray] = {}


def as_constant(value: Any) -> Any:
    if isinstance(value, list | tuple) and not isinstance(value, Like):
        items = [as_constant(item) for item in value]
        return getattr(type(value), "_make", tuple)(items)
    if isinstance(value, np.ndarray):
        if is_large(value):
            return pin(value)
        return np.asarray(value) if value.flags.forc else np.ascontiguousarray(value)
    is_labelled = isinstance(value, int) and not isinstance(value, bool | enum.Enum)  # as CHANCE is
    return int(value) if is_labelled else value


class Fixed:
    """A user's container, record or text as a constant. Those with the same contents are equal."""

    def __init__(self, value: Any, layout: Layout) -> None:
        self.value, self.layout = copy.deepcopy(value), layout
        self.digest = hashlib.sha256(ascii(_contents(value)).encode()).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fixed) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"Fixed({self.digest})"

    def __bool__(self) -> bool:
        return bool(self.value)


def _contents(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return content_hash(value)
    if isinstance(value, set | frozenset):
        return sorted(map(ascii, map(_contents, value)))
    if isinstance(value, dict | list | tuple):
        items = value.items() if isinstance(value, dict) else value
        return type(value).__qualname__, list(map(_contents, items))
    if layout_of(value).kind == "record":
        return type(value).__qualname__, _contents(attributes_of(value))
    return repr(value)


def constant_layout(value: Any) -> Layout:
    """As `layout_of`, for what never changes: lists are items, and dicts and sets are tables."""
    if isinstance(value, dict | set | frozenset):
        columns = [value, value.values()] if isinstance(value, dict) else [value]
        return Layout("table", None, tuple(_common(column) for column in columns))
    if isinstance(value, list):
        return Layout("items", list, (_common(value),))
    if type(value) is tuple:
        return Layout("tuple", None, tuple(map(constant_layout, value)))
    if layout_of(value).kind == "record" or isinstance(value, tuple):
        layout, fields = layout_of(value), attributes_of(value)
        return layout._replace(parts=tuple(constant_layout(fields[n]) for n in layout.names))
    return layout_of(value)


def _common(values: Any) -> Layout:
    """An empty list among them says nothing of the others' items."""
    filled = [each for each in values if not isinstance(each, list | dict | set) or each]
    return (joined_parts(map(constant_layout, filled or values)) or (INT,))[0]


def fixed(value: Any) -> Fixed | None:
    """None if compiled code cannot hold it."""
    layout = constant_layout(value)
    if too_big_in(value) or contains(layout, "unsupported"):
        return None
    return Fixed(value, layout)


def as_users_constant(value: Any, has_text: bool) -> Any:
    """Strings are numba's, unless the game's states or moves hold text."""
    if isinstance(value, enum.Enum):
        return int(value) if isinstance(value, int) else fixed(value)
    if isinstance(value, str):
        return fixed(value) if has_text else value
    if (
        value is None
        or callable(value)
        or isinstance(value, int | float | np.ndarray | np.generic | Like | Fixed)
    ):
        return as_constant(value)
    found = fixed(value)
    if (
        found is not None
        and not has_text
        and contains(found.layout, "char")
        and isinstance(value, list | tuple)
    ):
        found = None
    if isinstance(value, tuple) and not (
        found is not None and settled(found.layout) != found.layout
    ):
        found = found if found is not None and found.layout.kind == "record" else None
    if found is not None or not isinstance(value, list | tuple):
        return value if found is None else found
    items = [as_users_constant(item, has_text) for item in value]
    return getattr(type(value), "_make", tuple)(items)


def is_large(array: np.ndarray) -> bool:
    return array.nbytes > _EMBEDDED_BYTES


def content_hash(array: np.ndarray) -> str:
    return hashlib.sha256(repr((array.dtype, array.shape)).encode() + array.tobytes()).hexdigest()


def pin(array: np.ndarray) -> np.ndarray:
    if (key := content_hash(array)) not in pinned:
        pinned[key] = np.array(array, order="C")
    return pinned[key]
