"""Compiled objects in numba: their fields, constants, properties, methods and iteration."""

import functools
import inspect
import operator
from types import FunctionType
from typing import Any

from numba import TypingError, types
from numba.extending import infer_getattr, lower_builtin, lower_getattr_generic

from mcts.compile.constants import Fixed, as_constant
from mcts.compile.explain import because
from mcts.compile.fingerprint import MEMOISED, member
from mcts.compile.functions import (
    bind_arguments,
    call_signature,
    compile_inner,
    emit_call,
    form_of,
    function_callee,
    template,
    users_constant,
)
from mcts.compile.native_types import make_struct
from mcts.compile.numba_adapter import (
    AbstractTemplate,
    AttributeTemplate,
    Callee,
    RefType,
    cgutils,
    impl_ret_borrowed,
    infer_global,
    iternext_impl,
    signature,
)
from mcts.compile.struct_types import Struct, StructIterator
from mcts.native.memory import Sized
from mcts.support.origins import is_our_package

_MISSING = object()


def static_value(struct: Struct, name: str, error: Any) -> Any:
    """A static field or a class's constant. Raises `error` for anything else."""
    # The adapter's constants are the user's names for the players.
    is_users = not is_our_package(struct.cls) or hasattr(struct.cls, "seat_names")
    if name in struct.statics:
        value = struct.statics[name]
        return (
            users_constant(getattr(value, "value", value) if isinstance(value, Fixed) else value)
            if is_users
            else value
        )
    value = member(struct.cls, name, _MISSING)
    is_field = name in struct.fields or name in getattr(struct.cls, "__dataclass_fields__", ())
    if is_field or value is _MISSING or hasattr(value, "__get__"):
        raise error
    return users_constant(value) if is_users else as_constant(value)


@functools.cache
def method_template(function: Any) -> Any:
    def typer(self: Any, arguments: tuple, keywords: dict) -> Any:
        return call_signature(function, (self.this, *arguments), keywords).as_method()

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return emit_call(context, builder, function, call.args, values)

    return template(function.__name__, typer, emit, function)


def _is_sized(field: Any) -> bool:
    return isinstance(field, Struct) and field.cls is Sized


@infer_getattr
class _Attributes(AttributeTemplate):
    key = Struct

    def generic_resolve(self, struct: Struct, name: str) -> Any:
        if name in struct.fields:
            field = struct.fields[name]
            return self.generic_resolve(field, "array") if _is_sized(field) else field
        defined = member(struct.cls, name)
        if isinstance(defined, FunctionType | MEMOISED):
            return types.BoundFunction(method_template(form_of(defined)), struct)
        if isinstance(defined, staticmethod):
            return function_callee(defined.__func__).kind
        if isinstance(defined, property) and defined.fget:
            return compile_inner(defined.fget, (struct,)).signature.return_type
        unusable = TypingError(
            because(f"{struct} has no `{name}` that is a method, or data that can be compiled")
        )
        return self.context.resolve_value_type(static_value(struct, name, unusable))


@lower_getattr_generic(Struct)
def _get_attribute(context: Any, builder: Any, struct: Struct, value: Any, name: str) -> Any:
    if name in struct.fields:
        field = builder.extract_value(value, list(struct.fields).index(name))
        if _is_sized(struct.fields[name]):
            return _get_attribute(context, builder, struct.fields[name], field, "array")
        return impl_ret_borrowed(context, builder, struct.fields[name], field)
    defined = member(struct.cls, name)
    if isinstance(defined, staticmethod):
        return context.get_dummy_value()
    if isinstance(defined, property):
        return emit_call(context, builder, defined.fget, (struct,), (value,))
    constant = static_value(struct, name, AssertionError)
    kind = context.typing_context.resolve_value_type(constant)
    return context.get_constant_generic(builder, kind, constant)


@functools.cache
def constructor(cls: Any) -> Callee:
    """How compiled code makes an object of a compiled class: its arguments become its fields."""

    def typer(_: Any, arguments: tuple, keywords: dict) -> Any:
        kinds = bind_arguments(cls, arguments, keywords)
        kinds = tuple(types.int64 if isinstance(kind, types.Integer) else kind for kind in kinds)
        struct = Struct(cls, dict(zip(inspect.signature(cls).parameters, kinds)), {})
        return signature(struct, *kinds).replace(pysig=inspect.signature(cls))

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        struct = make_struct(context, builder, call.return_type, values)
        return impl_ret_borrowed(context, builder, call.return_type, struct)

    return Callee(template(cls.__name__, typer, emit))


def checked_item(sequence: Any, index: int) -> Any:
    """Indexing as a user's code expects it: from the end if negative, and never out of range."""
    if not -len(sequence) <= index < len(sequence):
        raise IndexError("index out of range")
    return sequence[index + len(sequence) if index < 0 else index]


def _is_filled(sequence: Any) -> bool:
    return len(sequence) > 0


def _is_empty(sequence: Any) -> bool:
    return len(sequence) == 0


def _contains(sequence: Any, wanted: Any) -> bool:
    for item in sequence:  # noqa: SIM110 - numba has no generator expressions
        if item == wanted:
            return True
    return False


def _define_operator(operation: Any, definition: Any) -> None:
    """Make an operator work on compiled sequences. `definition` is a function or a method name."""

    def body(struct: Struct) -> Any:
        return (
            form_of(member(struct.cls, definition)) if isinstance(definition, str) else definition
        )

    @infer_global(operation)
    class _Typer(AbstractTemplate):
        def generic(self, arguments: tuple, keywords: dict) -> Any:
            struct = arguments[0]
            is_taken = hasattr(struct, "has_own_operators") and len(arguments) > 1
            method = definition if isinstance(definition, str) else "__len__"
            if (
                isinstance(struct, Struct)
                and inspect.isfunction(member(struct.cls, method))
                and not is_taken
            ):
                return call_signature(body(struct), arguments, keywords)
            return None

    @lower_builtin(operation, Struct)
    @lower_builtin(operation, Struct, types.Any)
    @lower_builtin(operation, Struct, types.Any, types.Any)
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        is_checked = operation is operator.getitem and context.enable_boundscheck
        is_checked = is_checked and inspect.isfunction(member(call.args[0].cls, "__len__"))
        function = checked_item if is_checked else body(call.args[0])
        return emit_call(context, builder, function, call.args, values)


_define_operator(len, "__len__")
_define_operator(operator.getitem, "__getitem__")
_define_operator(operator.setitem, "__setitem__")
_define_operator(bool, _is_filled)
_define_operator(operator.not_, _is_empty)
_define_operator(operator.contains, _contains)


@lower_builtin("getiter", Struct)
def _start_iterating(context: Any, builder: Any, call: Any, values: Any) -> Any:
    count = emit_call(context, builder, member(call.args[0].cls, "__len__"), call.args, values)
    rest = cgutils.alloca_once_value(builder, values[0])
    index = cgutils.alloca_once_value(builder, context.get_constant(types.int64, 0))
    iterator = make_struct(context, builder, call.return_type, (values[0], rest, count, index))
    return impl_ret_borrowed(context, builder, call.return_type, iterator)


@lower_builtin("iternext", StructIterator)
@iternext_impl(RefType.NEW)
def _next_item(context: Any, builder: Any, call: Any, values: Any, result: Any) -> None:
    """By `first_and_rest` if the sequence has it, which is quicker for bits; or else by index."""
    struct = call.args[0].sequence
    sequence, rest, count, position = cgutils.unpack_tuple(builder, values[0], 4)
    index = builder.load(position)
    has_more = builder.icmp_signed("<", index, count)
    result.set_valid(has_more)
    with builder.if_then(has_more):
        if walk := member(struct.cls, "first_and_rest"):
            pair = emit_call(context, builder, walk, (struct,), (builder.load(rest),))
            item = builder.extract_value(pair, 0)
            builder.store(builder.extract_value(pair, 1), rest)
        else:
            by_index = form_of(member(struct.cls, "__getitem__"))
            item = emit_call(context, builder, by_index, (struct, types.int64), (sequence, index))
        result.yield_(item)
        builder.store(cgutils.increment_index(builder, index), position)
