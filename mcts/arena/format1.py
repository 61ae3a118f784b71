"""The digest of users' code that run folders of format 1 hold. Its bytes must never change."""

import contextlib
import dis
import hashlib
import inspect
import pkgutil
import sys
from collections.abc import Iterable
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from mcts.compile.bytecode import with_nested
from mcts.native.marks import Static, is_compiled
from mcts.support.origins import is_our_package, package_of, users_parts

_ENTRIES = """
    __len__ __getitem__ first_and_rest __init__ __post_init__ __call__ initial_state player
    legal_moves play reward probability players reward_range max_plies heuristic predicates key
    score score_bounds move_name search choose observe learn prepare needs final
"""
# What `mcts.NAME` could mean then. A function that uses `mcts` hashed each of these that it
# mentions anywhere, even as `self.seeds`.
_PUBLIC = """
    Agent Agree AlphaBeta BestMaximin BestMean CHANCE Comparison EpsilonGreedy Expert FakeTTTS Flat
    FlatUCB GRAVE Game Greedy Human InputError KLUCB LUCB MAST MCTS MatchResult MaximinTS
    MaximinTTTS MostVisits MoveResult Node OpenSpielAgent PAST PASTPairs PUCT RandomAgent
    RandomPlayout Rng SPRT SearchResult Solution T3C TTGTS TTTS Thompson TimeDivision
    TournamentResult UCB1Tuned UCT Uniform analyse bit_moves byte_moves check checked compare
    compiled grid highest list_names load_agent load_game match openspiel_bot play position_after
    profile replay report solve spec_of table tournament tune wide_moves arena agents errors game
    display compile lab specs search bits policies workers cli
"""
_MOVED = {
    "result": "search",
    "maths": "native",
    "move_sets": "native",
    "rng": "native",
} | dict.fromkeys(("origins", "snapshots", "seeds", "files"), "support")
_LIBRARIES = sys.stdlib_module_names | {"numpy", "numba", "scipy"}


def code_digest(thing: Any) -> str | None:
    parts = users_parts(thing)
    roots: list[Any] = [part if hasattr(part, "__code__") else type(part) for part in parts]
    attributes = [item for part in parts for item in getattr(part, "__dict__", {}).items()]
    roots += [item for item in attributes if not item[0].startswith("_")]
    ignored = (dict, set) if hasattr(thing, "legal_moves") else ()
    return _Walk(ignored).digest(roots) if roots else None


def _members(module: ModuleType, names: list[str]) -> dict[str, Any]:
    if module.__name__ != "mcts":
        return {name: getattr(module, name) for name in names if hasattr(module, name)}
    homes = {name: f"mcts.{name}" for name in _PUBLIC.split()}
    homes |= {name: f"mcts.{folder}.{name}" for name, folder in _MOVED.items()}
    return {name: pkgutil.resolve_name(homes[name]) for name in names if name in homes}


class _Walk:
    def __init__(self, ignored: tuple[type, ...]) -> None:
        self._ignored, self._hash, self._names = ignored, hashlib.sha256(), set(_ENTRIES.split())
        self._seen: dict[int, int] = {}
        self._classes: list[tuple[type, set[str]]] = []  # each with its members still to add

    def digest(self, roots: list[Any]) -> str:
        self._add(roots)
        while any(waiting & self._names for _, waiting in self._classes):
            for cls, waiting in list(self._classes):
                for name in sorted(waiting & self._names):
                    waiting.remove(name)
                    self._write(self._seen[id(cls)], name)
                    self._add([next(vars(b)[name] for b in cls.__mro__ if name in vars(b))])
        return self._hash.hexdigest()[:32]

    def _write(self, *items: Any) -> None:
        self._hash.update(repr(items).encode())

    def _add(self, values: Iterable[Any]) -> None:
        for value in values:
            self._add(self._inside(getattr(value, "py_func", value)))

    def _inside(self, value: Any) -> Iterable[Any]:
        """Write a value's own part, and give what it holds."""
        match value:
            case FunctionType() | type():
                return self._definition(value)
            case property():
                return [value.fget]
            case staticmethod() | classmethod():
                return [value.__func__]
            case Static():
                return [value.value]
            case _ if isinstance(value, self._ignored):
                self._write(type(value).__name__)
            case dict():
                return value.items()
            case np.ndarray():
                self._write(value.dtype, value.shape)
                return [value.tolist() if value.dtype == object else value.tobytes()]
            case tuple() | list():
                self._write(len(value), getattr(value, "_fields", ()))
                return value
            case set() | frozenset():
                self._write(sorted(map(repr, value)))
            case int() | float() | str() | bytes() | range() | np.generic() | np.dtype() | None:
                self._write(value)
            case _ if is_compiled(value):
                return type(value), *vars(value).values()
            case _:
                self._write(getattr(value, "__name__", type(value).__name__))
                if inspect.getattr_static(value, "_value_", None) is not None:
                    return [value.value]
        return ()

    def _definition(self, value: Any) -> Iterable[Any]:
        if id(value) in self._seen:
            self._write(self._seen[id(value)])
            return ()
        self._seen[id(value)] = len(self._seen)
        self._write(value.__qualname__)
        if package_of(value) in _LIBRARIES:
            self._write(value.__module__)
        elif is_our_package(value):
            pass
        elif isinstance(value, type):
            self._class(value)
        elif hasattr(value, "native_form"):
            return [value.native_form]
        else:
            self._function(value)
        return ()

    def _class(self, cls: type) -> None:
        self._write(getattr(cls, "_fields", ()))
        self._add(getattr(cls, "_field_defaults", {}).values())
        own = {name for b in cls.__mro__ if package_of(b) not in _LIBRARIES for name in vars(b)}
        fields = {*getattr(cls, "_fields", ()), *getattr(cls, "__dataclass_fields__", ())}
        self._classes.append((cls, own - fields))

    def _function(self, function: FunctionType) -> None:
        parts = list(with_nested(function.__code__))
        constants = [
            sorted(map(repr, each)) if isinstance(each, frozenset) else each
            for part in parts
            for each in part.co_consts
            if not isinstance(each, CodeType)
        ]
        names = [name for part in parts for name in part.co_names]
        names += [text for text in constants if isinstance(text, str) and text.isidentifier()]
        text = repr(([(part.co_code, part.co_varnames) for part in parts], constants, names))
        self._write(text, False, False)
        self._names.update(names)
        self._add([function.__defaults__])
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):
                self._add([cell.cell_contents])
        steps = [step for part in parts for step in dis.get_instructions(part)]
        for name in dict.fromkeys(step.argval for step in steps if step.opname == "LOAD_GLOBAL"):
            self._global(function.__globals__, name, list(dict.fromkeys(names)))

    def _global(self, space: dict[str, Any], name: str, names: list[str]) -> None:
        value = space.get(name)
        if isinstance(value, ModuleType) and package_of(value) not in _LIBRARIES:
            for inner in (members := _members(value, names)):
                self._write(inner)
                self._global(members, inner, [other for other in names if other != inner])
        elif name in space:
            self._add([value])
