"""`==`, `in` and look-ups as Python does them, for the types where numba's would differ."""

import dataclasses
from types import FunctionType
from typing import Any

from numba import TypingError, types

from mcts.compile.data_types import (
    CHARACTER,
    Items,
    Member,
    Record,
    Table,
    class_of,
    is_text,
    item_of,
)
from mcts.compile.explain import because
from mcts.compile.fingerprint import is_generated, member
from mcts.compile.functions import by_types, written
from mcts.compile.ordinary.constant_values import is_hashed
from mcts.compile.ordinary.primitives import item_at, stretch, to_word
from mcts.native.bits import digest
from mcts.native.memory import present

_NUMBER = types.Number | types.Boolean


def users_method(kind: Any, name: str) -> Any:
    """One that the user wrote for the class behind this type, or None."""
    found = member(cls, name) if (cls := class_of(kind)) else None
    is_own = isinstance(found, FunctionType) and not is_generated(found)
    return found if is_own and found.__module__ not in ("enum", "collections") else None


def is_special(kind: Any) -> bool:
    """Whether numba cannot compare it, or would raise at a None."""
    if isinstance(kind, types.BaseTuple):
        return any(map(is_special, kind))
    if isinstance(kind, types.List):
        return is_special(kind.dtype)
    return kind in (types.none, CHARACTER) or isinstance(
        kind, types.Optional | Items | Record | Member
    )


def _flavour(kind: Any) -> type | None:
    if isinstance(kind, types.BaseTuple | types.List):
        return list if isinstance(kind, types.List) else tuple
    return kind.flavour if type(kind) is Items else None


def fields_of(record: Record, name: str) -> str:
    """The text of a tuple of the fields that take part in comparisons."""
    names = list(record.fields)
    if dataclasses.is_dataclass(record.cls):
        names = [each.name for each in dataclasses.fields(record.cls) if each.compare]
    return "(" + "".join(f"{name}.{field}, " for field in names) + ")"


def _never(a: Any, b: Any) -> bool:
    return False


def _swapped(a: Any, b: Any) -> bool:
    return equal(b, a)


def _optional(a: Any, b: Any) -> bool:
    return b is None if a is None else equal(present(a), b)


def _none(a: Any, b: Any) -> bool:
    return b is None


def _words(a: Any, b: Any) -> bool:
    return to_word(types.int64, a) == to_word(types.int64, b)


def _text_and_character(a: Any, b: Any) -> bool:
    return len(a) == 1 and _words(item_at(a, 0), b)


def _item_by_item(a: Any, b: Any) -> bool:
    if len(a) != len(b):
        return False
    for index in range(len(a)):  # noqa: SIM110
        if not equal(item_at(a, index), item_at(b, index)):
            return False
    return True


@by_types
def equal(a: Any, b: Any) -> Any:
    if not (is_special(a) or is_special(b)):
        is_mixed = isinstance(a, _NUMBER) != isinstance(b, _NUMBER) and (_flavour(a) or _flavour(b))
        return _never if is_mixed else written("a, b", "return a == b")
    if a == types.none:
        return _none
    if isinstance(a, types.Optional):
        return _optional
    if b == types.none or isinstance(b, types.Optional):
        return _swapped
    if isinstance(a, Record) or isinstance(b, Record):
        return _of_records(a, b) if isinstance(a, Record) else _swapped
    if CHARACTER in (a, b) or isinstance(a, Member) or isinstance(b, Member):
        if is_text(a) or is_text(b):
            return _text_and_character if b == CHARACTER else _swapped if a == CHARACTER else _never
        return _words if a == b else _never
    if isinstance(a, Table | types.Set | types.Array) or isinstance(
        b, Table | types.Set | types.Array
    ):
        raise TypingError(because(f"a {a} cannot be compared with a {b}; make them one type"))
    if _flavour(a) != _flavour(b):
        return _never
    if isinstance(a, types.BaseTuple):
        size = f"len(b) == {len(a)}"
        if isinstance(b, types.BaseTuple) and len(a) != len(b):
            return _never
        parts = [f"equal(a[{index}], b[{index}])" for index in range(len(a))]
        return written("a, b", f"return {' and '.join([size, *parts])}", equal=equal)
    return _swapped if isinstance(b, types.BaseTuple) else _item_by_item


def _of_records(a: Record, b: Any) -> Any:
    if method := users_method(a, "__eq__"):
        return method
    if issubclass(a.cls, tuple):
        return written("a, b", f"return equal({fields_of(a, 'a')}, b)", equal=equal)
    if class_of(b) is not a.cls:
        return _never
    if not is_generated(member(a.cls, "__eq__")):
        raise TypingError(
            because(f"{a} has no __eq__, and copies of a state would differ; make it a dataclass")
        )
    return written("a, b", f"return equal({fields_of(a, 'a')}, {fields_of(b, 'b')})", equal=equal)


def unequal(a: Any, b: Any) -> bool:
    return not equal(a, b)


def place_in(items: Any, wanted: Any) -> int:
    """Of the first equal item, or -1."""
    for index in range(len(items)):
        if equal(item_at(items, index), wanted):
            return index
    return -1


def _hashed_place(table: Any, key: Any) -> int:
    places = table.places
    if len(places) == 0:
        return place_in(table, key)
    at = digest(key) & len(places) - 1
    while item_at(places, at) >= 0 and not equal(item_at(table, item_at(places, at)), key):
        at = at + 1 & len(places) - 1
    return item_at(places, at)


def _is_whole(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        return all(map(_is_whole, kind))
    return isinstance(kind, types.Integer | types.Boolean)


@by_types
def place_of(items: Any, wanted: Any) -> Any:
    is_table = isinstance(items, Table) and is_hashed(items.dtype) and _is_whole(wanted)
    if is_text(items) and wanted != CHARACTER:
        return _place_of_text
    return _hashed_place if is_table else place_in


def _place_of_text(text: Any, part: Any) -> int:
    for start in range(len(text) - len(part) + 1):
        if _item_by_item(stretch(text, start, len(part)), part):
            return start
    return -1


def _has_place(items: Any, wanted: Any) -> bool:
    return place_of(items, wanted) >= 0


def _meets(items: Any, wanted: Any) -> bool:
    for item in items:  # noqa: SIM110
        if equal(item, wanted):
            return True
    return False


def _in_set(items: Any, wanted: Any) -> bool:
    return wanted is not None and present(wanted) in items


@by_types
def is_in(items: Any, wanted: Any) -> Any:
    if isinstance(items, types.BaseTuple) and len(items) <= 8:
        parts = [f"equal(items[{index}], wanted)" for index in range(len(items))]
        return written("items, wanted", f"return {' or '.join([*parts, 'False'])}", equal=equal)
    if isinstance(items, types.Set | types.RangeType) and isinstance(wanted, types.Optional):
        return _in_set
    return _has_place if item_of(items) is not None and not isinstance(items, types.Set) else _meets
