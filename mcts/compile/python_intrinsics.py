"""The instructions behind the primitives of `python_calls.py`."""

from typing import Any

from numba import types

from mcts.compile.intrinsics import external_call, register
from mcts.compile.native_types import BORROWED, BYTE_POINTER, OWNED, WORD, own
from mcts.compile.numba_adapter import cgutils
from mcts.native.python_calls import refuse_answer

_INT, _FLOAT = types.int64, types.float64


def _raise_if(context: Any, builder: Any, failed: Any) -> None:
    with builder.if_then(failed, likely=False):
        context.call_conv.return_exc(builder)


def _checked(context: Any, builder: Any, python_object: Any) -> Any:
    _raise_if(context, builder, cgutils.is_null(builder, python_object))
    return python_object


def _as_number(context: Any, builder: Any, answer: Any, kind: Any, source: Any = None) -> Any:
    """Turn a new reference into a number. `source` is the function that gave it."""
    api = context.get_python_api(builder)
    number = (api.long_as_longlong if kind == _INT else api.float_as_double)(answer)
    compare = builder.icmp_signed if kind == _INT else builder.fcmp_ordered
    may_have_failed = compare("==", number, number.type(-1))
    with builder.if_then(may_have_failed, likely=False), builder.if_then(api.c_api_error()):
        if source is not None:
            api.err_clear()
            refuse = api.unserialize(api.serialize_object(refuse_answer))
            api.call_function_objargs(refuse, [source, answer])
            api.decref(refuse)
        api.decref(answer)
        context.call_conv.return_exc(builder)
    api.decref(answer)
    return number


def _python_call(name: str, result: Any) -> None:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        api, objects, made = context.get_python_api(builder), [], []
        for kind, value in zip(call.args[1], cgutils.unpack_tuple(builder, values[1])):
            if kind not in (OWNED, BORROWED):
                value = api.long_from_longlong(context.cast(builder, value, kind, _INT))
                made.append(value)
            objects.append(builder.extract_value(value, 1) if kind == OWNED else value)
        answer = api.call_function_objargs(values[0], objects)
        for value in made:
            api.decref(value)
        _checked(context, builder, answer)
        if result == types.none:
            api.decref(answer)
            return context.get_dummy_value()
        if result != OWNED:
            return _as_number(context, builder, answer, result, values[0])
        owned = own(context, builder, answer)
        api.decref(answer)
        return owned

    def typer(_: Any, function: Any, *arguments: Any) -> Any:
        kinds = types.StarArgTuple.from_types([types.unliteral(kind) for kind in arguments])
        return result(BORROWED, kinds), emit

    typer.__name__ = name
    register(typer)


_python_call("call", OWNED)
_python_call("call_only", types.none)
_python_call("call_for_int", _INT)
_python_call("call_for_float", _FLOAT)


@register
def length(_: Any, sequence: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        count = external_call(builder, "PyObject_Size", WORD, builder.extract_value(values[0], 1))
        _raise_if(context, builder, builder.icmp_signed("<", count, WORD(0)))
        return count

    return _INT(OWNED), emit


@register
def list_item(_: Any, items: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return _checked(context, builder, context.get_python_api(builder).list_getitem(*values))

    return BORROWED(BORROWED, _INT), emit


@register
def number_of_item(_: Any, numbers: Any, sequence: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        api, items = context.get_python_api(builder), builder.extract_value(values[1], 1)
        item = external_call(builder, "PySequence_GetItem", BYTE_POINTER, items, values[2])
        number = api.object_getitem(values[0], _checked(context, builder, item))
        api.decref(item)
        return _as_number(context, builder, _checked(context, builder, number), _INT)

    return _INT(BORROWED, OWNED, _INT), emit
