"""Turns numba's account of a failure into the user's file, line and reason."""

import linecache
import re
from pathlib import Path
from typing import Any

from mcts.errors import InputError
from mcts.support.origins import is_ours

_NOISE = re.compile(r"Failed in \w+ mode pipeline|During:|File \"|^\s*$")
_HINTS = {
    "Cannot resolve setattr: (Row)": "is this name in the part's node_fields?",
    "Type of variable": "a variable may have no value there, or comes from `:=`",
    "The use of yield": "write a loop or a list comprehension, not a generator expression",
    "Untyped global name": "compiled code can use numbers, tuples and NumPy arrays as constants",
    "Cannot unify": "a variable or a result must keep one type",
    "Can't unify return": "every `return` must give the same type",
}


class CompileError(InputError):
    """A compiled class uses something that cannot be compiled."""


def explain(error: Any, function: Any, callers: list[Any]) -> CompileError:
    code, place = function.__code__, getattr(error, "loc", None)
    file, line = code.co_filename, code.co_firstlineno
    if place is not None and place.filename == file:
        line = place.line
    elif found := re.search(rf'{re.escape(Path(file).name)}(?:", line | \()(\d+)', str(error)):
        line = int(found[1])
    source = linecache.getline(file, line).strip()
    message = f"{file}, line {line}: cannot compile `{source}`: {_reason(str(error))}"
    if is_ours(file) and (users := [f for f in callers if not is_ours(f.__code__.co_filename)]):
        caller = users[-1].__code__
        message += f" (called from {caller.co_filename}, {caller.co_name})"
    return CompileError(f"{message}. Without @mcts.compiled, any Python works.")


def _reason(text: str) -> str:
    lines = [line.strip() for line in re.sub(r"\x1b\[[\d;]*m", "", text).splitlines()]
    lines = [line for line in lines if not _NOISE.match(line)] or ["unsupported Python"]
    if call := next((line for line in lines if line.startswith(">>>")), None):
        return f"numba has no {call.removeprefix('>>> ')}"
    reason = re.sub(r",? defined at .*| ?Raised from .*", "", lines[0]).rstrip(".")[:200]
    hint = next((hint for start, hint in _HINTS.items() if reason.startswith(start)), None)
    return f"{reason} ({hint})" if hint else reason
