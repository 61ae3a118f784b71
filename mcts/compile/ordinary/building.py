"""Emits the reading, making, converting and copying of containers."""

from collections.abc import Callable, Sequence
from typing import Any

from numba import TypingError, types

from mcts.compile.arithmetic import limits
from mcts.compile.careful_builtins import is_array_within
from mcts.compile.data_types import CHARACTER, Items, Record, fits, item_of
from mcts.compile.explain import because
from mcts.compile.functions import emit_call, written
from mcts.compile.intrinsics import external_call
from mcts.compile.native_types import BYTE_POINTER, WORD, make_struct
from mcts.compile.numba_adapter import NativeList, array_over, as_dtype, cgutils
from mcts.errors import RulesError

_MISFIT = (
    "a {} came where the game's first few random games had only {}, as compiled code has "
    "learnt; give that value one type throughout, as in 0.0 for 0, or annotate it as Optional"
)


class Builder:
    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.b = context, builder

    def refuse(self, condition: Any, error: type, message: str) -> None:
        with self.b.if_then(condition, likely=False):
            self.context.call_conv.return_user_exc(self.b, error, (message,))

    def call(self, function: Any, kinds: Sequence[Any], values: Sequence[Any]) -> Any:
        return emit_call(self.context, self.b, function, kinds, values)

    # Making

    def take(self, size: Any) -> Any:
        """Bytes from the arena."""
        memory = external_call(self.b, "mcts.arena.take", BYTE_POINTER, size)
        self.refuse(
            cgutils.is_null(self.b, memory), MemoryError, "one call of the rules needs over 1 GB"
        )
        return memory

    def _bytes(self, kind: Any, count: Any) -> Any:
        return self.b.mul(count, WORD(self.context.get_abi_sizeof(kind)))

    def record(self, kind: Record, values: Sequence[Any] | None) -> Any:
        """Without values, its fields are zero."""
        struct = kind.struct(self.context)
        record = self.take(self._bytes(struct, WORD(1)))
        whole = struct(None) if values is None else cgutils.make_anonymous_struct(self.b, values)
        self.b.store(whole, self.b.bitcast(record, struct.as_pointer()))
        return record

    def array(self, kind: Any, shape: Sequence[Any]) -> Any:
        """Its items are not set."""
        strides = [WORD(as_dtype(kind.dtype).itemsize)]
        for size in shape[::-1]:
            strides.insert(0, self.b.mul(strides[0], size))
        return array_over(self.context, self.b, kind, self.take(strides[0]), shape, strides[1:])

    def blank(self, kind: Any, size: Any) -> tuple[Any, Callable[[Any, Any], Any]]:
        """A list or items, and what sets one of them."""
        if isinstance(kind, types.List):
            made = NativeList.with_room(self.context, self.b, kind, size, size)
            return made.value, lambda index, item: made.inititem(index, item, incref=False)
        item_type = self.context.get_value_type(kind.dtype)
        data = self.take(self._bytes(item_type, size))
        typed = self.b.bitcast(data, item_type.as_pointer())
        whole = make_struct(self.context, self.b, kind, (data, size))
        return whole, lambda index, item: self.b.store(item, self.b.gep(typed, [index]))

    def filled(self, kind: Any, size: Any, item_at: Callable[[Any], Any]) -> Any:
        whole, put = self.blank(kind, size)
        with cgutils.for_range(self.b, size) as loop:
            put(loop.index, item_at(loop.index))
        return whole

    def of_values(self, kind: Any, values: Sequence[Any]) -> Any:
        whole, put = self.blank(kind, WORD(len(values)))
        for index, value in enumerate(values):
            put(WORD(index), value)
        return whole

    # Reading

    def view(self, kind: Any, value: Any) -> tuple[Any, Callable[[Any], Any]]:
        """A sequence's length, and what reads one of its items, unchecked."""
        b, context = self.b, self.context
        if isinstance(kind, types.Set):
            listed = self.call(written("items", "return list(items)"), [kind], [value])
            return self.view(types.List(kind.dtype), listed)
        if isinstance(kind, types.List):
            native = NativeList(context, b, kind, value)
            return native.size, native.getitem
        if isinstance(kind, types.RangeType):
            steps = context.make_helper(b, kind, value)
            size = context.get_function(len, types.int64(kind))(b, [value])
            return size, lambda index: b.add(steps.start, b.mul(index, steps.step))
        if isinstance(kind, Items):
            data, size = b.extract_value(value, 0), b.extract_value(value, 1)
        else:
            data, size = cgutils.alloca_once_value(b, value), WORD(len(kind))
        typed = b.bitcast(data, context.get_value_type(kind.dtype).as_pointer())
        return size, lambda index: b.load(b.gep(typed, [index], inbounds=True))

    def _unless_none(self, kind: Any, value: Any, target: Any, change: Callable[[Any], Any]) -> Any:
        given = self.context.make_helper(self.b, kind, value)
        result = cgutils.alloca_once_value(
            self.b, self.context.make_optional_none(self.b, target.type)
        )
        with self.b.if_then(cgutils.as_bool_bit(self.b, given.valid)):
            changed = self.context.make_optional_value(self.b, target.type, change(given.data))
            self.b.store(changed, result)
        return self.b.load(result)

    # Converting

    def convert(self, value: Any, source: Any, target: Any) -> Any:
        """The same value in another type. It stops if that cannot hold it."""
        b, context, source = self.b, self.context, types.unliteral(source)
        is_list = isinstance(source, types.List) and isinstance(target, types.List)
        if source == target or (is_list and source.dtype == target.dtype):
            return value
        if not fits(source, target):
            raise TypingError(because(f"a {source} stands where other values are {target}"))
        if isinstance(source, types.Optional) or isinstance(target, types.Optional):
            return self._convert_optional(value, source, target)
        if isinstance(source, types.Number | types.Boolean):
            return self._convert_number(value, source, target)
        if isinstance(source, types.Array):
            return self._convert_array(value, source, target)
        if isinstance(source, Record):
            parts = source.values(context, b, value), source.fields.values(), target.fields.values()
            return self.record(target, list(map(self.convert, *parts)))
        if source == CHARACTER:
            return self.of_values(target, [value])
        if isinstance(target, types.Set):
            listed = types.List(target.dtype)
            items = self.convert(value, source, listed)
            return self.call(written("items", "return set(items)"), [listed], [items])
        return self._convert_sequence(value, source, target)

    def _misfit(self, condition: Any, source: Any, target: Any) -> None:
        self.refuse(condition, RulesError, _MISFIT.format(source, target))

    def _convert_optional(self, value: Any, source: Any, target: Any) -> Any:
        if source == types.none:
            return self.context.make_optional_none(self.b, target.type)
        if not isinstance(source, types.Optional):
            inner = self.convert(value, source, target.type)
            return self.context.make_optional_value(self.b, target.type, inner)
        if isinstance(target, types.Optional):
            return self._unless_none(
                source, value, target, lambda inner: self.convert(inner, source.type, target.type)
            )
        given = self.context.make_helper(self.b, source, value)
        self._misfit(self.b.not_(cgutils.as_bool_bit(self.b, given.valid)), None, target)
        return self.convert(given.data, source.type, target)

    def _convert_number(self, value: Any, source: Any, target: Any) -> Any:
        result = self.context.cast(self.b, value, source, target)
        if source != types.boolean:
            back = self.context.cast(self.b, result, target, source)
            is_float = isinstance(source, types.Float)
            differs = (self.b.fcmp_ordered if is_float else self.b.icmp_signed)("!=", back, value)
            if (
                not is_float
                and isinstance(target, types.Integer)
                and source.signed != target.signed
            ):
                signed = value if source.signed else result
                differs = self.b.or_(differs, self.b.icmp_signed("<", signed, signed.type(0)))
            self._misfit(differs, source, target)
        return result

    def _convert_array(self, value: Any, source: Any, target: Any) -> Any:
        if source.dtype != target.dtype:  # numba widens what NumPy leaves narrow
            low, high = limits(as_dtype(target.dtype))
            bounds = WORD(low), WORD(min(high, 2**63 - 1))
            is_within = self.call(
                is_array_within, (source, types.int64, types.int64), (value, *bounds)
            )
            self._misfit(self.b.not_(is_within), source.dtype, target.dtype)
        shape = cgutils.unpack_tuple(self.b, self.context.make_helper(self.b, source, value).shape)
        result = self.array(target, shape)
        self.call(_copy_items, (target, source), (result, value))
        return result

    def _convert_sequence(self, value: Any, source: Any, target: Any) -> Any:
        is_fixed = isinstance(target, types.BaseTuple) or target == CHARACTER
        wanted = [CHARACTER] if target == CHARACTER else list(target) if is_fixed else None
        if isinstance(source, types.BaseTuple):
            parts = cgutils.unpack_tuple(self.b, value, len(source))
            values = list(
                map(self.convert, parts, source, wanted or [item_of(target)] * len(parts))
            )
        elif getattr(source, "is_empty", False) and wanted is None:
            return (
                self.empty_list(target)
                if isinstance(target, types.List)
                else self.of_values(target, [])
            )
        else:
            size, item_at = self.view(source, value)
            if wanted is None:
                own, new = item_of(source), item_of(target)
                return self.filled(target, size, lambda i: self.convert(item_at(i), own, new))
            self._misfit(
                self.b.icmp_signed("!=", size, WORD(len(wanted))),
                "sequence of another length",
                target,
            )
            values = [
                self.convert(item_at(WORD(i)), item_of(source), kind)
                for i, kind in enumerate(wanted)
            ]
        if wanted is None:
            return self.of_values(target, values)
        return values[0] if target == CHARACTER else self.context.make_tuple(self.b, target, values)

    def empty_list(self, kind: Any) -> Any:
        """With room for the few items that most lists get."""
        return NativeList.with_room(self.context, self.b, kind, WORD(0), WORD(12)).value

    # Copying

    def copy(self, value: Any, kind: Any, is_deep: bool) -> Any:
        def inner(item: Any, own: Any) -> Any:
            return self.copy(item, own, True) if is_deep else item

        if not can_change(kind):
            return value
        if isinstance(kind, types.Array):
            return self._copy_array(value, kind)
        if isinstance(kind, types.Optional):
            return self._unless_none(kind, value, kind, lambda v: self.copy(v, kind.type, is_deep))
        if isinstance(kind, Record):
            values = kind.values(self.context, self.b, value)
            return self.record(kind, list(map(inner, values, kind.fields.values())))
        if isinstance(kind, types.BaseTuple):
            parts = cgutils.unpack_tuple(self.b, value, len(kind))
            return self.context.make_tuple(self.b, kind, list(map(inner, parts, kind)))
        if isinstance(kind, types.Set):
            return self.call(written("items", "return items.copy()"), [kind], [value])
        size, item_at = self.view(kind, value)
        return self.filled(kind, size, lambda index: inner(item_at(index), kind.dtype))

    def _copy_array(self, value: Any, kind: Any) -> Any:
        if kind.layout != "C":
            return self._convert_array(value, kind, kind.copy(layout="C", readonly=False))
        given = self.context.make_helper(self.b, kind, value)
        result = self.array(kind, cgutils.unpack_tuple(self.b, given.shape))
        data = self.context.make_helper(self.b, kind, result).data
        cgutils.raw_memcpy(self.b, data, given.data, given.nitems, as_dtype(kind.dtype).itemsize)
        return result


def can_change(kind: Any) -> bool:
    """Whether it is or holds something that can be changed in place."""
    if isinstance(kind, types.BaseTuple):
        return any(map(can_change, kind))
    if isinstance(kind, types.Optional | Items):
        return can_change(kind.dtype if isinstance(kind, Items) else kind.type)
    return isinstance(kind, types.List | types.Set | types.Array | Record)


def _copy_items(target: Any, source: Any) -> None:
    flat, index = target.flat, 0
    for item in source.flat:
        flat[index] = item
        index += 1  # noqa: SIM113
