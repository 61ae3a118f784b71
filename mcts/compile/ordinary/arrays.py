"""The NumPy calls that rules use most, where numba lacks them or they are slow on small boards."""

import functools
import operator
from typing import Any

import numpy as np
from numba import types

from mcts.compile.data_types import Items
from mcts.compile.functions import by_types, written
from mcts.compile.numba_adapter import array_over, as_dtype
from mcts.compile.ordinary.primitives import (
    blank_array,
    blank_list,
    conform,
    instructions,
    item_at,
    put,
    truncated,
)
from mcts.compile.ordinary.sequences import listed, same
from mcts.native.marks import careful

SYMBOLS = {
    operator.eq: "==",
    operator.ne: "!=",
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
}


@instructions
def _flat_view(array: Any) -> Any:
    kind = array.copy(ndim=1)

    def emit(e: Any, value: Any) -> Any:
        parts = e.context.make_helper(e.b, array, value)
        step = parts.nitems.type(as_dtype(array.dtype).itemsize)
        return array_over(e.context, e.b, kind, parts.data, [parts.nitems], [step])

    return kind(array), emit


@by_types
def flat(array: Any) -> Any:
    """Its items in order, to be read with no thought for their shape."""
    if array.layout == "C":
        return written("array", "return view(array)", view=_flat_view)
    like = types.TypeRef(array.copy(layout="C", readonly=False))
    return written(
        "array", "return view(conform(like, array))", view=_flat_view, conform=conform, like=like
    )


@functools.cache
def itemwise(test: str) -> Any:
    """An array of booleans from one loop, which the processor's vectors can take."""
    return written(
        "array, other" if "other" in test else "array",
        "result = blank_array(boolean, array.shape)",
        "items, marks = flat(array), flat(result)",
        f"for index in range(np.uint64(len(items))): marks[index] = {test}",
        "return result",
        np=np, flat=flat, blank_array=blank_array, boolean=types.boolean, is_checked=False,
    )  # fmt: skip


def count_nonzero(array: Any) -> int:
    items, found = flat(array), 0
    for index in range(np.uint64(len(items))):
        found += items[index] != 0
    return found


def any_of(array: Any) -> bool:
    items, found = flat(array), False
    for index in range(np.uint64(len(items))):
        found |= items[index] != 0
    return found


def all_of(array: Any) -> bool:
    items, found = flat(array), True
    for index in range(np.uint64(len(items))):
        found &= items[index] != 0
    return found


def along(reduce: Any, item: Any) -> Any:
    """A reduction of a matrix along an axis."""
    return written(
        "array, axis",
        "if not -2 <= axis < 2: raise ValueError('axis is out of bounds')",
        "lines = array.shape[(axis + 1) % 2]",
        "result = blank_array(item, (lines,))",
        "for at in range(lines):",
        "    result[at] = reduce(array[at]) if axis % 2 else reduce(array[:, at])",
        "return result",
        reduce=reduce, item=item, blank_array=blank_array,
    )  # fmt: skip


def flat_nonzero(array: Any) -> Any:
    items, count = flat(array), 0
    places = blank_array(types.int64, (len(items) + 1,))
    for index in range(np.uint64(len(items))):
        places[np.uint64(count)] = index
        count += items[index] != 0
    return places[:count]


@by_types
def cells(array: Any) -> Any:
    """The indexes of its items that are not zero, as a list of tuples."""
    names = [f"i{axis}" for axis in range(array.ndim)]
    loops = [
        f"{'    ' * axis}for i{axis} in range(array.shape[{axis}]):" for axis in range(array.ndim)
    ]
    inner = [
        f"put(found, count, ({', '.join(names)},))",
        "count += items[np.uint64(at)] != 0",
        "at += 1",
    ]
    return written(
        "array",
        "items, count, at = flat(array), 0, 0",
        "found = blank_list(cell, len(items) + 1)",
        *loops,
        *("    " * array.ndim + line for line in inner),
        "return truncated(found, count)",
        np=np, flat=flat, put=put, blank_list=blank_list, truncated=truncated, is_checked=False,
        cell=types.TypeRef(types.UniTuple(types.int64, array.ndim)),
    )  # fmt: skip


def argwhere(array: Any) -> Any:
    found = cells(array)
    result = blank_array(types.int64, (len(found), array.ndim))
    for row in range(len(found)):
        for axis in range(array.ndim):
            result[row, axis] = item_at(found, row)[axis]
    return result


@by_types
def to_list(array: Any) -> Any:
    if array.ndim > 1:
        lines = (
            "rows = []",
            "for at in range(len(array)): rows.append(to_list(array[at]))",
            "return rows",
        )
        return written("array", *lines, to_list=to_list)
    item = {"b": types.boolean, "f": types.float64}.get(as_dtype(array.dtype).kind, types.int64)
    lines = (
        "items = blank_list(item, len(array))",
        "for at in range(len(array)): put(items, at, array[at])",
        "return items",
    )
    return written("array", *lines, blank_list=blank_list, put=put, item=item, is_checked=False)


def diagonal(array: Any, offset: int) -> Any:
    return np.diag(array, offset)


def trace(array: Any) -> Any:
    return np.diag(array).sum()


@careful
def masked(array: Any, mask: Any) -> Any:
    if array.shape != mask.shape:
        raise IndexError("the mask has another shape than the array")
    return flat(array)[flat(mask)]


@by_types
def unravel_index(index: Any, shape: Any) -> Any:
    steps = [
        f"index, i{axis} = divmod(index, shape[{axis}])" for axis in reversed(range(len(shape)))
    ]
    found = "".join(f"i{axis}, " for axis in range(len(shape)))
    return written(
        "index, shape",
        *steps,
        "if index: raise ValueError('the index is out of bounds')",
        f"return {found}",
    )


def _as_lists(kind: Any) -> Any:
    return types.List(_as_lists(kind.dtype)) if isinstance(kind, Items | types.List) else kind


@by_types
def for_numba(value: Any) -> Any:
    """An argument as numba's own functions know it."""
    if isinstance(value, Items | types.List) and _as_lists(value) != value:
        return written(
            "value",
            "return conform(like, value)",
            conform=conform,
            like=types.TypeRef(_as_lists(value)),
        )
    return (
        written("value", "return listed(value)", listed=listed)
        if isinstance(value, types.RangeType)
        else same
    )


@by_types
def as_array(value: Any) -> Any:
    """An argument of a NumPy function that takes arrays."""
    if isinstance(value, Items | types.List | types.RangeType):
        return written("value", "return np.array(for_numba(value))", np=np, for_numba=for_numba)
    return same
