"""Finds the layout of plain data, and the one layout that several values share."""

import dataclasses
import enum
import functools
import types
import typing
from collections.abc import Iterable, Iterator
from keyword import iskeyword
from typing import Any

import numpy as np

from mcts.compile.layouts import BOOL, CHAR, FLOAT, INT, NONE, TEXT, Layout, contains
from mcts.support.origins import is_library

_SIMPLE = {int: INT, bool: BOOL, float: FLOAT, type(None): NONE}
_LONGEST_TUPLE = 8  # a longer one whose parts are alike is kept as items, of any length
_ADVICE = {
    dict: "a dict whose keys are not fixed names; keep a list or an array, by cell or by player",
    frozenset: "a frozenset; use a set, or a sorted tuple",
    bytes: "bytes; use a list of numbers",
    bytearray: "a bytearray; use a list of numbers",
}
OPERATORS = tuple(
    f"__{name}__"
    for name in "add sub mul neg eq lt le gt ge getitem setitem len contains iter bool".split()  # noqa: SIM905
)


def unsupported(reason: str) -> Layout:
    return Layout("unsupported", reason)


def has_own_operators(cls: type) -> bool:
    own = [base for base in cls.__mro__ if not is_library(base)]
    return any(name in vars(base) for base in own for name in OPERATORS)


@functools.cache
def dict_class(keys: tuple[str, ...]) -> type:
    """What stands for a dict with just these names as keys, which compiles as a record."""
    cls = dataclasses.make_dataclass("dict", keys, namespace={"is_dict": True})
    cls.__module__ = __name__
    return cls


def are_names(keys: Iterable[Any]) -> bool:
    return all(isinstance(key, str) and key.isidentifier() and not iskeyword(key) for key in keys)


def attributes_of(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    if hasattr(value, "_fields"):
        return value._asdict()
    slots = [name for cls in type(value).__mro__ for name in vars(cls).get("__slots__", ())]
    found = {
        name: getattr(value, name) for name in slots if name[:2] != "__" and hasattr(value, name)
    }
    cached = functools.cached_property
    own = getattr(value, "__dict__", {}).items()
    return found | {k: v for k, v in own if not isinstance(getattr(type(value), k, None), cached)}


def layout_of(value: Any, outer: tuple[type, ...] = ()) -> Layout:
    """`outer` are the classes of the records that hold this value."""
    cls = type(value)
    if cls in _SIMPLE:
        return _SIMPLE[cls]
    if isinstance(value, enum.Enum):
        return Layout("enum", cls)
    if isinstance(value, np.bool_ | np.uint64):
        return Layout("scalar", value.dtype)
    if isinstance(value, int | float | np.integer | np.floating):
        return FLOAT if isinstance(value, float | np.floating) else INT
    if isinstance(value, str):
        return CHAR if len(value) == 1 else TEXT
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in "biuf":
            return unsupported(f"an array of {value.dtype}; use numbers")
        return Layout("array", (value.dtype, value.ndim))
    if cls is tuple:
        return Layout("tuple", None, tuple(layout_of(item, outer) for item in value))
    if cls in (list, set):
        items = [INT] if set(map(type, value)) == {int} else [layout_of(v, outer) for v in value]
        return Layout(cls.__name__, None, joined_parts(items))
    return _of_object(value, outer)


def _of_object(value: Any, outer: tuple[type, ...]) -> Layout:
    has_names = type(value) is dict and value and are_names(value)
    cls = dict_class(tuple(sorted(value))) if has_names else type(value)
    advice = next((text for base, text in _ADVICE.items() if issubclass(cls, base)), None)
    if advice or is_library(cls) or isinstance(value, list | set | type):
        return unsupported(advice or f"a {cls.__name__}; use numbers, lists, tuples or dataclasses")
    if cls in outer:
        return unsupported(f"another {cls.__name__}; keep only what the rules need of it")
    fields = attributes_of(value)
    parts = tuple(layout_of(item, (*outer, cls)) for item in fields.values())
    if isinstance(value, tuple) and not has_own_operators(cls):
        return Layout("tuple", cls, parts, tuple(fields))
    # Arithmetic on a small NumPy integer must stay checked when it is read back.
    parts = tuple(
        Layout("scalar", item.dtype) if isinstance(item, np.integer) else part
        for item, part in zip(fields.values(), parts)
    )
    names = tuple(fields) if isinstance(value, tuple) else tuple(sorted(fields))
    return Layout("record", cls, tuple(dict(zip(fields, parts))[name] for name in names), names)


def joined_parts(layouts: Iterable[Layout]) -> tuple[Layout, ...]:
    distinct = dict.fromkeys(layouts)
    return (functools.reduce(join, distinct),) if distinct else ()


def join(one: Layout, other: Layout) -> Layout:
    """A layout that holds the values of both."""
    if one == other:
        return one
    for first, second in ((one, other), (other, one)):
        if (found := _join_in_order(first, second)) is not None:
            return found
    both = " and ".join(sorted(map(describe, (one, other))))
    return unsupported(f"both {both}; keep to one type, with None for what is missing")


def _join_in_order(first: Layout, second: Layout) -> Layout | None:
    match first.kind, second.kind:
        case "unsupported", _:
            return first
        case _, "unsupported":
            return second
        case "none", "optional":
            return second
        case "none", _:
            return Layout("optional", None, (second,))
        case "optional", kind if kind != "none":
            inner = second.parts[0] if kind == "optional" else second
            return Layout("optional", None, (join(first.parts[0], inner),))
        case "scalar", "scalar":
            dtypes = [each.detail for each in (first, second) if each not in (BOOL, INT)]
            if FLOAT in (first, second):
                return FLOAT
            return Layout("scalar", dtypes[0]) if len(dtypes) == 1 else INT
        case "enum", "scalar" if issubclass(first.detail, int):
            return join(INT, second)
        case "char", "items" if second == TEXT:
            return TEXT
        case "array", "array" if first.detail[1] == second.detail[1]:
            return unsupported(
                f"arrays of both {first.detail[0]} and {second.detail[0]}; give one dtype"
            )
        case ("tuple", "tuple") | ("record", "record") if first[:2] == second[:2]:
            if first.names == second.names and len(first.parts) == len(second.parts):
                return first._replace(parts=tuple(map(join, first.parts, second.parts)))
            if first.detail:
                name, odd = first.detail.__name__, sorted({*first.names} ^ {*second.names})
                return unsupported(f"{name}s with and without `{odd[0]}`; set it in __init__")
            return Layout("items", tuple, joined_parts(first.parts + second.parts))
        case "table", "table" if len(first.parts) == len(second.parts):
            return first._replace(parts=tuple(map(join, first.parts, second.parts)))
        case ("list", "list") | ("set", "set") | ("items", "items") if first[:2] == second[:2]:
            return first._replace(parts=joined_parts(first.parts + second.parts))
        case ("list" | "items", "tuple") if second.detail is None and first != TEXT:
            return first._replace(parts=joined_parts(first.parts + second.parts))
        case "list", "items" if second != TEXT:
            return first._replace(parts=joined_parts(first.parts + second.parts))
    return None


def describe(layout: Layout) -> str:
    if layout.kind == "scalar":
        return {"b": "a bool", "f": "a float"}.get(layout.detail.kind, "an integer")
    if layout.kind == "array":
        return f"a {layout.detail[1]}-D array of {layout.detail[0]}"
    cls = str if layout == CHAR else layout.detail
    return f"a {cls.__name__ if isinstance(cls, type) else layout.kind}"


def is_vague(layout: Layout) -> bool:
    """Whether it has a part of which only None, or only empty containers, have been seen."""
    is_empty = layout.kind in ("list", "set", "items", "tuple") and not layout.parts
    return layout == NONE or is_empty or any(map(is_vague, layout.parts))


def settled(layout: Layout, longest_tuple: int = _LONGEST_TUPLE) -> Layout:
    """The layout that compiled code uses. Where nothing was seen, annotations say, or integers."""
    parts = layout.parts
    if layout.kind in ("tuple", "record") and layout.detail:
        parts = tuple(map(functools.partial(_annotated, layout.detail), layout.names, parts))
    elif layout.kind == "tuple":
        (common,) = joined_parts(parts) or (INT,)
        scalars = sum(part.kind == "scalar" for part in parts)
        if not contains(common, "unsupported"):
            if not parts or len(parts) > longest_tuple:
                if scalars < len(parts) or len(set(parts)) < 2:
                    return Layout("items", tuple, (settled(common),))
            elif scalars == 0 or 4 < len(parts) > scalars:  # so that it can be indexed freely
                parts = (common,) * len(parts)
    elif layout == NONE:
        return Layout("optional", None, (INT,))
    elif layout.kind in ("list", "set", "items") and not parts:
        parts = (INT,)
    return layout._replace(parts=tuple(map(settled, parts)))


def _annotated(cls: type, name: str, seen: Layout) -> Layout:
    try:
        hint = typing.get_type_hints(cls).get(name)
    except (NameError, TypeError):
        return seen
    if is_vague(seen) and not contains(both := join(seen, _of_hint(hint)), "unsupported"):
        return both
    return join(seen, NONE) if type(None) in typing.get_args(hint) and _is_union(hint) else seen


def _is_union(hint: Any) -> bool:
    return typing.get_origin(hint) in (typing.Union, types.UnionType)


def _of_hint(hint: Any) -> Layout:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if _is_union(hint):
        return functools.reduce(join, map(_of_hint, parts))
    if origin in (list, set) and parts:
        return Layout(origin.__name__, None, (_of_hint(parts[0]),))
    if origin is tuple and parts[-1:] == (...,):
        return Layout("items", tuple, (_of_hint(parts[0]),))
    if origin is tuple:
        return Layout("tuple", None, tuple(map(_of_hint, parts)))
    if isinstance(hint, enum.EnumType):
        return Layout("enum", hint)
    return (_SIMPLE | {str: TEXT}).get(hint) or unsupported("unknown")


def faults_in(layout: Layout, place: str) -> Iterator[str]:
    """Each part that cannot be compiled, by its name."""
    if layout.kind == "unsupported":
        yield f"{place} holds {layout.detail}"
    for index, part in enumerate(layout.parts):
        step = (
            f"[{index}]" if layout.kind == "tuple" else "" if layout.kind == "optional" else "[...]"
        )
        yield from faults_in(part, place + (f".{layout.names[index]}" if layout.names else step))


def too_big_in(value: Any) -> int | None:
    """An integer in it that does not fit a signed word."""
    if isinstance(value, int):
        return None if -(2**63) <= value < 2**63 else value
    if isinstance(value, dict):
        value = list(value.items())
    items = value if isinstance(value, tuple | list | set | frozenset) else ()
    return next(filter(None, map(too_big_in, items)), None)
