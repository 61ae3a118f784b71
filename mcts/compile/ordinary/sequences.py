"""Python's functions and methods of sequences, written out in what numba supports."""

import functools
from typing import Any

from numba import TypingError, types

from mcts.compile.data_types import CHARACTER, TEXT, Items, Record, Table, item_of
from mcts.compile.explain import because
from mcts.compile.functions import by_types, written
from mcts.compile.numba_adapter import typing_context
from mcts.compile.ordinary.equality import equal, fields_of, place_of, users_method
from mcts.compile.ordinary.primitives import (
    blank_list,
    conform,
    item_at,
    picked,
    put,
    stretch,
    uniform,
)
from mcts.native.marks import careful
from mcts.native.memory import present


def same(value: Any) -> Any:
    return value


def _converting(target: Any) -> Any:
    return written(
        "value", "return conform(target, value)", conform=conform, target=types.TypeRef(target)
    )


def common_type(*kinds: Any) -> Any:
    """Of the items of these sequences and characters."""
    items = []
    for kind in kinds:
        if isinstance(kind, types.BaseTuple):
            items += list(kind)
        elif not getattr(kind, "is_empty", False):
            items.append(CHARACTER if kind == CHARACTER else item_of(kind))
    found = typing_context().unify_types(*items) if items and None not in items else None
    if items and found is None:
        raise TypingError(
            because(f"the items of {' and '.join(map(str, kinds))} must have one type")
        )
    return found or types.int64


def _gathered(value: Any) -> Any:
    items = []
    for item in value:
        items.append(item)
    return items


@by_types
def iterable(value: Any) -> Any:
    """What a loop over it goes through."""
    if isinstance(value, types.Optional):
        return written(
            "value", "return iterable(present(value))", iterable=iterable, present=present
        )
    if isinstance(value, Record):
        if method := users_method(value, "__iter__"):
            return method
        if issubclass(value.cls, tuple):
            return written("value", f"return {fields_of(value, 'value')}")
    return same


@by_types
def looped(value: Any) -> Any:
    """The same, where one variable must take each item in turn."""
    if isinstance(value, types.BaseTuple) and len(set(value)) > 1:
        return written("value", "return uniform(value)", uniform=uniform)
    return iterable


@functools.cache
def exactly(count: int) -> Any:
    """The items of a sequence as a tuple of this length."""
    return written(
        "value",
        "items = iterable(value)",
        f"if len(items) != {count}: raise TypeError('`*` gives a wrong number of arguments')",
        f"return ({''.join(f'items[{index}], ' for index in range(count))})",
        iterable=iterable,
    )


@by_types
def listed(value: Any) -> Any:
    """`list(value)`."""
    if getattr(value, "is_empty", False):
        return same
    if isinstance(value, Record | types.Optional):
        return written("value", "return listed(iterable(value))", listed=listed, iterable=iterable)
    if isinstance(value, types.BaseTuple):
        return _converting(types.List(common_type(value)))
    if item_of(value) is None or isinstance(value, types.Set):
        return _gathered
    lines = "return picked(like, value, 0, len(value), 1)"
    return written("value", lines, picked=picked, like=types.TypeRef(types.List(item_of(value))))


@by_types
def tupled(value: Any) -> Any:
    """`tuple(value)`."""
    if isinstance(value, types.BaseTuple):
        return written("value", f"return ({''.join(f'value[{i}], ' for i in range(len(value)))})")
    if isinstance(value, Record | types.Optional):
        return written("value", "return tupled(iterable(value))", tupled=tupled, iterable=iterable)
    if item_of(value) is None or isinstance(value, Table):
        return written("value", "return tupled(listed(value))", tupled=tupled, listed=listed)
    return _converting(Items(item_of(value), tuple))


@by_types
def lasting(value: Any) -> Any:
    """What can be gone through several times, whatever happens to the value meanwhile."""
    return same if isinstance(value, types.RangeType | types.UniTuple | Items) else listed


def _like(kind: Any, item: Any) -> Any:
    """The type of a new sequence that is made from one of this kind."""
    flavour = (
        list
        if isinstance(kind, types.List)
        else str
        if kind == CHARACTER
        else getattr(kind, "flavour", tuple)
    )
    return types.TypeRef(types.List(item) if flavour is list else Items(item, flavour))


def _clipped(index: Any, size: int, default: int, least: int) -> int:
    if index is None:
        return default
    place = int(present(index))
    return max(place + size, least) if place < 0 else min(place, size + least)


def _span(size: int, low: Any, high: Any) -> tuple[int, int]:
    start = _clipped(low, size, 0, 0)
    return start, max(_clipped(high, size, size, 0) - start, 0)


def _steps(size: int, low: Any, high: Any, step: int) -> tuple[int, int]:
    if step == 0:
        raise ValueError("slice step cannot be zero")
    is_back = step < 0
    start = _clipped(low, size, size - 1 if is_back else 0, -int(is_back))
    stop = _clipped(high, size, -1 if is_back else size, -int(is_back))
    return start, max((stop - start + step + (1 if is_back else -1)) // step, 0)


@functools.cache
def slicer(constants: tuple[Any, ...], is_passing: bool) -> Any:
    """`value[low:high:step]`, where `constants` has `...` for each that is not known yet.

    A slice that `is_passing` is read at once and not kept, so that it needs no copy.
    """

    @by_types
    def sliced(value: Any, low: Any, high: Any, step: Any) -> Any:
        head, names = "value, low, high, step", {"span": _span, "steps": _steps}
        if isinstance(value, types.Optional):
            return written(
                head, "return f(present(value), low, high, step)", f=sliced, present=present
            )
        if isinstance(value, types.BaseTuple) and ... not in constants:
            parts = range(len(value))[slice(*constants)]
            return written(head, f"return ({''.join(f'value[{i}], ' for i in parts)})")
        if isinstance(value, types.BaseTuple) and not isinstance(value, types.UniTuple):
            like = types.TypeRef(Items(common_type(value), tuple))
            return written(
                head,
                "return f(conform(like, value), low, high, step)",
                f=sliced,
                conform=conform,
                like=like,
            )
        if item_of(value) is None:
            bounds = [
                "" if kind == types.none else name
                for kind, name in zip((low, high, step), ("low", "high", "step"))
            ]
            return written(head, f"return value[{':'.join(bounds).removesuffix(':') or ':'}]")
        like = _like(value, item_of(value))
        if step != types.none:
            lines = (
                "start, count = steps(len(value), low, high, step)",
                "return picked(like, value, start, count, step)",
            )
            return written(head, *lines, picked=picked, like=like, **names)
        is_shared = isinstance(like.instance_type, Items) or is_passing
        has_view = is_shared and isinstance(value, Items | types.List)
        result = (
            "stretch(value, start, count)" if has_view else "picked(like, value, start, count, 1)"
        )
        lines = "start, count = span(len(value), low, high)", f"return {result}"
        return written(head, *lines, picked=picked, stretch=stretch, like=like, **names)

    return sliced


def _indexable(kind: Any, name: str) -> str:
    return name if item_of(kind) is not None else f"conform(items, {name})"


@by_types
def joined(left: Any, right: Any) -> Any:
    """`left + right`."""
    item = common_type(left, right)
    like = _like(right if getattr(left, "is_empty", False) else left, item)
    sides = [
        (name, kind)
        for name, kind in (("left", left), ("right", right))
        if not getattr(kind, "is_empty", False)
    ]
    lines = [f"{name} = {_indexable(kind, name)}" for name, kind in sides]
    lines += ["both, at = blank_list(item, len(left) + len(right)), 0"]
    for name, _ in sides:
        lines += [f"for index in range(len({name})): put(both, at + index, item_at({name}, index))"]
        lines += [f"at += len({name})"]
    names = {
        "item": types.TypeRef(item),
        "items": types.TypeRef(TEXT if item == CHARACTER else Items(item, tuple)),
        "like": like,
    }
    helpers = {each.__name__: each for each in (blank_list, put, item_at, conform)}
    return written("left, right", *lines, "return conform(like, both)", **names, **helpers)


@by_types
def repeated(value: Any, times: Any) -> Any:
    """`value * times`."""
    item = common_type(value)
    return written(
        "value, times",
        f"value = {_indexable(value, 'value')}",
        "result = blank_list(item, len(value) * min(max(times, 0), 2**31))",
        "for index in range(len(result)): put(result, index, item_at(value, index % len(value)))",
        "return conform(like, result)",
        item=types.TypeRef(item),
        items=types.TypeRef(TEXT if item == CHARACTER else Items(item, tuple)),
        like=_like(value, item),
        **{each.__name__: each for each in (blank_list, put, item_at, conform)},
    )


@careful
def _with_each(items: Any, more: Any) -> Any:
    for index in range(len(more)):  # which may be the same list
        items.append(item_at(more, index))
    return items


@by_types
def extended(items: Any, more: Any) -> Any:
    """`items += more`."""
    if isinstance(more, types.List):
        return _with_each
    return written("items, more", "return f(items, lasting(more))", f=_with_each, lasting=lasting)


def _backwards_range(steps: range) -> range:
    return range(steps.start + (len(steps) - 1) * steps.step, steps.start - steps.step, -steps.step)


@by_types
def backwards(value: Any) -> Any:
    """`reversed(value)`."""
    if isinstance(value, types.RangeType):
        return _backwards_range
    return written("value", "return f(value, None, None, -1)", f=slicer((None, None, -1), False))


def count(items: Any, wanted: Any) -> int:
    found = 0
    for item in items:
        found += equal(item, wanted)
    return found


def index(items: Any, wanted: Any) -> int:
    place = place_of(items, wanted)
    if place < 0:
        raise ValueError("the item is not there")
    return place


def remove(items: Any, wanted: Any) -> None:
    items.pop(index(items, wanted))


@careful
def transposed(rows: Any) -> Any:
    """`zip(*rows)`, as a list."""
    rows, columns = listed(rows), []
    width = len(rows[0]) if len(rows) else 0
    for row in rows:
        width = min(width, len(row))
    for place in range(width):
        column = []
        for row in rows:
            column.append(row[place])
        columns.append(tupled(column))
    return columns


def concatenated(separator: Any, parts: Any) -> Any:
    """`separator.join(parts)`."""
    characters, is_first = blank_list(_CHARACTER, 0), True
    for part in parts:
        if not is_first:
            extended(characters, conform(_TEXT, separator))
        extended(characters, conform(_TEXT, part))
        is_first = False
    return conform(_TEXT, characters)


_CHARACTER, _TEXT = types.TypeRef(CHARACTER), types.TypeRef(TEXT)


def value_at(table: Any, key: Any) -> Any:
    place = place_of(table, key)
    if place < 0:
        raise KeyError("the dict has no such key")
    return item_at(table.values, place)


def value_or(table: Any, key: Any, default: Any = None) -> Any:
    place = place_of(table, key)
    return default if place < 0 else item_at(table.values, place)


def pairs_of(table: Any) -> Any:
    pairs = []
    for place in range(len(table)):
        pairs.append((item_at(table, place), item_at(table.values, place)))
    return pairs
