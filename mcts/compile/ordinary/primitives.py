"""The instructions behind the arena, the flat form of states, and the rewritten code's helpers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import TypingError, types
from numba.extending import intrinsic, lower_cast

from mcts.compile import functions
from mcts.compile.data_types import CHARACTER, Items, Member, Record, class_of, fits, item_of
from mcts.compile.explain import because
from mcts.compile.intrinsics import INTRINSICS, external_call
from mcts.compile.layout_types import numba_type
from mcts.compile.native_types import BYTE_POINTER, WORD, Pointer, make_struct
from mcts.compile.numba_adapter import NativeList, as_dtype, cgutils, impl_ret_borrowed
from mcts.compile.ordinary.building import Builder

_INT, _WORDS = types.int64, Pointer(np.dtype(np.int64))


def instructions(typer: Callable[..., Any]) -> Any:
    """`typer` gives a call's signature, and what emits it from a `Builder` and the arguments."""

    def typed(_: Any, *arguments: Any) -> Any:
        call, emit = typer(*map(types.unliteral, arguments))

        def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
            result = emit(Builder(context, builder), *values)
            if call.return_type == types.none:
                return context.get_dummy_value()
            return impl_ret_borrowed(context, builder, call.return_type, result)

        return call, lower

    names = ", ".join(typer.__code__.co_varnames[: typer.__code__.co_argcount])
    # Numba binds a call by the names of the parameters.
    named = functions.written(f"_, {names}", f"return typed(_, {names})", typed=typed)
    named.__name__ = typer.__name__
    INTRINSICS[typer.__name__] = intrinsic(named)
    return INTRINSICS[typer.__name__]


def _cast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return Builder(context, builder).convert(value, source, target)


for _other in (Items, types.List, types.Set):
    lower_cast(Items, _other)(_cast)
for _other in (types.List, types.BaseTuple, types.RangeType, type(CHARACTER)):
    lower_cast(_other, Items)(_cast)

# The arena, and states as words


@instructions
def is_arena_crowded() -> Any:
    return types.boolean(), lambda e: external_call(e.b, "mcts.arena.is_crowded", ir.IntType(1))


@instructions
def empty_arena() -> Any:
    return types.none(), lambda e: external_call(e.b, "mcts.arena.empty", ir.VoidType())


@instructions
def temporary_words(count: Any) -> Any:
    return _WORDS(_INT), lambda e, count: e.take(e.b.shl(count, WORD(3)))


@instructions
def words_at(address: Any, count: Any) -> Any:
    return _WORDS(_INT, _INT), lambda e, address, _: e.b.inttoptr(address, BYTE_POINTER)


@instructions
def reallocate(address: Any, size: Any) -> Any:
    def emit(e: Builder, address: Any, size: Any) -> Any:
        old = e.b.inttoptr(address, BYTE_POINTER)
        return e.b.ptrtoint(external_call(e.b, "PyMem_RawRealloc", BYTE_POINTER, old, size), WORD)

    return _INT(_INT, _INT), emit


@instructions
def copy_words(target: Any, source: Any, count: Any) -> Any:
    return types.none(target, source, _INT), lambda e, *values: cgutils.raw_memmove(e.b, *values, 8)


@instructions
def to_word(like: Any, value: Any) -> Any:
    def emit(e: Builder, _: Any, given: Any) -> Any:
        if isinstance(value, types.Float):
            return e.b.bitcast(given, WORD)
        return given if given.type == WORD else e.context.cast(e.b, given, value, _INT)

    return _INT(like, value), emit


@instructions
def from_word(like: Any, bits: Any) -> Any:
    kind = like.instance_type

    def emit(e: Builder, _: Any, word: Any) -> Any:
        if isinstance(kind, types.Float):
            return e.b.bitcast(word, ir.DoubleType())
        return (
            word
            if kind == CHARACTER or isinstance(kind, Member)
            else e.context.cast(e.b, word, _INT, kind)
        )

    return kind(like, _INT), emit


def _array_bytes(e: Builder, kind: Any, array: Any, words: Any, at: Any) -> tuple[Any, Any, Any]:
    """An array's data, its place among words, and its size."""
    parts = e.context.make_helper(e.b, kind, array)
    size = e.b.mul(parts.nitems, WORD(as_dtype(kind.dtype).itemsize))
    return parts.data, e.b.gep(words, [e.b.shl(at, WORD(3))]), size


@instructions
def write_array(like: Any, array: Any, words: Any, at: Any) -> Any:
    def emit(e: Builder, _: Any, *values: Any) -> None:
        data, place, size = _array_bytes(e, array, *values)
        with e.b.if_then(cgutils.is_not_null(e.b, e.b.and_(size, WORD(7)))):  # no stray padding
            last = e.b.gep(place, [e.b.and_(size, WORD(-8))])
            e.b.store(WORD(0), e.b.bitcast(last, WORD.as_pointer()))
        cgutils.raw_memcpy(e.b, place, data, size, 1)

    return types.none(like, array, words, _INT), emit


@instructions
def read_array(like: Any, shape: Any, words: Any, at: Any) -> Any:
    kind = like.instance_type

    def emit(e: Builder, _: Any, sizes: Any, *values: Any) -> Any:
        array = e.array(kind, cgutils.unpack_tuple(e.b, sizes, len(shape)))
        cgutils.raw_memcpy(e.b, *_array_bytes(e, kind, array, *values), 1)
        return array

    return kind(like, shape, words, _INT), emit


# Making values


@instructions
def assemble(like: Any, parts: Any) -> Any:
    kind = like.instance_type

    def emit(e: Builder, _: Any, given: Any) -> Any:
        if not isinstance(kind, Record | types.BaseTuple):
            return e.convert(given, parts, kind)
        wanted = list(kind.fields.values() if isinstance(kind, Record) else kind)
        values = list(map(e.convert, cgutils.unpack_tuple(e.b, given, len(parts)), parts, wanted))
        return (
            e.record(kind, values)
            if isinstance(kind, Record)
            else e.context.make_tuple(e.b, kind, values)
        )

    return kind(like, parts), emit


@instructions
def blank_record(like: Any) -> Any:
    return like.instance_type(like), lambda e, _: e.record(like.instance_type, None)


@instructions
def blank_list(item: Any, size: Any) -> Any:
    kind = types.List(item.instance_type)
    return kind(item, _INT), lambda e, _, size: e.blank(kind, size)[0]


@instructions
def blank_array(item: Any, shape: Any) -> Any:
    kind, sizes = types.Array(item.instance_type, len(shape), "C"), types.UniTuple(_INT, len(shape))
    return kind(item, sizes), lambda e, _, given: e.array(kind, cgutils.unpack_tuple(e.b, given))


@instructions
def put(items: Any, index: Any, value: Any) -> Any:
    def emit(e: Builder, whole: Any, place: Any, given: Any) -> None:
        item = e.convert(given, value, items.dtype)
        NativeList(e.context, e.b, items, whole).inititem(place, item, incref=False)

    return types.none(items, _INT, value), emit


@instructions
def item_at(items: Any, index: Any) -> Any:
    """Unchecked."""
    return item_of(items)(items, _INT), lambda e, whole, place: e.view(items, whole)[1](place)


@instructions
def truncated(items: Any, size: Any) -> Any:
    """The same list, cut short. Unchecked."""

    def emit(e: Builder, whole: Any, size: Any) -> Any:
        NativeList(e.context, e.b, items, whole).size = size
        return whole

    return items(items, _INT), emit


@instructions
def picked(like: Any, items: Any, start: Any, count: Any, step: Any) -> Any:
    """Every `step`th item, as a list or as items."""
    kind = like.instance_type

    def emit(e: Builder, _: Any, whole: Any, start: Any, count: Any, step: Any) -> Any:
        at = e.view(items, whole)[1]
        return e.filled(kind, count, lambda index: at(e.b.add(start, e.b.mul(index, step))))

    return kind(like, items, _INT, _INT, _INT), emit


@instructions
def stretch(items: Any, start: Any, count: Any) -> Any:
    """Some of the items of a list or of items, to be read at once and not kept."""
    kind = Items(item_of(items), getattr(items, "flavour", tuple))

    def emit(e: Builder, whole: Any, start: Any, count: Any) -> Any:
        data = (
            e.b.extract_value(whole, 0)
            if isinstance(items, Items)
            else NativeList(e.context, e.b, items, whole).data
        )
        typed = e.b.bitcast(data, e.context.get_value_type(kind.dtype).as_pointer())
        first = e.b.bitcast(e.b.gep(typed, [start]), BYTE_POINTER)
        return make_struct(e.context, e.b, kind, (first, count))

    return kind(items, _INT, _INT), emit


# Converting values


def _converting(value: Any, target: Any, *before: Any) -> Any:
    return target(*before, value), lambda e, *values: e.convert(values[-1], value, target)


@instructions
def conform(like: Any, value: Any) -> Any:
    if not fits(value, like.instance_type):
        raise TypingError(because(f"a {value} stands where other values are {like.instance_type}"))
    return _converting(value, like.instance_type, like)


def _is_vague(kind: Any, seen: Any) -> bool:
    """Whether a type says less than what was seen: it is empty, all None, or one tuple of many."""
    seen = seen.type if isinstance(seen, types.Optional) else seen
    if isinstance(kind, types.BaseTuple):
        return isinstance(seen, Items) or (
            isinstance(seen, types.BaseTuple) and any(map(_is_vague, kind, seen))
        )
    if isinstance(kind, types.List) and item_of(seen) is not None:
        is_widened = isinstance(item_of(seen), types.Optional) and kind.dtype != item_of(seen)
        return is_widened or _is_vague(kind.dtype, item_of(seen))
    return getattr(kind, "is_empty", False)


@instructions
def as_seen(like: Any, value: Any) -> Any:
    """A new value in the type that its variable had in the examples, if that says more."""
    seen = like.instance_type
    seen = seen.type if isinstance(seen, types.Optional) else seen
    return _converting(value, seen if _is_vague(value, seen) and fits(value, seen) else value, like)


@instructions
def typical(value: Any) -> Any:
    """A named tuple in the type that all of its class have."""
    layout = functions.examples() and functions.examples().of_class(class_of(value))
    return _converting(
        value, numba_type(layout) if layout and fits(value, numba_type(layout)) else value
    )


@intrinsic
def uniform(typing: Any, parts: Any) -> Any:
    """A tuple whose parts have one type, as a list's would."""
    parts = types.unliteral(parts)
    if (item := typing.unify_types(*map(types.unliteral, parts))) is None:
        raise TypingError(because(f"the items of {parts} must have one type"))
    kind = types.UniTuple(item, len(parts))
    return kind(parts), lambda context, builder, _, values: impl_ret_borrowed(
        context, builder, kind, _cast(context, builder, parts, kind, *values)
    )


@instructions
def empty() -> Any:
    kind = Items(None, list)
    return kind(), lambda e: make_struct(e.context, e.b, kind, (BYTE_POINTER(None), WORD(0)))


def _copy_of(kind: Any) -> Any:
    return kind.copy(layout="C", readonly=False) if isinstance(kind, types.Array) else kind


@instructions
def shallow_copy(value: Any) -> Any:
    return _copy_of(value)(value), lambda e, given: e.copy(given, value, is_deep=False)


@instructions
def deep_copy(value: Any) -> Any:
    if functions.examples() and (shared := functions.examples().shared):
        raise TypingError(because(f"a state holds one {shared} in two places; give each its own"))
    return _copy_of(value)(value), lambda e, given: e.copy(given, value, is_deep=True)


@instructions
def bit_length(number: Any) -> Any:
    return _INT(_INT), lambda e, word: e.b.sub(WORD(64), e.b.ctlz(word, cgutils.false_bit))
