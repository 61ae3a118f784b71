"""The numba types that stand for our layouts, and how Python values become them."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import NativeValue, box, models, register_model, unbox

from mcts.compile.layouts import Layout, has_data

WORD = ir.IntType(64)
BYTE_POINTER = ir.IntType(8).as_pointer()


class Struct(types.IterableType):
    """A compiled object: its data fields by value, and its static fields in the type."""

    def __init__(self, cls: type, fields: dict[str, Any], statics: dict[str, Any]) -> None:
        self.cls, self.fields, self.statics = cls, fields, statics
        self._key = (cls, tuple(fields.items()), repr(statics))
        super().__init__(cls.__name__)

    @property
    def key(self) -> Any:
        return self._key

    def __hash__(self) -> int:
        return hash((self.cls, len(self.fields)))

    @property
    def iterator_type(self) -> Any:
        from mcts.compile.structs import iterator_over

        return iterator_over(self)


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


def numba_type(layout: Layout) -> Any:
    parts = [numba_type(part) for part in layout.parts if has_data(part)]
    match layout.kind:
        case "scalar":
            return from_dtype(layout.detail)
        case "array":
            return types.Array(from_dtype(layout.detail[0]), layout.detail[1], "C")
        case "tuple":
            return types.BaseTuple.from_types(parts, layout.detail)
        case "list":
            return types.List(parts[0])
        case "buffer":
            return Pointer(layout.detail)
        case "states":
            return Pointer(parts[0], layout.detail)
        case "held":
            return BORROWED
        case "object":
            return OWNED
    named = dict(zip(layout.names, layout.parts))
    fields = dict(zip((name for name, part in named.items() if has_data(part)), parts))
    statics = {name: part.detail for name, part in named.items() if part.kind == "static"}
    return Struct(layout.detail, fields, statics)


@register_model(Struct)
class _StructModel(models.StructModel):
    def __init__(self, manager: Any, struct: Struct) -> None:
        super().__init__(manager, struct, list(struct.fields.items()))

    # As one value, not a list of its fields: far less code before inlining.
    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def get_return_type(self) -> Any:
        return self.get_value_type()

    def get_data_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    from_argument = as_return = from_return = as_data = from_data = as_argument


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


@unbox(Struct)
def _unbox_struct(struct: Struct, data: Any, c: Any) -> Any:
    fields = [
        c.unbox(kind, c.pyapi.tuple_getitem(data, index))
        for index, kind in enumerate(struct.fields.values())
    ]
    value = make_struct(c.context, c.builder, struct, [field.value for field in fields])
    return NativeValue(value, is_error=c.pyapi.c_api_error())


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
