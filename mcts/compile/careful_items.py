"""Lowers the reading and storing of items in users' code."""

import operator
from typing import Any

from numba import types

from mcts.compile.arithmetic import is_whole
from mcts.compile.careful_values import INT64, ValueLower, plain_type
from mcts.compile.native_types import WORD
from mcts.compile.numba_adapter import as_dtype


class ItemLower(ValueLower):
    def _item(self, kind: Any, expression: Any) -> Any:
        index = expression.index if expression.op == "getitem" else expression.index_var
        if index is None or (place := self._checked_index(expression.value, index)) is None:
            return None
        whole = self.typeof(expression.value.name)
        item = _item_type(whole)
        self.context.enable_boundscheck = False
        read = self.context.get_function(operator.getitem, item(whole, INT64))
        value = read(self.builder, (self.loadvar(expression.value.name), place))
        self.context.enable_boundscheck = True
        return self.context.cast(self.builder, value, item, kind)

    def _checked_index(self, whole: Any, index: Any) -> Any:
        """None, unless numba would not check it, or would leave vector lanes to do so."""
        kind, b = self.typeof(whole.name), self.builder
        is_row = self._in_lanes and isinstance(kind, types.Array) and kind.ndim == 1
        if not (is_row or isinstance(kind, types.NumpyFlatType)) or not is_whole(self._type(index)):
            return None
        size = self.context.get_function(len, INT64(kind))(b, [self.loadvar(whole.name)])
        place = self._word(index)
        place = b.select(self._checked.is_negative(place), b.add(place, size), place)
        is_outside = b.icmp_unsigned(">=", place, size)
        self._refuse(is_outside, IndexError, "index is out of bounds")
        return b.select(is_outside, WORD(0), place)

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
        if not isinstance(whole, types.NumpyFlatType):
            return super().lower_setitem(target, index, source, signature)
        write = self.context.get_function(operator.setitem, types.none(whole, INT64, item))
        place = self._checked_index(target, index)
        return write(self.builder, (self.loadvar(target.name), place, self._value(source, item)))


def _item_type(whole: Any) -> Any:
    if isinstance(whole, types.DictType):
        return whole.value_type
    return getattr(getattr(whole, "array_type", whole), "dtype", None)
