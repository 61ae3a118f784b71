"""The numba types of compiled objects, and of the layouts that they are made of."""

from types import FunctionType
from typing import Any

from numba import TypingError, types
from numba.extending import NativeValue, models, register_model, unbox

from mcts.compile.fingerprint import member
from mcts.compile.functions import compile_inner, form_of
from mcts.compile.native_types import make_struct
from mcts.support.origins import is_our_package


class Struct(types.IterableType):
    """A compiled object: its data fields by value, and its static fields in the type."""

    def __init__(self, cls: type, fields: dict[str, Any], statics: dict[str, Any]) -> None:
        self.cls, self.fields, self.statics = cls, fields, statics
        self._identity = (cls, tuple(fields.items()), repr(statics))
        super().__init__(cls.__name__)

    @property
    def key(self) -> Any:
        return self._identity

    def __hash__(self) -> int:
        return hash((self.cls, len(self.fields)))

    @property
    def iterator_type(self) -> Any:
        item = form_of(member(self.cls, "__getitem__"))
        if not isinstance(item, FunctionType):
            raise TypingError(f"{self} cannot be unpacked or looped over; use its fields")
        return StructIterator(self, compile_inner(item, (self, types.int64)).signature.return_type)

    @property
    def has_users_code(self) -> bool:
        parts = [kind for kind in self.fields.values() if isinstance(kind, Struct)]
        return not is_our_package(self.cls) or any(part.has_users_code for part in parts)


class StructIterator(types.SimpleIteratorType):
    def __init__(self, sequence: Struct, item: Any) -> None:
        self.sequence = sequence
        super().__init__(f"iter({sequence})", item)

    @property
    def key(self) -> Any:
        return self.sequence


@register_model(Struct)
class StructModel(models.StructModel):
    def __init__(self, manager: Any, struct: Struct) -> None:
        super().__init__(manager, struct, list(struct.fields.items()))
        self._manager = manager
        self._is_counted = any(manager[k].contains_nrt_meminfo() for k in struct.fields.values())

    def contains_nrt_meminfo(self) -> bool:
        """Numba would look through every field again, at each assignment."""
        return self._is_counted

    def traverse(self, builder: Any) -> list[Any]:
        """Numba would emit code to take every field apart, at each assignment."""
        parts = super().traverse(builder)
        return [part for part in parts if self._manager[part[0]].contains_nrt_meminfo()]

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


@register_model(StructIterator)
class _IteratorModel(models.StructModel):
    def __init__(self, manager: Any, iterator: StructIterator) -> None:
        sequence, index = map(types.EphemeralPointer, (iterator.sequence, types.int64))
        members = [
            ("owner", iterator.sequence),
            ("rest", sequence),
            ("count", types.int64),
            ("index", index),
        ]
        super().__init__(manager, iterator, members)


@unbox(Struct)
def _unbox_struct(struct: Struct, data: Any, c: Any) -> Any:
    fields = [
        c.unbox(kind, c.pyapi.tuple_getitem(data, index))
        for index, kind in enumerate(struct.fields.values())
    ]
    value = make_struct(c.context, c.builder, struct, [field.value for field in fields])
    return NativeValue(value, is_error=c.pyapi.c_api_error())
