"""Lays users' constant lists, dicts, records and text out in a kernel's read-only memory."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from mcts.compile.constants import Fixed
from mcts.compile.data_types import CHARACTER, Items, Member, Record, Table
from mcts.compile.inference import attributes_of
from mcts.compile.native_types import BYTE_POINTER, WORD
from mcts.compile.numba_adapter import lower_constant
from mcts.native.bits import digest, word

_FEW_KEYS = 6  # which are quicker to go through than to hash


class _Writer:
    def __init__(self, context: Any, module: Any) -> None:
        self._context, self._module = context, module

    def _stored(self, constant: Any, is_writable: bool = False) -> Any:
        variable = ir.GlobalVariable(
            self._module, constant.type, self._module.get_unique_name("fixed")
        )
        variable.linkage, variable.initializer, variable.align = "internal", constant, 8
        variable.global_constant = not is_writable
        return variable.bitcast(BYTE_POINTER)

    def constant(self, kind: Any, value: Any) -> Any:
        native = self._context.get_value_type(kind)
        if isinstance(kind, types.Optional):
            inner = (
                self._context.get_value_type(kind.type)(None)
                if value is None
                else self.constant(kind.type, value)
            )
            return native([inner, ir.IntType(1)(value is not None)])
        if isinstance(kind, types.BaseTuple):
            return native(list(map(self.constant, kind, value)))
        if isinstance(kind, Record):
            parts = [self.constant(own, attributes_of(value)[n]) for n, own in kind.fields.items()]
            return self._stored(kind.struct(self._context)(parts), is_writable=True)
        if isinstance(kind, Table):
            keys = list(value)
            more = [self.constant(kind.fields["places"], _places(kind.dtype, keys))]
            more += (
                [self.constant(kind.fields["values"], list(value.values()))]
                if kind.flavour is dict
                else []
            )
            return native([*self._items(kind.dtype, keys), *more])
        if isinstance(kind, Items):
            return native(self._items(kind.dtype, list(value)))
        if isinstance(kind, types.Array):
            return self._array(native, np.ascontiguousarray(value))
        if isinstance(kind, Member) or kind == CHARACTER:
            return WORD(ord(value) if kind == CHARACTER else list(kind.cls).index(value))
        return native(float(value) if isinstance(kind, types.Float) else word(int(value)))

    def _items(self, item: Any, values: list[Any]) -> list[Any]:
        whole = ir.ArrayType(self._context.get_value_type(item), len(values))
        return [
            self._stored(whole([self.constant(item, each) for each in values])),
            WORD(len(values)),
        ]

    def _array(self, native: Any, array: np.ndarray) -> Any:
        data = self._stored(
            ir.ArrayType(ir.IntType(8), array.nbytes)(bytearray(array.tobytes())), True
        )
        owner, parent, _, _, pointer, sizes, _ = native.elements
        counts = WORD(array.size), WORD(array.itemsize)
        return native(
            [
                owner(None),
                parent(None),
                *counts,
                data.bitcast(pointer),
                sizes(list(array.shape)),
                sizes(list(array.strides)),
            ]
        )


def is_hashed(key: Any) -> bool:
    """Whether Python can work out where compiled code will look for keys of this type."""
    return all(map(is_hashed, key)) if isinstance(key, types.BaseTuple) else key == types.int64


def _places(kind: Any, keys: list[Any]) -> list[int]:
    """A hash table of the keys' places, with -1 in its gaps; or none, to go through the keys."""
    if len(keys) <= _FEW_KEYS or not is_hashed(kind):
        return []
    places = [-1] * (2 << len(keys).bit_length())
    for place, key in enumerate(keys):
        at = digest(key) % len(places)
        while places[at] >= 0:
            at = (at + 1) % len(places)
        places[at] = place
    return places


@lower_constant(Items)
@lower_constant(Record)
@lower_constant(Member)
@lower_constant(type(CHARACTER))
def _lower(context: Any, builder: Any, kind: Any, constant: Fixed) -> Any:
    return _Writer(context, builder.module).constant(kind, constant.value)
