"""Users' own classes in compiled code: making their objects, and their fields and members."""

import dataclasses
import functools
import inspect
from types import FunctionType
from typing import Any

from numba import TypingError, types
from numba.extending import infer_getattr

from mcts.compile import functions
from mcts.compile.data_types import Member, Record, class_of
from mcts.compile.explain import because
from mcts.compile.fingerprint import is_generated, member
from mcts.compile.functions import by_types, compile_inner, written
from mcts.compile.layout_types import numba_type
from mcts.compile.numba_adapter import AttributeTemplate
from mcts.compile.ordinary.primitives import blank_record, to_word, typical
from mcts.compile.structs import method_template
from mcts.support.origins import is_library

_MISSING = object()


def init_fields(cls: Any) -> list[str]:
    return list(inspect.signature(cls).parameters)


@by_types
def make(named: Any, arguments: Any) -> Any:
    """An object of the class that a type without fields names, from all its arguments in order."""
    cls, examples = named.instance_type.cls, functions.examples()
    given = [f"arguments[{index}]" for index in range(len(arguments))]
    layout = examples and examples.of_class(cls)
    has_own_init = not (issubclass(cls, tuple) or is_generated(member(cls, "__init__")))
    if layout:
        kind = numba_type(layout)
    elif has_own_init or hasattr(cls, "__post_init__"):
        raise TypingError(
            because(
                f"a few random games made no {cls.__name__} that can be compiled, so its fields' "
                "types are unknown; make it a plain dataclass"
            )
        )
    else:
        kind = Record(cls, dict(zip(init_fields(cls), arguments)))
    names = {"like": types.TypeRef(kind), "blank_record": blank_record}
    if has_own_init:
        lines = ["made = blank_record(like)", f"init({', '.join(['made', *given])})"]
        return written(
            "named, arguments", *lines, "return made", init=member(cls, "__init__"), **names
        )
    values = dict(zip(init_fields(cls), given))
    if len(values) < len(init_fields(cls)):
        raise TypingError(because(f"with `*`, give {cls.__name__} all its arguments"))
    for field in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ():
        if not field.init and field.default_factory is not dataclasses.MISSING:
            raise TypingError(because(f"set {cls.__name__}.{field.name} in __post_init__"))
        if not field.init and field.default is not dataclasses.MISSING:
            values[field.name] = f"default_{field.name}"
            names[f"default_{field.name}"] = functions.users_constant(field.default)
    lines = [
        "made = blank_record(like)",
        *(f"made.{k} = {v}" for k, v in values.items() if k in kind.fields),
    ]
    lines += ["made.__post_init__()"] * hasattr(cls, "__post_init__")
    return written("named, arguments", *lines, "return made", **names)


def named(cls: type) -> Any:
    return types.TypeRef(Record(cls, {}))


def replacer(kind: Any, changed: tuple[str, ...]) -> Any:
    """`_replace`, or `dataclasses.replace`."""
    cls = class_of(kind)
    if cls is None or set(changed) - set(init_fields(cls)):
        raise TypingError(because(f"a {kind} cannot have {', '.join(changed)} replaced"))
    parts = "".join(f"{'new_' if name in changed else 'old.'}{name}, " for name in init_fields(cls))
    head = ", ".join(["old", *(f"new_{name}" for name in changed)])
    if isinstance(kind, Record):
        return written(head, f"return make(named, ({parts}))", make=make, named=named(cls))
    return written(head, f"return typical(cls({parts}))", typical=typical, cls=cls)


def getter(kind: Any, name: str) -> Any:
    """The function that works out an attribute which is neither a field nor a method, if any."""
    if isinstance(kind, types.Integer):  # an IntEnum's member is just its number
        cls = _enum_with(name)
        if name == "value":
            return written("number", "return number")
    else:
        cls = class_of(kind)
    if cls is None or name in getattr(kind, "fields", ()):
        return None
    if isinstance(kind, Member) and name in ("value", "name"):
        values = functions.users_constant([getattr(each, name) for each in cls])
        return written(
            "one",
            "return values[to_word(word, one)]",
            values=values,
            to_word=to_word,
            word=types.int64,
        )
    defined = member(cls, name, _MISSING)
    if isinstance(defined, property | functools.cached_property):
        return defined.fget if isinstance(defined, property) else defined.func
    if defined is _MISSING or hasattr(defined, "__get__"):
        return None
    return _constant(functions.users_constant(defined))


def _constant(value: Any) -> Any:
    return written("_", "return value", value=value)


def _enum_with(name: str) -> Any:
    owners = [
        cls
        for cls in functions.int_enums()
        if not is_library(cls) and isinstance(vars(cls).get(name), FunctionType | property)
    ]
    if len(owners) > 1:
        raise TypingError(because(f"two IntEnums have a `{name}`; rename one"))
    return owners[0] if owners else None


def _resolve(kind: Any, name: str) -> Any:
    if not functions.is_compiling():
        return None
    if isinstance(kind, Record) and name in kind.fields:
        return kind.fields[name]
    if function := getter(kind, name):
        return compile_inner(function, (types.unliteral(kind),)).signature.return_type
    cls = _enum_with(name) if isinstance(kind, types.Integer) else class_of(kind)
    defined = cls and member(cls, name)
    if isinstance(defined, staticmethod):
        return types.BoundFunction(method_template(_without_self(defined.__func__)), kind)
    if isinstance(defined, FunctionType) and not is_library(defined):
        return types.BoundFunction(method_template(defined), types.unliteral(kind))
    return None


def _without_self(function: Any) -> Any:
    names = ", ".join(inspect.signature(function).parameters)
    return written(f"_, {names}", f"return function({names})", function=function)


for _kind in (Record, Member, types.BaseNamedTuple, types.Integer):
    _members = {"key": _kind, "generic_resolve": lambda _, kind, name: _resolve(kind, name)}
    infer_getattr(type("_Members", (AttributeTemplate,), _members))
