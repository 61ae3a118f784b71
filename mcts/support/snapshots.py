"""Records what a user's object holds, to see later whether it has changed."""

import collections
import enum
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

_DEEPEST = 10  # a state may link back through its whole history
_ATOMS = (str, bytes, range, numbers.Number, np.generic, enum.Enum, type, type(None))


class _Attributes(dict):
    """An object's attributes. One that was missing or None may be filled in later, as a cache."""


def snapshot(value: Any) -> Any:
    return _snapshot(value, _DEEPEST, set())


def _snapshot(value: Any, depth: int, seen: set[int]) -> Any:
    if isinstance(value, _ATOMS):
        return value if value == value else "NaN"
    if depth == 0 or id(value) in seen:
        return ...

    def inner(item: Any) -> Any:
        return _snapshot(item, depth - 1, seen)

    if isinstance(value, np.ndarray):
        return [inner(item) for item in value.flat] if value.dtype == object else value.tobytes()
    if isinstance(value, list | tuple | collections.deque | bytearray):
        return [inner(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(repr(inner(item)) for item in value)
    if isinstance(value, Mapping):
        return [[inner(key), inner(item)] for key, item in value.items()]
    seen.add(id(value))
    slots = [name for cls in type(value).__mro__ for name in vars(cls).get("__slots__", ())]
    names = [
        *getattr(value, "__dict__", ()),
        *(name for name in slots if not name.startswith("__")),
    ]
    return _Attributes({name: inner(getattr(value, name, None)) for name in names})


def has_changed(before: Any, after: Any) -> bool:
    """Whether the second of two snapshots differs from the first."""
    if isinstance(before, _Attributes) and isinstance(after, _Attributes):
        return any(
            old is not None and has_changed(old, after.get(name)) for name, old in before.items()
        )
    if isinstance(before, list) and isinstance(after, list):
        return len(before) != len(after) or any(map(has_changed, before, after))
    return before is not ... and after is not ... and bool(before != after)
