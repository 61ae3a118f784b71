"""Hashes everything that compiled code depends on, so that a cache can never be stale.

The walk follows the code itself, not files: it finds helpers and constants in any module, and
works the same for classes from a notebook or from another process.
"""

import contextlib
import dataclasses
import enum
import functools
import hashlib
from collections.abc import Iterable, Iterator
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from mcts.compile import watching
from mcts.compile.bytecode import globals_in, mentioned_in, text_of
from mcts.compile.constants import Fixed, content_hash, fixed, is_large
from mcts.compile.inference import OPERATORS
from mcts.compile.layouts import Layout
from mcts.compile.watching import MISSING, Binding
from mcts.native.marks import Static, is_compiled
from mcts.support.origins import is_library, is_our_package, is_ours, package_of

_BY_REPR = (int, float, complex, str, bytes, range, np.generic, np.dtype, type(None), type(...))
_NEVER_COMPILED = (dict, set, frozenset)
MEMOISED: Any = type(functools.cache(len))
_OF_RECORDS = {*OPERATORS, "__init__", "__post_init__", "__copy__", "__deepcopy__"}
_BY_NAME = (BuiltinFunctionType, np.ufunc, type(np.sum))
_MARKS = ("is_outlined", "is_vectorised", "is_over_floats", "is_careful")


def member(cls: type, name: str, default: Any = None) -> Any:
    """A class's attribute as it was defined, without running descriptors."""
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), default)


class Fingerprint:
    """`digest` names the code that the roots reach.

    If they reach something that cannot be seen into, it does so only within this process.
    """

    def __init__(self, *roots: Any) -> None:
        self.bindings: list[Binding] = []  # those outside this package, which users may change
        self.functions: list[CodeType] = []  # the user's
        self.large_arrays: dict[str, np.ndarray] = {}
        self.opaque: list[Any] = []  # held, so that their ids stay theirs
        self._hash, self._is_in_users_code = hashlib.sha256(), False
        self._seen: dict[int, int] = {}
        self._names = dict.fromkeys(("__len__", "__getitem__", "__setitem__", "first_and_rest"))
        self._classes: list[tuple[type, set[str]]] = []
        self._add_all(roots)
        while self._add_members_in_use():
            pass
        self.reaches_users = bool(self.functions or self.opaque)
        self.digest = self._hash.hexdigest()[:32]

    def _write(self, *items: Any) -> None:
        self._hash.update(ascii(items).encode())

    def _watch(self, bindings: list[Binding]) -> None:
        self.bindings += bindings if self._is_in_users_code else []

    @contextlib.contextmanager
    def _inside(self, is_users: bool) -> Iterator[None]:
        outer, self._is_in_users_code = self._is_in_users_code, is_users
        yield
        self._is_in_users_code = outer

    def _add_all(self, values: Iterable[Any]) -> None:
        for value in values:
            self._add(value)

    def _add(self, value: Any) -> None:
        if isinstance(value, Layout):
            self._write(value.kind, value.names, len(value.parts))
            self._add_all((value.detail, *value.parts))
        elif isinstance(value, FunctionType | type):
            self._add_definition(value)
        elif isinstance(value, property):
            self._add(value.fget)
        elif isinstance(value, staticmethod | classmethod):
            self._add(value.__func__)
        elif isinstance(value, Fixed):
            self._write(value.digest)
            self._add(value.layout)
        elif isinstance(value, functools.cached_property):
            self._add(value.func)
        elif isinstance(value, MEMOISED):
            self._add(value.__wrapped__)
        elif isinstance(value, Static):
            self._add(value.value)
        elif isinstance(value, enum.Enum):
            self._add_all((type(value), value.name))
        elif isinstance(value, np.ndarray | tuple | list | slice):
            self._add_container(value)
        elif isinstance(value, _BY_REPR):
            self._write(
                type(value).__name__, value.tobytes() if isinstance(value, np.generic) else value
            )
        elif is_compiled(value):
            self._add_all((type(value), *vars(value).values()))
        elif isinstance(value, _BY_NAME) or (isinstance(value, ModuleType) and is_library(value)):
            self._write(getattr(value, "__module__", None), value.__name__)
        elif self._is_in_users_code and (constant := fixed(value)) is not None:
            self._watch(watching.contents(value))
            self._add(constant)
        elif isinstance(value, _NEVER_COMPILED) or not self._is_in_users_code:
            self._write(type(value).__name__)
        else:
            self._add_opaque(value)

    def _add_opaque(self, value: Any) -> None:
        self.opaque.append(value)
        self._write(id(value))

    def _add_container(self, value: Any) -> None:
        if isinstance(value, list | np.ndarray):
            self._watch(watching.contents(value) if self._is_in_users_code else [])
        if isinstance(value, slice):
            self._add(("slice", value.start, value.stop, value.step))
        elif not isinstance(value, np.ndarray):
            self._write(len(value), getattr(value, "_fields", ()))
            self._add_all(value)
        elif not value.dtype.hasobject:
            self._write(key := content_hash(value), value.flags.f_contiguous)
            self.large_arrays |= {key: value} if is_large(value) else {}

    def _add_definition(self, value: Any) -> None:
        if id(value) in self._seen:
            self._write(self._seen[id(value)])
            return
        self._seen[id(value)] = len(self._seen)
        self._write(value.__qualname__)
        if package_of(type(value)) == "numba":  # a jitclass
            self._add_opaque(value)
        elif is_library(value):
            self._write(value.__module__)
        elif isinstance(value, type):
            self._add_class(value)
        elif not hasattr(value, "is_primitive"):
            self._add(getattr(value, "careful_form", None))
            if hasattr(value, "native_form"):
                self._add(value.native_form)
            else:
                with self._inside(not is_ours(value.__code__.co_filename)):
                    self._add_function(value)

    def _add_class(self, cls: Any) -> None:
        self._write(getattr(cls, "_fields", ()), list(getattr(cls, "__dataclass_fields__", ())))
        self._add_all(getattr(cls, "_field_defaults", {}).values())
        if dataclasses.is_dataclass(cls) and not is_compiled(cls):
            self._write(repr(vars(cls).get("__dataclass_params__")))
            with self._inside(not is_our_package(cls)):
                for each in dataclasses.fields(cls):
                    given = each.default, each.default_factory
                    self._write(each.init, each.compare, each.kw_only is True)
                    self._add([None if v is dataclasses.MISSING else [v] for v in given])
        self._add([(each.name, each.value) for each in cls] if issubclass(cls, enum.Enum) else None)
        self._classes.append((cls, set()))
        for base in cls.__mro__:
            if not (is_library(base) or is_our_package(base)):
                self.bindings += watching.members(base)

    def _add_function(self, function: FunctionType) -> None:
        code, names = function.__code__, mentioned_in(function.__code__)
        self.functions += [code] if self._is_in_users_code else []
        self._write(text_of(code), [hasattr(function, mark) for mark in _MARKS])
        self._names |= dict.fromkeys(names)
        self._watch(watching.attributes(function, "__code__", "__defaults__", "__kwdefaults__"))
        self._watch(watching.contents(function.__kwdefaults__) if function.__kwdefaults__ else [])
        self._add_all((function.__defaults__, *(function.__kwdefaults__ or {}).items()))
        for cell in function.__closure__ or ():
            self._watch(watching.attributes(cell, "cell_contents"))
            with contextlib.suppress(ValueError):  # an empty cell
                self._add_value(cell.cell_contents, names)
        for name in globals_in(code):
            self._add_binding(function.__globals__, name, names)

    def _add_binding(self, space: Any, name: str, names: tuple[str, ...]) -> None:
        value = space.get(name, MISSING)
        self._watch([(space, name, value)])
        if value is not MISSING:
            self._add_value(value, names)

    def _add_value(self, value: Any, names: tuple[str, ...]) -> None:
        """Of a module, the members that the code may mean."""
        if not isinstance(value, ModuleType) or is_library(value):
            self._add(value)
            return
        with self._inside(self._is_in_users_code and not is_our_package(value)):
            for name in names:
                if hasattr(value, name):
                    self._write(name)
                    self._add_binding(vars(value), name, tuple(n for n in names if n != name))

    def _wanted(self, cls: type) -> set[str]:
        """Compiled code makes objects of a class that is not marked, and may use its operators."""
        implied = set() if is_compiled(cls) or is_our_package(cls) else _OF_RECORDS
        return self._names.keys() | implied

    def _add_members_in_use(self) -> bool:
        found = False
        for cls, done in list(self._classes):
            for name in sorted(_member_names(cls) & self._wanted(cls) - done):
                found = True
                done.add(name)
                owner = next(base for base in cls.__mro__ if name in vars(base))
                if not is_our_package(owner) or package_of(owner) == "games":
                    self.bindings.append((vars(owner), name, vars(owner)[name]))
                self._write(self._seen[id(cls)], name)
                with self._inside(not is_our_package(owner)):
                    self._add(vars(owner)[name])
        return found


def _member_names(cls: type) -> set[str]:
    """What a class defines, without its fields' defaults and the slots that hold them."""
    fields = {*getattr(cls, "_fields", ()), *getattr(cls, "__dataclass_fields__", ())}
    own = {name for base in cls.__mro__ if not is_library(base) for name in vars(base)}
    if issubclass(cls, enum.Enum):
        return {
            name
            for name in own
            if isinstance(member(cls, name), FunctionType | property) and name[0] != "_"
        }
    return {
        name
        for name in own - fields - {"__dict__", "_replace"}
        if not is_generated(member(cls, name))
    }


def is_generated(method: Any) -> bool:
    """Whether `dataclass` wrote it."""
    return (
        getattr(getattr(method, "__code__", None), "co_filename", "") == "<string>"
        and hasattr(method, "__qualname__")
        and method.__name__.startswith("__")
    )
