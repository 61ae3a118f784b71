"""The numba types of ordinary data that numba lacks."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from mcts.compile.native_types import BYTE_POINTER, Pointer
from mcts.compile.numba_adapter import Conversion, cgutils
from mcts.compile.struct_types import Struct, StructModel


class _Character(types.Type):
    """A string of one character, as its code."""

    def unify(self, typing: Any, other: Any) -> Any:
        return other if is_text(other) else None


CHARACTER = _Character("str")


class Member(types.Type):
    """Of an enum that is not an IntEnum, as its place among the members."""

    def __init__(self, cls: Any) -> None:
        self.cls = cls
        super().__init__(cls.__name__)

    @property
    def key(self) -> Any:
        return self.cls


class Record(types.Type):
    """An object of a user's class. It is a pointer to its fields, so changes are shared."""

    def __init__(self, cls: Any, fields: dict[str, Any]) -> None:
        self.cls, self.fields = cls, fields
        super().__init__(cls.__name__)

    @property
    def key(self) -> Any:
        return self.cls, tuple(self.fields.items())

    def field_address(self, context: Any, builder: Any, record: Any, name: str) -> Any:
        whole = builder.bitcast(record, self.struct(context).as_pointer())
        return cgutils.gep_inbounds(builder, whole, 0, list(self.fields).index(name))

    def struct(self, context: Any) -> Any:
        return ir.LiteralStructType(list(map(context.get_value_type, self.fields.values())))

    def values(self, context: Any, builder: Any, record: Any) -> list[Any]:
        return [builder.load(self.field_address(context, builder, record, n)) for n in self.fields]


class _Stored:
    data: Any
    size: int

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> Any:
        return self.data[index]


class Items(Struct):
    """A sequence that never changes: a tuple of any length, a string, or a constant list.

    `flavour` is the class that it has in Python. With no `item` it is empty, and fits any type.
    """

    has_own_operators = True

    def __init__(self, item: Any, flavour: type, **more: Any) -> None:
        self.is_empty, self.flavour = item is None, flavour
        self.dtype = types.int64 if item is None else types.unliteral(item)
        fields = {"data": Pointer(self.dtype), "size": types.int64} | more
        super().__init__(_Stored, fields, {"flavour": flavour.__name__, "is_empty": self.is_empty})
        self.name = "str" if flavour is str else f"{flavour.__name__}({item or ''})"

    def can_convert_to(self, typing: Any, other: Any) -> Any:
        return (
            Conversion.safe
            if fits(self, other) and (self.is_empty or type(other) is Items)
            else None
        )

    def can_convert_from(self, typing: Any, other: Any) -> Any:
        return Conversion.safe if not self.is_empty and fits(other, self) else None

    def unify(self, typing: Any, other: Any) -> Any:
        if other == CHARACTER and is_text(self):
            return self
        if self.is_empty and isinstance(other, types.List | types.Set):
            return other
        if isinstance(other, types.BaseAnonymousTuple):
            items = list(other)
        elif isinstance(other, types.List | types.RangeType) or type(other) is Items:
            items = [] if getattr(other, "is_empty", False) else [other.iterator_type.yield_type]
        else:
            return None
        items += [] if self.is_empty else [self.dtype]
        if not items:
            return self
        item = typing.unify_types(*map(types.unliteral, items))
        flavour = getattr(other, "flavour", self.flavour) if self.is_empty else self.flavour
        return None if item is None else Items(item, flavour)


class Table(Items):
    """A constant dict or set: its keys, its values if any, and where each key's hash leads."""

    def __init__(self, key: Any, value: Any = None) -> None:
        values = {} if value is None else {"values": Items(value, tuple)}
        super().__init__(
            key, set if value is None else dict, places=Items(types.int64, tuple), **values
        )

    def unify(self, typing: Any, other: Any) -> Any:
        return other if isinstance(other, types.Set) and fits(self, other) else None


TEXT = Items(CHARACTER, str)


def is_text(kind: Any) -> bool:
    return kind == TEXT


def item_of(kind: Any) -> Any:
    """The type of a sequence's items, or None if it is no sequence of one type."""
    if isinstance(kind, types.List | types.Set | types.UniTuple | Items):
        return kind.dtype
    return types.int64 if isinstance(kind, types.RangeType) else None


def fits(source: Any, target: Any) -> bool:
    """Whether a value of one type may be converted to another. It is checked when that is done."""
    source, number = types.unliteral(source), types.Number | types.Boolean
    if source == target or (isinstance(source, number) and isinstance(target, number)):
        return True
    if isinstance(source, types.Optional) or isinstance(target, types.Optional):
        inner = [
            each.type if isinstance(each, types.Optional) else each for each in (source, target)
        ]
        return source == types.none or fits(*inner)
    if {source, target} == {CHARACTER, TEXT}:
        return True
    if isinstance(source, types.Array) and isinstance(target, types.Array):
        kinds = {isinstance(each.dtype, types.Integer) for each in (source, target)}
        return source.ndim == target.ndim and (source.dtype == target.dtype or kinds == {True})
    if isinstance(source, Record) and isinstance(target, Record):
        pairs = source.fields.values(), target.fields.values()
        return (source.cls, *source.fields) == (target.cls, *target.fields) and all(
            map(fits, *pairs)
        )
    if isinstance(source, types.BaseTuple) and isinstance(target, types.BaseTuple):
        is_alike = len(source) == len(target) and class_of(target) in (None, class_of(source))
        return is_alike and all(map(fits, source, target))
    if (
        getattr(source, "flavour", None) is dict
        or isinstance(target, Table | types.RangeType)
        or item_of(target) is None
    ):
        return False
    if isinstance(source, types.BaseTuple):
        return all(fits(part, item_of(target)) for part in source)
    if getattr(source, "is_empty", False):
        return True
    return item_of(source) is not None and fits(item_of(source), item_of(target))


def class_of(kind: Any) -> Any:
    """The user's class behind a type, or None."""
    if isinstance(kind, types.BaseNamedTuple):
        return kind.instance_class
    return kind.cls if isinstance(kind, Record | Member) else None


register_model(Items)(StructModel)
register_model(Table)(StructModel)


@register_model(_Character)
@register_model(Member)
class _WordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.IntType(64))


@register_model(Record)
class _RecordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, BYTE_POINTER)
