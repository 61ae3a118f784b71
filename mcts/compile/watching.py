"""Notices, within a process, that something which compiled code was built from has changed."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mcts.support.snapshots import has_changed, snapshot

MISSING = object()

# A namespace, a name in it, and what that was bound to.
Binding = tuple[Any, str, Any]


def is_current(bindings: list[Binding]) -> bool:
    """Whether every name is still bound as it was."""
    return all(space.get(name, MISSING) is value for space, name, value in bindings)


class _Attributes:
    def __init__(self, owner: Any) -> None:
        self._owner = owner

    def get(self, name: str, default: Any) -> Any:
        try:
            return getattr(self._owner, name, default)
        except ValueError:  # an empty cell
            return default


def attributes(owner: Any, *names: str) -> list[Binding]:
    space = _Attributes(owner)
    return [(space, name, space.get(name, MISSING)) for name in names]


class _Contents:
    def __init__(self, value: Any) -> None:
        self._value, self._then = value, snapshot(value)

    def get(self, name: str, default: Any) -> bool:
        return not has_changed(self._then, snapshot(self._value))


def contents(value: Any) -> list[Binding]:
    """Current until a list, a dict or an array is edited in place."""
    return [(_Contents(value), "", True)]


class _Size:
    def __init__(self, space: Any) -> None:
        self._space, self._then = space, len(space)

    def get(self, name: str, default: Any) -> bool:
        return len(self._space) == self._then


def members(cls: type) -> list[Binding]:
    """Current until the class gains or loses a member."""
    return [(_Size(vars(cls)), "", True)]


def fields(thing: Any, names: Iterable[str]) -> list[Binding]:
    """Current until one of these fields is replaced, or edited where a kernel has a copy of it."""
    found = attributes(thing, *names)
    for _, _, value in list(found):
        found += contents(value) if _is_copied_and_mutable(value) else []
    return found


def _is_copied_and_mutable(value: Any) -> bool:
    if isinstance(value, tuple):
        return any(map(_is_copied_and_mutable, value))
    if isinstance(value, np.ndarray):
        return not value.flags.c_contiguous
    return isinstance(value, list | dict | set)
