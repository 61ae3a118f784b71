"""Comparing and sorting, for the types where numba has no `<`."""

from typing import Any

from numba import types

from mcts.compile.data_types import CHARACTER, TEXT, Member, Record
from mcts.compile.functions import by_types, written
from mcts.compile.ordinary.equality import fields_of, is_special, users_method
from mcts.compile.ordinary.primitives import blank_list, conform, item_at, put, to_word
from mcts.compile.ordinary.sequences import listed
from mcts.native.memory import present

_RUN = 12  # items that are sorted by insertion


def _with_none(a: Any, b: Any) -> int:
    if a is None or b is None:
        return int(b is None) - int(a is None)
    return compare(present(a), present(b))


def _item_by_item(a: Any, b: Any) -> int:
    for index in range(min(len(a), len(b))):
        order = compare(item_at(a, index), item_at(b, index))
        if order:
            return order
    return compare(len(a), len(b))


@by_types
def compare(a: Any, b: Any) -> Any:
    """-1, 0 or 1. None comes first, and an enum's members in their order, as in `sort_key`."""
    kinds, names = (a, b), {"compare": compare}
    if any(isinstance(each, types.Optional) for each in kinds):
        return _with_none
    if types.none in kinds:
        return written("a, b", f"return {int(b == types.none) - int(a == types.none)}")
    if a == b and (a == CHARACTER or isinstance(a, Member)):
        return written(
            "a, b", "return compare(f(t, a), f(t, b))", f=to_word, t=types.int64, **names
        )
    if CHARACTER in kinds:
        return written(
            "a, b", "return compare(f(t, a), f(t, b))", f=conform, t=types.TypeRef(TEXT), **names
        )
    if isinstance(a, Record) and isinstance(b, Record):
        if method := users_method(a, "__lt__"):
            return written("a, b", "return int(f(b, a)) - int(f(a, b))", f=method)
        return written("a, b", f"return compare({fields_of(a, 'a')}, {fields_of(b, 'b')})", **names)
    if isinstance(a, types.BaseTuple) and isinstance(b, types.BaseTuple):
        parts = [f"compare(a[{index}], b[{index}])" for index in range(min(len(a), len(b)))]
        return written(
            "a, b", f"return {' or '.join([*parts, f'compare({len(a)}, {len(b)})'])}", **names
        )
    is_sequence = is_special(a) or is_special(b) or isinstance(a, types.List)
    return _item_by_item if is_sequence else written("a, b", "return int(a > b) - int(a < b)")


def _goes_first(keys: Any, one: int, other: int, reverse: bool) -> bool:
    order = compare(item_at(keys, one), item_at(keys, other))
    return order > 0 if reverse else order < 0


def sort_by(items: Any, keys: Any, reverse: bool) -> Any:
    """A new list. The sort is stable, as Python's is."""
    size = len(items)
    order, spare = blank_list(types.int64, size), blank_list(types.int64, size)
    for place in range(size):
        at = place
        while at % _RUN > 0 and _goes_first(keys, place, item_at(order, at - 1), reverse):
            put(order, at, item_at(order, at - 1))
            at -= 1
        put(order, at, place)
    width = _RUN
    while width < size:
        for start in range(0, size, 2 * width):
            _merge(
                keys,
                reverse,
                order,
                spare,
                start,
                min(start + width, size),
                min(start + 2 * width, size),
            )
        order, spare, width = spare, order, 2 * width
    result = listed(items)
    for place in range(size):
        put(result, place, item_at(items, item_at(order, place)))
    return result


def _merge(
    keys: Any, reverse: bool, order: Any, merged: Any, start: int, middle: int, end: int
) -> None:
    left, right = start, middle
    for place in range(start, end):
        takes_right = left == middle or (
            right < end and _goes_first(keys, item_at(order, right), item_at(order, left), reverse)
        )
        put(merged, place, item_at(order, right if takes_right else left))
        left, right = left + (not takes_right), right + takes_right


def sorted_plainly(items: Any, reverse: bool) -> Any:
    once = listed(items)
    for place in range(1, len(once)):
        if _goes_first(once, place, place - 1, reverse):
            return sort_by(once, once, reverse)
    return once


def overwrite(items: Any, others: Any) -> None:
    for place in range(len(items)):
        put(items, place, item_at(others, place))
