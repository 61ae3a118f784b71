"""The numba types of our memory and of Python objects, and how Python values become them."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import NativeValue, box, models, register_model, unbox

from mcts.compile.numba_adapter import cgutils

WORD = ir.IntType(64)
BYTE_POINTER = ir.IntType(8).as_pointer()


class Pointer(types.Type):
    """A Buffer or States. `item` is a NumPy dtype for the former, a numba type for the latter."""

    def __init__(self, item: Any, in_columns: bool = False) -> None:
        self.item, self.in_columns = item, in_columns
        self.holds_states = not isinstance(item, np.dtype)
        super().__init__("Buffer")

    @property
    def key(self) -> Any:
        return self.holds_states, self.item, self.in_columns


class Row(types.Type):
    """One record of a Buffer, by reference."""

    def __init__(self, dtype: Any) -> None:
        self.record = dtype
        super().__init__("Row")

    @property
    def key(self) -> Any:
        return self.record


class Borrowed(types.Type):
    """A Python object that something else keeps alive."""


class Owned(types.Type):
    """A Python object that numba's reference counts keep alive."""


BORROWED = Borrowed("python object")
OWNED = Owned("counted python object")


@register_model(Pointer)
@register_model(Row)
@register_model(Borrowed)
class _AddressModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, BYTE_POINTER)


@register_model(Owned)
class _OwnedModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        members = [("meminfo", types.MemInfoPointer(types.voidptr)), ("object", BORROWED)]
        super().__init__(manager, kind, members)


def make_struct(context: Any, builder: Any, struct: Any, values: Any) -> Any:
    packed = ir.Constant(context.get_value_type(struct), ir.Undefined)
    for index, value in enumerate(values):
        packed = builder.insert_value(packed, value, index)
    return packed


def own(context: Any, builder: Any, python_object: Any) -> Any:
    """Take a new reference to a Python object."""
    api = context.get_python_api(builder)
    meminfo = api.nrt_meminfo_new_from_pyobject(cgutils.get_null_value(BYTE_POINTER), python_object)
    return make_struct(context, builder, OWNED, (meminfo, python_object))


@unbox(Pointer)
def _unbox_pointer(_: Any, address: Any, c: Any) -> Any:
    return NativeValue(c.pyapi.long_as_voidptr(address))


@unbox(Borrowed)
def _unbox_borrowed(_: Any, python_object: Any, c: Any) -> Any:
    return NativeValue(python_object)


@unbox(Owned)
def _unbox_owned(_: Any, python_object: Any, c: Any) -> Any:
    return NativeValue(own(c.context, c.builder, python_object))


@box(Owned)
def _box_owned(kind: Any, value: Any, c: Any) -> Any:
    python_object = c.builder.extract_value(value, 1)
    c.pyapi.incref(python_object)
    c.context.nrt.decref(c.builder, kind, value)
    return python_object
