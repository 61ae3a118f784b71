"""Numbers the places in users' compiled code, so that an error there gets a file and a line.

A site's number depends only on the bytecode, so cached code stays right when lines move.
"""

import dis
import hashlib
from collections.abc import Callable, Iterable
from types import CodeType, FunctionType
from typing import Any

from mcts.compile.bytecode import text_of, with_nested
from mcts.native.marks import primitive

_STEP_BITS = 24


def _number(code: CodeType) -> int:
    text = f"{code.co_qualname}{text_of(code)}".encode(errors="replace")
    return int.from_bytes(hashlib.sha256(text).digest()[:4]) + 1


def _lines(code: CodeType) -> list[int]:
    steps = [step for part in with_nested(code) for step in dis.get_instructions(part)]
    return [(step.positions and step.positions.lineno) or code.co_firstlineno for step in steps]


def sites_by_line(code: CodeType) -> dict[int, int]:
    first = _number(code) << _STEP_BITS
    return {line: first + step for step, line in reversed(list(enumerate(_lines(code))))}


def raise_at(error: BaseException, sites: Iterable[int], functions: Iterable[CodeType]) -> None:
    """Raise the error with a frame for each site, the innermost first, as Python would have."""
    known = {_number(code): code for code in functions}

    def throw() -> None:
        raise error

    action: Callable[[], Any] | None = None
    for number, step in (divmod(site, 1 << _STEP_BITS) for site in dict.fromkeys(sites)):
        if code := known.get(number):
            action = _disguised(_calling(action) if action else throw, code, _lines(code)[step])
    error.__traceback__ = None
    (action or throw)()


def _calling(inner: Callable[[], Any]) -> Callable[[], None]:
    def call() -> None:
        inner()

    return call


def _disguised(function: Any, code: CodeType, line: int) -> Callable[[], Any]:
    """A function whose body, on the line after its `def`, seems to be a line of the user's."""
    place = {"co_filename": code.co_filename, "co_firstlineno": line - 1}
    body = function.__code__.replace(**place, co_name=code.co_name, co_qualname=code.co_qualname)
    return FunctionType(body, {}, closure=function.__closure__)


@primitive
def take_slip() -> int:
    """In a vectorised loop: the site of a slip since this was last called, or 0."""
    return 0


@primitive
def blame_site(site: int) -> None:
    """Give the error that is about to be raised this file and line."""
