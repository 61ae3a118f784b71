"""Lowers the reading and storing of items in users' code."""

import operator
from typing import Any

from numba import types

from mcts.compile.arithmetic import is_whole
from mcts.compile.careful_values import INT64, UINT64, ValueLower, is_number, plain_type
from mcts.compile.native_types import WORD
from mcts.compile.numba_adapter import NativeList, as_dtype, cgutils, impl_ret_borrowed

_OUTSIDE = "index is out of bounds"


class ItemLower(ValueLower):
    def _item(self, kind: Any, expression: Any) -> Any:
        index = expression.index if expression.op == "getitem" else expression.index_var
        if index is None or not self._is_one_item(expression.value, index):
            return None
        whole, value = self.typeof(expression.value.name), self.loadvar(expression.value.name)
        item, places = _item_type(whole), self._places(whole, value, index)
        if isinstance(whole, types.List):
            found = NativeList(self.context, self.builder, whole, value).getitem(*places)
            found = impl_ret_borrowed(self.context, self.builder, item, found)
        else:
            found = self._unchecked(operator.getitem, item, whole, value, places)
        return self.context.cast(self.builder, found, item, kind)

    def _is_one_item(self, whole: Any, index: Any) -> bool:
        """Then we check the index: numba's check is slower, leaves vector lanes, or is missing."""
        kind, given = self.typeof(whole.name), self._type(index)
        if isinstance(kind, types.NumpyFlatType):
            return is_whole(given)
        if isinstance(kind, types.Array) and kind.ndim > 1:
            return isinstance(given, types.BaseTuple) and list(given) == [INT64] * kind.ndim
        is_row = isinstance(kind, types.List) or (isinstance(kind, types.Array) and kind.ndim == 1)
        return is_row and isinstance(given, types.Integer)

    def _places(self, whole: Any, value: Any, index: Any) -> list[Any]:
        """Where the item is along each axis."""
        b = self.builder
        if getattr(whole, "ndim", 1) == 1:
            size = self.context.get_function(len, INT64(whole))(b, [value])
            return [self._place(self._word(index), size)]
        sizes = cgutils.unpack_tuple(b, self.context.make_helper(b, whole, value).shape)
        return list(
            map(self._place, cgutils.unpack_tuple(b, self._value(index), whole.ndim), sizes)
        )

    def _place(self, index: Any, size: Any) -> Any:
        b, from_end = self.builder, self.builder.add(index, size)
        if self._in_lanes:
            place = b.select(self._checked.is_negative(index), from_end, index)
            self._refuse(is_outside := b.icmp_unsigned(">=", place, size), IndexError, _OUTSIDE)
            return b.select(is_outside, WORD(0), place)
        before = b.block
        with b.if_then(b.icmp_unsigned(">=", index, size), likely=False):
            self._refuse(b.icmp_unsigned(">=", from_end, size), IndexError, _OUTSIDE)
            after = b.block
        place = b.phi(WORD)
        place.add_incoming(index, before)
        place.add_incoming(from_end, after)
        return place

    def _unchecked(
        self, operation: Any, returns: Any, whole: Any, value: Any, places: list[Any], *item: Any
    ) -> Any:
        """Numba takes an unsigned index as it is."""
        kind, index = INT64, places[0]
        if isinstance(whole, types.Array):
            kind = types.UniTuple(UINT64, len(places))
            index = self.context.make_tuple(self.builder, kind, places)
        self.context.enable_boundscheck = False
        call = returns(whole, kind, *[_item_type(whole)] * len(item))
        result = self.context.get_function(operation, call)(self.builder, (value, index, *item))
        self.context.enable_boundscheck = True
        return result

    def _require_storable(self, whole: Any, source: Any) -> None:
        item, kind, value = _item_type(whole), self.typeof(source.name), self.loadvar(source.name)
        is_exact = isinstance(whole, types.List | types.DictType)  # an array may drop a fraction
        if is_exact or (isinstance(item, types.Integer) and is_whole(plain_type(kind))):
            self._require_same_as(item, kind, value)
        elif isinstance(item, types.Integer) and isinstance(kind, types.Float):
            self._checked.require_whole_range(value)
            self._require_same_as(item, INT64, self.builder.fptosi(value, WORD))

    def _require_items_fit(self, array: Any, source: Any) -> None:
        kind = self._type(source)
        is_flat = isinstance(kind, types.List | types.UniTuple) and plain_type(kind.dtype) == INT64
        if is_flat and isinstance(array.dtype, types.Integer) and array.dtype.bitwidth < 64:
            self._require_all_within(as_dtype(array.dtype), kind, self._value(source))

    def lower_setitem(self, target: Any, index: Any, source: Any, signature: Any) -> Any:
        whole, item = self._type(target), _item_type(self._type(target))
        self._require_storable(whole, source)
        is_plain = is_number(self._type(source)) or self.typeof(source.name) == item
        if not (is_plain and self._is_one_item(target, index)):
            return super().lower_setitem(target, index, source, signature)
        value, new = self.loadvar(target.name), self.loadvar(source.name)
        new = self.context.cast(self.builder, new, self.typeof(source.name), item)
        places = self._places(whole, value, index)
        if isinstance(whole, types.List):
            return NativeList(self.context, self.builder, whole, value).setitem(*places, new, True)
        return self._unchecked(operator.setitem, types.none, whole, value, places, new)


def _item_type(whole: Any) -> Any:
    if isinstance(whole, types.DictType):
        return whole.value_type
    return getattr(getattr(whole, "array_type", whole), "dtype", None)
