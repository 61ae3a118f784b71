"""What an operator does with the types for which numba has no answer, or another than Python."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import TypingError, types

from mcts.compile import functions
from mcts.compile.data_types import CHARACTER, Items, Member, Record, Table, class_of, item_of
from mcts.compile.explain import because
from mcts.compile.functions import call_signature, written
from mcts.compile.numba_adapter import AbstractTemplate, infer_global
from mcts.compile.ordinary import arrays, sequences
from mcts.compile.ordinary.equality import (
    equal,
    fields_of,
    is_in,
    is_special,
    unequal,
    users_method,
)
from mcts.compile.ordinary.ordering import compare
from mcts.compile.ordinary.primitives import conform, item_at
from mcts.compile.ordinary.sequences import iterable, tupled
from mcts.native.memory import present

_WHOLE = types.Integer | types.Boolean
_METHODS = {
    getattr(operator, name): f"__{name}__"
    for name in "add sub mul neg lt le gt ge getitem setitem contains".split()  # noqa: SIM905
} | {operator.iadd: "__add__", operator.isub: "__sub__", len: "__len__", bool: "__bool__"}
_ORDERS = (operator.lt, operator.gt, operator.le, operator.ge)
_OF_SETS = {operator.and_: "&", operator.or_: "|", operator.sub: "-", operator.xor: "^"}
_IN_PLACE = {operator.iand: "&=", operator.ior: "|=", operator.isub: "-=", operator.ixor: "^="}


def _checked_item(items: Any, index: int) -> Any:
    if np.uint64(index) < np.uint64(len(items)):
        return item_at(items, index)
    if not -len(items) <= index < 0:
        raise IndexError("index out of range")
    return item_at(items, index + len(items))


def _item(whole: Any, index: Any) -> Any:
    if isinstance(whole, Table):
        return sequences.value_at
    if isinstance(whole, Items) and isinstance(index, _WHOLE):
        return _checked_item
    if isinstance(index, types.Boolean) and item_of(whole) is not None:
        return written("whole, index", "return whole[int(index)]")
    if isinstance(whole, Record) and issubclass(whole.cls, tuple):
        return written("whole, index", f"return {fields_of(whole, 'whole')}[index]")
    if isinstance(whole, types.Array) and isinstance(index, Items | types.List | Record):
        return written("whole, index", "return whole[f(index)]", f=_array_index(whole, index))
    if isinstance(whole, types.Array) and isinstance(index, types.Array):
        is_mask = index.dtype == types.boolean and index.ndim == whole.ndim > 1
        return arrays.masked if is_mask else None
    return None


def _array_index(array: Any, index: Any) -> Any:
    if isinstance(index, Record):
        return tupled
    if getattr(index, "flavour", list) is list:
        return arrays.as_array
    like = types.TypeRef(types.UniTuple(types.int64, array.ndim))
    return written("index", "return conform(like, index)", conform=conform, like=like)


def _store(whole: Any, index: Any, value: Any) -> Any:
    head = "whole, index, value"
    if isinstance(index, types.Boolean) and isinstance(whole, types.List):
        return written(head, "whole[int(index)] = value")
    if isinstance(whole, types.Array) and isinstance(index, Items | types.List | Record):
        return written(head, "whole[f(index)] = value", f=_array_index(whole, index))
    if (
        isinstance(whole, types.Array | types.List)
        and isinstance(value, Items)
        and not isinstance(index, _WHOLE)
    ):
        return written(head, "whole[index] = f(value)", f=arrays.for_numba)
    return None


def _is_ours(kind: Any) -> bool:
    return kind == CHARACTER or type(kind) is Items


def _is_sequence(kind: Any) -> bool:
    return _is_ours(kind) or isinstance(kind, types.BaseTuple | types.List)


def _sum(left: Any, right: Any) -> Any:
    if not (_is_sequence(left) and _is_sequence(right)):
        return None
    if _is_ours(left) or _is_ours(right) or isinstance(left, types.List):
        return sequences.joined
    if class_of(left) or class_of(right):
        return written("left, right", "return tupled(left) + tupled(right)", tupled=tupled)
    return None


def _grown(left: Any, right: Any) -> Any:
    if isinstance(left, types.List):
        return sequences.extended if left.is_precise() else None
    are_tuples = isinstance(left, types.BaseTuple) and isinstance(right, types.BaseTuple)
    return written("left, right", "return left + right") if are_tuples else _sum(left, right)


def _product(left: Any, right: Any) -> Any:
    if isinstance(left, _WHOLE) and _is_sequence(right):
        return written("left, right", "return f(right, left)", f=sequences.repeated)
    return sequences.repeated if _is_sequence(left) and isinstance(right, _WHOLE) else None


def _against_number(operation: Any, left: Any, right: Any) -> Any:
    kinds = getattr(left, "dtype", None), right
    if (
        isinstance(left, types.Array)
        and left.ndim
        and all(isinstance(k, _WHOLE) and k != types.uint64 for k in kinds)
    ):
        return arrays.itemwise(f"items[index] {arrays.SYMBOLS[operation]} other")
    return None


def _equality(operation: Any, left: Any, right: Any) -> Any:
    if isinstance(left, types.Array) or isinstance(right, types.Array):
        return _against_number(operation, left, right)
    if any(isinstance(each, Table) for each in (left, right)) and _is_set(left) and _is_set(right):
        return _of_sets(arrays.SYMBOLS[operation], left, right)
    if is_special(left) or is_special(right) or _is_sequence(left) != _is_sequence(right):
        return equal if operation is operator.eq else unequal
    return None


def _identity(operation: Any, left: Any, right: Any) -> Any:
    inner = [each.type if isinstance(each, types.Optional) else each for each in (left, right)]
    if types.none in inner or not (is_special(left) or is_special(right)):
        return None
    if not all(isinstance(each, Member | _WHOLE) for each in inner):
        raise TypingError(because("`is` tells apart only None and an enum's members; write =="))
    return equal if operation is operator.is_ else unequal


def _order(operation: Any, left: Any, right: Any) -> Any:
    kinds, symbol = (left, right), arrays.SYMBOLS[operation]
    if any(map(_is_set, kinds)):
        return _of_sets(symbol, left, right)
    if any(isinstance(each, types.Array | types.Optional) for each in kinds):
        return _against_number(operation, left, right)
    if (
        any(is_special(each) or isinstance(each, types.List) for each in kinds)
        and types.none not in kinds
    ):
        return written("left, right", f"return compare(left, right) {symbol} 0", compare=compare)
    return None


def _is_set(kind: Any) -> bool:
    return isinstance(kind, types.Set | Table) or getattr(kind, "is_empty", False)


def _of_sets(symbol: str, left: Any, right: Any) -> Any:
    """Where a side is constant, or empty. Numba's own take two sets of one type."""
    if not (_is_set(left) and _is_set(right)) or type(left) is type(right) is types.Set:
        return None
    if symbol in ("&", "-"):
        wanted = "item in right" if symbol == "&" else "item not in right"
        lines = (
            "found = conform(like, ())",
            "for item in left:",
            f"    if {wanted}: found.add(item)",
        )
        like = types.TypeRef(types.Set(left.dtype))
        return written("left, right", *lines, "return found", conform=conform, like=like)
    like = types.TypeRef(types.Set(sequences.common_type(left, right)))
    text = f"return conform(like, left) {symbol} conform(like, right)"
    return written("left, right", text, conform=conform, like=like)


def _into_set(symbol: str, left: Any, right: Any) -> Any:
    if not isinstance(left, types.Set) or isinstance(right, types.Set):
        return _of_sets(symbol[0], left, right)
    lines = f"left {symbol} conform(like, right)", "return left"
    return written("left, right", *lines, conform=conform, like=types.TypeRef(left))


def _membership(whole: Any, wanted: Any) -> Any:
    if whole == CHARACTER:
        return written("whole, wanted", "return len(wanted) == 0 or whole == wanted")
    if isinstance(whole, Record):
        return written("whole, wanted", "return wanted in f(whole)", f=iterable)
    is_plain = isinstance(
        whole, types.Set | types.RangeType | types.Array | types.UnicodeType | types.DictType
    )
    if isinstance(whole, types.IterableType) and (is_special(wanted) or not is_plain):
        return is_in
    return None


def _truth(kind: Any) -> Any:
    if isinstance(kind, types.Optional):
        return written(
            "value", "return value is not None and bool(present(value))", present=present
        )
    if users_method(kind, "__len__"):
        return written("value", "return len(value) > 0")
    return (
        written("value", "return True")
        if kind == CHARACTER or isinstance(kind, Record | Member)
        else None
    )


def _length(kind: Any) -> Any:
    is_tuple = isinstance(kind, Record) and issubclass(kind.cls, tuple)
    return (
        written("value", f"return {len(kind.fields) if is_tuple else 1}")
        if is_tuple or kind == CHARACTER
        else None
    )


def _inverse(kind: Any) -> Any:
    is_mask = isinstance(kind, types.Array) and kind.ndim and kind.dtype == types.boolean
    return arrays.itemwise("not items[index]") if is_mask else None


def _with(choose: Callable[..., Any], *operations: Any) -> dict[Any, Callable[..., Any]]:
    return {each: lambda *kinds, operation=each: choose(operation, *kinds) for each in operations}


_FORMS: dict[Any, Callable[..., Any]] = {
    operator.getitem: _item,
    operator.setitem: _store,
    operator.add: _sum,
    operator.iadd: _grown,
    operator.mul: _product,
    operator.contains: _membership,
    operator.invert: _inverse,
    operator.not_: lambda kind: (
        (_truth(kind) or users_method(kind, "__bool__"))
        and written("value", "return not bool(value)")
    ),
    bool: _truth,
    **{each: functools.partial(_of_sets, symbol) for each, symbol in _OF_SETS.items()},
    **{each: functools.partial(_into_set, symbol) for each, symbol in _IN_PLACE.items()},
    len: _length,
    **_with(_equality, operator.eq, operator.ne),
    **_with(_identity, operator.is_, operator.is_not),
    **_with(_order, *_ORDERS),
}
OPERATIONS = {*_FORMS, *_METHODS}


def form_for(operation: Any, kinds: tuple[Any, ...]) -> Any:
    """The function that does the operation, or None where numba's own way is right."""
    kinds = tuple(map(types.unliteral, kinds))
    if not all(kind.is_precise() for kind in kinds):
        return None
    if method := users_method(kinds[0], _METHODS.get(operation, "")):
        return method
    return _FORMS[operation](*kinds) if operation in _FORMS else None


def _declare(operation: Any) -> None:
    @infer_global(operation)
    class _Typer(AbstractTemplate):
        def generic(self, arguments: tuple, keywords: dict) -> Any:
            form = functions.is_compiling() and arguments and form_for(operation, arguments)
            return call_signature(form, arguments, keywords) if form else None


for _operation in sorted(OPERATIONS, key=repr):
    _declare(_operation)
