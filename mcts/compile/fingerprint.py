"""Hashes everything that compiled code depends on, so that a cache can never be stale.

The walk follows the code itself, not files: it finds helpers and constants in any module, and
works the same for classes from a notebook or from another process.
"""

import contextlib
import dis
import functools
import hashlib
import inspect
import sys
from collections.abc import Iterator, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from mcts.compile.layouts import Layout
from mcts.compile.marks import Static, is_compiled
from mcts.snapshots import has_changed, snapshot

_LIBRARIES = sys.stdlib_module_names | {"numpy", "numba", "scipy"}
_MISSING = object()

# A name that code was built from: where it is bound, and what it was bound to.
Binding = tuple[Any, str, Any]


def is_library(thing: Any) -> bool:
    """Whether numba supplies the compiled form of this function or module."""
    name = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
    return (name or "").partition(".")[0] in _LIBRARIES


def _is_ours(thing: Any) -> bool:
    return str(thing.__module__).partition(".")[0] in ("mcts", "games")


def is_current(bindings: list[Binding]) -> bool:
    """Whether every name is still bound as it was."""
    return all(space.get(name, _MISSING) is value for space, name, value in bindings)


class _Contents:
    """Stands in for a namespace, in which any name is True until a constant is edited in place."""

    def __init__(self, value: Any) -> None:
        self._value, self._then = value, snapshot(value)

    def get(self, name: str, default: Any) -> bool:
        return not has_changed(self._then, snapshot(self._value))


def member(cls: type, name: str, default: Any = None) -> Any:
    """A class's attribute as it was defined, without running descriptors."""
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), default)


class Fingerprint:
    """`digest` names the code that the roots reach.

    With `entries`, it names the user's code that those methods reach instead, and leaves out this
    package. Containers of the `ignored` types count only by their type.
    """

    def __init__(
        self, *roots: Any, entries: Sequence[str] = (), ignored: tuple[type, ...] = (dict,)
    ) -> None:
        self.bindings: list[Binding] = []  # those outside this package, which users may change
        self._hash = hashlib.sha256()
        self._is_for_compiling, self._ignored = not entries, ignored
        self._seen: dict[int, int] = {}
        self._names = dict.fromkeys(("__len__", "__getitem__", "first_and_rest", *entries))
        self._classes: list[tuple[type, set[str]]] = []
        for root in roots:
            self._add(root)
        while self._add_members_in_use():
            pass
        self.digest = self._hash.hexdigest()[:32]

    def _write(self, *items: Any) -> None:
        self._hash.update(repr(items).encode())

    def _add(self, value: Any) -> None:
        value = getattr(value, "py_func", value)  # a user's own @njit function
        if isinstance(value, Layout):
            self._write(value.kind, value.names, len(value.parts))
            self._add_all((value.detail, *value.parts))
        elif isinstance(value, FunctionType | type):
            self._add_definition(value)
        elif isinstance(value, property):
            self._add(value.fget)
        elif isinstance(value, staticmethod | classmethod):
            self._add(value.__func__)
        elif isinstance(value, Static):
            self._add(value.value)
        elif isinstance(value, self._ignored):
            self._write(type(value).__name__)
        elif isinstance(value, dict):
            self._add_all(value.items())
        elif isinstance(value, np.ndarray):
            self._write(value.dtype, value.shape)
            self._add(value.tolist() if value.dtype == object else value.tobytes())
        elif isinstance(value, tuple | list):
            self._write(len(value), getattr(value, "_fields", ()))
            self._add_all(value)
        elif isinstance(value, set | frozenset):
            self._write(sorted(map(repr, value)))
        elif isinstance(value, int | float | str | bytes | range | np.generic | np.dtype | None):
            self._write(value)
        elif is_compiled(value):
            self._add_all((type(value), *vars(value).values()))
        else:
            self._write(getattr(value, "__name__", type(value).__name__))
            if inspect.getattr_static(value, "_value_", None) is not None:  # an enum's member
                self._add(value.value)

    def _add_all(self, values: Any) -> None:
        for value in values:
            self._add(value)

    def _add_definition(self, value: Any) -> None:
        if id(value) in self._seen:
            self._write(self._seen[id(value)])
            return
        self._seen[id(value)] = len(self._seen)
        self._write(value.__qualname__)
        if is_library(value):
            self._write(value.__module__)
        elif _is_ours(value) and not self._is_for_compiling:
            return
        elif isinstance(value, type):
            self._write(getattr(value, "_fields", ()))
            self._add_all(getattr(value, "_field_defaults", {}).values())
            self._classes.append((value, set()))
        elif hasattr(value, "native_form"):
            self._add(value.native_form)
        elif not hasattr(value, "is_primitive"):
            self._add_function(value)

    def _add_function(self, function: FunctionType) -> None:
        text, global_names, names = _read(function.__code__)
        self._write(text, hasattr(function, "is_outlined"), hasattr(function, "is_vectorised"))
        self._names |= dict.fromkeys(names)
        self._add(function.__defaults__)
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # an empty cell
                self._add(cell.cell_contents)
        for name in global_names:
            self._add_binding(function.__globals__, name, names)

    def _watch(self, space: Any, name: str, value: Any) -> None:
        self.bindings.append((space, name, value))
        if isinstance(value, list | np.ndarray):
            self.bindings.append((_Contents(value), name, True))

    def _add_binding(self, space: Any, name: str, names: tuple[str, ...]) -> None:
        value = space.get(name, _MISSING)
        if str(space.get("__name__")).partition(".")[0] not in ("mcts", "games"):
            self._watch(space, name, value)
        if isinstance(value, ModuleType) and not is_library(value):
            for attribute in names:
                inner = getattr(value, attribute, _MISSING)
                if inner is not _MISSING:
                    self._write(attribute)
                    rest = tuple(other for other in names if other != attribute)
                    self._add_binding(vars(value), attribute, rest)
        elif value is not _MISSING:
            self._add(value)

    def _add_members_in_use(self) -> bool:
        found = False
        for cls, done in list(self._classes):
            for name in sorted((_member_names(cls) & self._names.keys()) - done):
                found = True
                done.add(name)
                owner = next(base for base in cls.__mro__ if name in vars(base))
                if owner.__module__.partition(".")[0] != "mcts":
                    self._watch(vars(owner), name, vars(owner)[name])
                self._write(self._seen[id(cls)], name)
                self._add(vars(owner)[name])
        return found


def _member_names(cls: type) -> set[str]:
    """What a class defines, without its fields' defaults."""
    fields = {*getattr(cls, "_fields", ()), *getattr(cls, "__dataclass_fields__", ())}
    own = {name for base in cls.__mro__ if not is_library(base) for name in vars(base)}
    return own - fields


@functools.cache
def _read(code: CodeType) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    """A function's code as text, the globals that it loads, and every name that it mentions."""
    parts = list(_with_nested(code))
    constants = [
        sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant
        for part in parts
        for constant in part.co_consts
        if not isinstance(constant, CodeType)
    ]
    global_names = {
        instruction.argval: None
        for part in parts
        for instruction in dis.get_instructions(part)
        if instruction.opname == "LOAD_GLOBAL"
    }
    names = [name for part in parts for name in part.co_names]
    names += [text for text in constants if isinstance(text, str) and text.isidentifier()]
    text = repr(([(part.co_code, part.co_varnames) for part in parts], constants, names))
    return text, tuple(global_names), tuple(dict.fromkeys(names))


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)
