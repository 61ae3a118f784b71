"""The numba type of each layout."""

from typing import Any

from numba import from_dtype, types
from numba.extending import typeof_impl

from mcts.compile.constants import Fixed
from mcts.compile.data_types import CHARACTER, Items, Member, Record, Table
from mcts.compile.inference import settled
from mcts.compile.layouts import Layout, Like, has_data
from mcts.compile.native_types import BORROWED, OWNED, Pointer
from mcts.compile.struct_types import Struct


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
        case "set":
            return types.Set(parts[0])
        case "items":
            return Items(parts[0], layout.detail)
        case "table":
            return Table(*parts)
        case "record":
            return Record(layout.detail, dict(zip(layout.names, parts)))
        case "optional":
            return types.Optional(parts[0])
        case "enum":
            return types.int64 if issubclass(layout.detail, int) else Member(layout.detail)
        case "char":
            return CHARACTER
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


@typeof_impl.register(Fixed)
def _type_of_constant(constant: Fixed, _: Any) -> Any:
    return numba_type(settled(constant.layout))


@typeof_impl.register(types.TypeRef)
def _type_of_reference(reference: Any, _: Any) -> Any:
    return reference


@typeof_impl.register(Like)
def _type_of_like(like: Like, _: Any) -> Any:
    return types.TypeRef(numba_type(like.layout))
