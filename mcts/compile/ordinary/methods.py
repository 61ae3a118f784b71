"""The methods of lists, tuples, dicts and arrays that are compiled from forms of our own."""

import functools
import inspect
from typing import Any

from numba import types

from mcts.compile.data_types import CHARACTER, Items, Table, class_of, is_text, item_of
from mcts.compile.functions import by_types, written
from mcts.compile.ordinary import arrays, records, sequences
from mcts.compile.ordinary.equality import users_method
from mcts.compile.ordinary.primitives import bit_length, conform, shallow_copy
from mcts.native.bits import popcount
from mcts.native.memory import present

_OF_LISTS = {
    "remove": sequences.remove,
    "popleft": written("items", "return items.pop(0)"),
    "appendleft": written("items, item", "items.insert(0, item)"),
}
_OF_TABLES = {
    "get": sequences.value_or,
    "keys": sequences.same,
    "values": written("table", "return table.values"),
    "items": sequences.pairs_of,
}
_OF_ARRAYS = {
    "any": arrays.any_of,
    "all": arrays.all_of,
    "tolist": arrays.to_list,
    "trace": arrays.trace,
}
_OF_NUMBERS = {
    "bit_count": written("number", "return popcount(abs(number))", popcount=popcount),
    "bit_length": written("number", "return bit_length(abs(number))", bit_length=bit_length),
}
_OF_SETS = {
    "union": "|",
    "intersection": "&",
    "difference": "-",
    "issubset": "<=",
    "issuperset": ">=",
}


NAMES = {
    *("copy", "count", "index", "join", "_replace", "min", "max", "isdisjoint", "discard"),
    *("diagonal", *_OF_LISTS, *_OF_TABLES, *_OF_ARRAYS, *_OF_NUMBERS, *_OF_SETS),
}


def _of_set(name: str, owner: Any, argument: Any) -> Any:
    """Numba's take only another set of their own type."""
    like = types.TypeRef(types.Set(owner.dtype))
    other = "other" if isinstance(argument, types.Set | Table) else "conform(like, listed(other))"
    text = {
        "isdisjoint": f"return len(own & {other}) == 0",
        "discard": "if other is not None: own.discard(present(other))",
    }.get(name) or (name in _OF_SETS and f"return own {_OF_SETS[name]} {other}")
    names = {"like": like, "conform": conform, "listed": sequences.listed, "present": present}
    return written("own, other", text, **names) if text else None


def _own_form(name: str, owner: Any, arguments: tuple, keywords: tuple[str, ...]) -> Any:
    count = len(arguments)
    if isinstance(owner, types.Integer):
        return _OF_NUMBERS.get(name)
    if count == 1 and (isinstance(owner, types.Set) or getattr(owner, "flavour", None) is set):
        return _of_set(name, owner, *arguments)
    if name == "copy" and hasattr(class_of(owner), "is_dict"):
        return written("record", "return copy(record)", copy=shallow_copy)
    if name == "diagonal" and isinstance(owner, types.Array):
        return written(
            "array, offset" if count else "array",
            f"return f(array, {'offset' if count else 0})",
            f=arrays.diagonal,
        )
    if name == "_replace" and class_of(owner):
        return records.replacer(owner, keywords)
    if isinstance(owner, types.Array):
        if (
            owner.ndim == 2
            and count == 1
            and keywords in ((), ("axis",))
            and name in ("any", "all", "min", "max")
        ):
            reduce = _OF_ARRAYS.get(name) or written("line", f"return line.{name}()")
            return arrays.along(reduce, types.boolean if name in _OF_ARRAYS else owner.dtype)
        form = (
            written("array", "return copy(array)", copy=shallow_copy)
            if name == "copy"
            else _OF_ARRAYS.get(name)
        )
        return None if count else form
    if isinstance(owner, Table):
        is_short = name == "get" and count == 1
        return (
            written("table, key", "return get(table, key, None)", get=sequences.value_or)
            if is_short
            else _OF_TABLES.get(name)
        )
    if name == "join" and (owner == CHARACTER or is_text(owner)):
        return sequences.concatenated
    if item_of(owner) is None or isinstance(owner, types.Set):
        return None
    if name in ("count", "index") and count == 1:
        return getattr(sequences, name)
    return (
        sequences.listed
        if name == "copy"
        else None
        if isinstance(owner, Items)
        else _OF_LISTS.get(name)
    )


@functools.cache
def method(name: str, positional: int, keywords: tuple[str, ...]) -> Any:
    """A function of the owner and the arguments, with those for the keywords last."""
    names = [f"a{index}" for index in range(positional + len(keywords))]
    head = ", ".join(["owner", *names])

    @by_types
    def choose(owner: Any, *arguments: Any) -> Any:
        if isinstance(owner, types.Optional):
            return written(
                head,
                f"return f({', '.join(['present(owner)', *names])})",
                f=choose,
                present=present,
            )
        if not users_method(owner, name) and (form := _own_form(name, owner, arguments, keywords)):
            return form
        passed = names[:positional] + list(map("{}={}".format, keywords, names[positional:]))
        return written(head, f"return owner.{name}({', '.join(passed)})")

    choose.__signature__ = inspect.signature(written(head, "pass"))
    return choose
