"""Hashes all that a game or an agent is made of: its code, and every value that it can reach."""

import contextlib
import copyreg
import enum
import functools
import hashlib
import inspect
import logging
import os
import pickle
import random
import sys
from collections.abc import Collection, Iterable
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from mcts.compile.bytecode import globals_in, names_in, steps_of
from mcts.errors import InputError
from mcts.specs.loading import spec_of
from mcts.support.origins import (
    as_written,
    is_built_in,
    is_our_package,
    is_users,
    package_of,
    users_parts,
)

_ATOMS = (type(None), bool, int, float, complex, bytes, range, slice, np.generic, np.dtype)
# These differ from one process to the next, or say nothing about play.
_INCIDENTAL = (
    *(random.Random, np.random.Generator, np.random.RandomState),
    *(logging.Logger, type(os.environ)),
)
_ONLY_FOR_SHOW = ("render", "picture", "__repr__", "__str__", "__annotate__", "__annotate_func__")


class Contents:
    """`code` and `data` are digests. Names are as `changed_by` gives them.

    The `skipped` ones are left out. Those that are `apart` have digests of their own in `filled`,
    unless they are empty or mere counts.
    """

    def __init__(self, root: Any, skipped: Collection[str] = (), apart: Collection[str] = ()):
        self._skipped, self._apart = skipped, apart
        self.filled: dict[str, str] = {}
        # An installed game, agent or policy is followed into its package. A model's library is not.
        self._packages = {
            package_of(type(part))
            for part in users_parts(root)
            if not callable(part)
            or any(hasattr(part, method) for method in ("legal_moves", "search", "choose"))
        }
        self._seen: dict[int, tuple[Any, bytes]] = {}  # each value is held, so its id stays its own
        self.holds_a_set = False
        self.functions: list[CodeType] = []
        try:
            self.data = _hash([self._digest(as_written(root))]).hex()
        except RecursionError:
            raise InputError(f"{type(root).__name__} holds data that is nested too deep") from None
        self.code = _hash(
            sorted(ascii((f.co_qualname, steps_of(f))).encode() for f in self.functions)
        ).hex()

    def _digest(self, value: Any) -> bytes:
        if isinstance(value, str | PurePath):
            return ascii(str(value)).encode()
        if isinstance(value, _ATOMS):
            return (hex(value) if type(value) is int else str(value)).encode()
        if id(value) not in self._seen:
            self._seen[id(value)] = value, b"itself"
            parts = self._parts(value)
            self._seen[id(value)] = value, _hash([type(value).__name__.encode(), *parts])
        return self._seen[id(value)][1]

    def _each(self, values: Iterable[Any]) -> list[bytes]:
        return [self._digest(value) for value in values]

    def _named(self, values: dict[str, Any], prefix: str = "") -> list[bytes]:
        names = sorted(name for name in values if prefix + name not in self._skipped)
        for name in names:
            if prefix + name in self._apart and _is_filled(values[name]):
                both = self.filled.get(prefix + name, "").encode(), self._digest(values[name])
                self.filled[prefix + name] = _hash(both).hex()
        return [_hash(self._each((n, values[n]))) for n in names if prefix + n not in self._apart]

    def _parts(self, value: Any) -> list[bytes]:
        if type(value) in (list, tuple):
            return self._each(value)
        if isinstance(value, set | frozenset):
            self.holds_a_set = True
            return sorted(self._each(value))
        if type(value) is dict:
            return sorted(_hash(self._each(item)) for item in value.items())
        if isinstance(value, np.ndarray):
            items = self._each(value.flat) if value.dtype.hasobject else [value.tobytes()]
            return self._each((value.dtype, *value.shape)) + items
        if isinstance(value, type | FunctionType | ModuleType):
            return self._definition(value)
        return self._object(value)

    def _object(self, value: Any) -> list[bytes]:
        if isinstance(value, _INCIDENTAL):
            return []
        if isinstance(value, MethodType):
            return self._each((value.__func__, value.__self__))
        if isinstance(value, enum.Enum):
            return self._each((type(value), value.name, value.value))
        if is_built_in(value):  # only what the user chose, which a later version will not change
            read = value.contents() if hasattr(value, "contents") else None
            return self._each((spec_of(value), read, *users_parts(value)))
        if not self._is_followed(type(value)):
            for key in ("py_func", "__wrapped__", "fget", "func"):  # what a decorator holds
                if callable(getattr(value, key, None)):
                    return self._each(
                        getattr(value, each, None) for each in (key, "args", "keywords")
                    )
            if hasattr(type(value), "tolist"):  # a tensor, whose pickle holds an address
                return [pickle.dumps(value.tolist(), 4)]
        return self._pickled(value)

    def _pickled(self, value: Any) -> list[bytes]:
        """What would travel to a worker."""
        try:
            reduce = copyreg.dispatch_table.get(type(value))
            reduced: Any = reduce(value) if reduce else value.__reduce_ex__(4)
        except Exception:  # such as a lock, which cannot travel either
            return []
        if isinstance(reduced, str):
            return self._each([reduced])
        _, arguments, state, items, entries = (*reduced, None, None, None)[:5]
        parts = self._each((type(value), arguments, list(items or ()), dict(entries or ())))
        for each in state if type(state) is tuple else [state]:
            if type(each) is dict and all(isinstance(key, str) for key in each):
                parts += self._named(
                    {k: v for k, v in each.items() if not _is_cache(value, k)}, "."
                )
            elif each is not None:
                parts.append(self._digest(each))
        return parts

    def _is_followed(self, definition: Any) -> bool:
        """Whether this class, function or module is the user's."""
        if is_our_package(definition):
            return False
        package = package_of(definition)
        if file := getattr(sys.modules.get(package), "__file__", None):
            return is_users(file) or package in self._packages
        return package not in sys.stdlib_module_names

    def _definition(self, value: Any) -> list[bytes]:
        if isinstance(value, ModuleType):
            members = {k: v for k, v in vars(value).items() if not k.startswith("__")}
            return (
                self._named(members) if self._is_followed(value) else self._each([value.__name__])
            )
        name = self._digest(value.__qualname__)
        if not self._is_followed(value):
            return [name]
        if isinstance(value, type):
            members = {k: v for k, v in vars(value).items() if self._is_written_by_hand(k, v)}
            bases = [base for base in value.__bases__ if self._is_followed(base)]
            return [name, *self._each(bases), *self._named(members, ".")]
        if hasattr(value, "__wrapped__") and not is_users(value.__code__.co_filename):
            return [name, self._digest(value.__wrapped__)]  # a library's decorator
        return [name, *self._function(value)]

    def _function(self, function: FunctionType) -> list[bytes]:
        code, outer = function.__code__, self._globals(function)
        self.functions.append(code)
        for name, cell in zip(code.co_freevars, function.__closure__ or ()):
            with contextlib.suppress(ValueError):  # an empty cell
                outer[name] = cell.cell_contents
        positional = code.co_varnames[: code.co_argcount]
        defaults = dict(zip(positional[::-1], (function.__defaults__ or ())[::-1]))
        defaults |= function.__kwdefaults__ or {}
        return [
            *self._named(outer),
            *self._named(defaults, f"{code.co_name}:"),
            *self._named(vars(function), "."),
        ]

    def _globals(self, function: FunctionType) -> dict[str, Any]:
        """Those that it loads, and the members of the user's modules that it may mean."""
        code, space = function.__code__, function.__globals__
        found = {n: space[n] for n in space.keys() & globals_in(code) if not n.startswith("__")}
        reached, modules = list(found.items()), set()
        for path, item in reached:
            if isinstance(item, ModuleType) and item not in modules and self._is_followed(item):
                modules.add(item)
                for name in sorted(names_in(code) & vars(item).keys()):
                    if name not in self._skipped and f".{name}" not in self._skipped:
                        reached.append((f"{path}.{name}", vars(item)[name]))
        return {path: item for path, item in reached if not isinstance(item, ModuleType)}

    def _is_written_by_hand(self, name: str, member: Any) -> bool:
        """What Python adds to a class depends on its version."""
        if name in _ONLY_FOR_SHOW or name.startswith("_abc") or inspect.isdatadescriptor(member):
            return isinstance(member, property)
        if not isinstance(function := getattr(member, "__func__", member), FunctionType):
            return not (name.startswith("_") and name.endswith("_"))
        is_generated = name.startswith("__") and function.__code__.co_filename == "<string>"
        return self._is_followed(function) and (name == "__call__" or not is_generated)


def _hash(parts: Iterable[bytes]) -> bytes:
    return hashlib.blake2b(b"\0".join(parts), digest_size=16).digest()


def _is_filled(value: Any) -> bool:
    is_empty = isinstance(value, dict | list | set) and not value
    return not (is_empty or value is None or isinstance(value, int | float))


def _is_cache(owner: Any, name: str) -> bool:
    member = inspect.getattr_static(type(owner), name, None)
    return name == "_spec_settings" or isinstance(member, functools.cached_property)
