"""Decorators that say how code is compiled. They compile nothing themselves."""

import copy
import dataclasses
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar

from mcts.errors import InputError

Marked = TypeVar("Marked")


def compiled(cls: Marked) -> Marked:
    """Let the search run this class's methods as native code. They stay plain Python too.

    The class is a NamedTuple or a frozen dataclass. Its fields are data, so new values compile
    nothing. The functions that its methods call are compiled with it, and need no decorator.
    """
    if not isinstance(cls, type):
        raise InputError("@mcts.compiled goes on a class; the functions it calls need no decorator")
    cls.__compiled__ = True  # type: ignore[attr-defined]
    return cls


def is_compiled(thing: Any) -> bool:
    """Whether this class, or this object's class, is marked `@compiled`. It is not inherited."""
    return "__compiled__" in vars(thing if isinstance(thing, type) else type(thing))


def compiles_as(native_form: Callable[..., Any]) -> Callable[[Marked], Marked]:
    """Have compiled code call `native_form` where it calls the decorated function."""

    def mark(function: Marked) -> Marked:
        function.native_form = native_form  # type: ignore[attr-defined]
        return function

    return mark


def primitive(function: Marked) -> Marked:
    """Mark a function that compiles to the instructions given for it among the intrinsics."""
    function.is_primitive = True  # type: ignore[attr-defined]
    return function


def outlined(function: Marked) -> Marked:
    """Keep a large or rarely used function out of its callers. All others are inlined."""
    function.is_outlined = True  # type: ignore[attr-defined]
    return function


def vectorised(function: Marked) -> Marked:
    """Insist on vector instructions for this function's loop, whose rounds must be independent."""
    function.is_vectorised = True  # type: ignore[attr-defined]
    return function


def over_floats(function: Marked) -> Marked:
    """Likewise for a loop over 32-bit floats. It takes 16 at a time, on every processor."""
    function.is_over_floats = True  # type: ignore[attr-defined]
    return function


def careful(function: Marked) -> Marked:
    """Compile one of our functions with the checks that users' code gets."""
    function.is_careful = True  # type: ignore[attr-defined]
    return function


def ordinary(function: Marked) -> Marked:
    """Also rewrite it as users' code is, so that it can take whatever theirs gives."""
    function.is_ordinary = True  # type: ignore[attr-defined]
    return careful(function)


def careful_for_users(function: Any) -> Any:
    """Compile it with those checks only where users' code calls it."""
    function.careful_form = careful(FunctionType(function.__code__, function.__globals__))
    return function


def derived() -> Any:
    """A dataclass field that is worked out from the settings, and is not one of them."""
    return dataclasses.field(init=False, repr=False, compare=False)


def with_derived(part: Marked, **values: Any) -> Marked:
    """A copy of a frozen dataclass, with these `derived` fields filled in."""
    filled = copy.copy(part)
    vars(filled).update(values)
    return filled


class Static:
    """A field's value that is fixed when compiling: `if self.field:` then costs nothing.

    The branch that is not taken is not even compiled. A field that is None or a compiled object,
    and a class attribute, are fixed in the same way.
    """

    def __init__(self, value: Any) -> None:
        self.value = value

    def __bool__(self) -> bool:
        return bool(self.value)

    def __repr__(self) -> str:
        return f"Static({self.value!r})"


class StaticInt(int):
    """An integer field that is fixed when compiling, so that loops over it unroll."""
