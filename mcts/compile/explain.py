"""Turns numba's account of a failure into the user's files, lines and what to write there."""

import linecache
import re
from pathlib import Path
from typing import Any

from mcts.compile.sources import definition_of, unsupported_in
from mcts.errors import InputError
from mcts.support.origins import is_ours

_NOISE = re.compile(r"Failed in \w+ mode pipeline|During:|File \"|^\s*$")
_DETAILS = r",? defined at .*| ?Raised from .*|<iv=.*?>|\(func=.*?has_finalizer=\w+\)"
_OURS = re.compile(r"<<(.*?)>>", re.DOTALL)  # a reason of our own, however numba has wrapped it
_IN_CALLEE = "a function that it calls cannot be compiled"
_UNEXPLAINED = "numba gives no reason; split the line up, and keep None and objects out of sets"
_HINTS = {
    "Type of variable": "a variable may have no value there",
    "Cannot infer the type": "start this list or set with an item, so that its type is known",
    "Untyped global name": "call only your own functions, NumPy's, math's and common built-ins",
    "Cannot unify": "a variable or a result must keep one type",
    "Can't unify return": "every `return` must give the same type, or None",
    "Cannot resolve setattr: (Row)": "is this name in the part's node_fields?",
    "Cannot resolve setattr": "compiled code cannot change the game, or a named tuple",
    "Unknown attribute": "write it as a loop, or with other methods",
}


class CompileError(InputError):
    """A compiled class uses things that cannot be compiled."""

    def __init__(self, faults: Any, reason: str = "") -> None:
        faults = [faults] if isinstance(faults, str) else list(dict.fromkeys(faults))
        self.faults = [each for each in faults if not each.endswith(_IN_CALLEE)] or faults
        self.reason = because(reason or _IN_CALLEE)  # for its caller
        super().__init__(self.faults)

    def __str__(self) -> str:
        gap = "\n" if len(self.faults) > 1 else ". "
        return "\n".join(self.faults) + f"{gap}Without @mcts.compiled, any Python works."


def because(reason: str) -> str:
    """The text of a TypingError that is to reach the user."""
    return f"<<{reason}>>"


def explain(error: Any, function: Any, in_callees: list[str]) -> CompileError:
    code, place, reason = function.__code__, getattr(error, "loc", None), _reason(str(error))
    file, line = code.co_filename, code.co_firstlineno
    if place is not None and place.filename == file:
        line = place.line
    elif found := re.search(rf'{re.escape(Path(file).name)}(?:", line | \()(\d+)', str(error)):
        line = int(found[1])
    users = [fault for fault in in_callees if not is_ours(fault.partition(", line ")[0])]
    if is_ours(file):  # if a user's function called it, that will take the blame
        return CompileError(users or in_callees[:1] or [_fault(file, line, reason)], reason)
    reasons = {} if reason == _IN_CALLEE and users else {line: reason}
    if not hasattr(function, "source_code"):
        if (definition := definition_of(function)) is not None:
            reasons |= dict(unsupported_in(definition, function.__globals__))
        elif line in reasons:
            reasons[line] += " (much more compiles where its source file is at hand, unedited)"
    return CompileError([*(_fault(file, *each) for each in sorted(reasons.items())), *users])


def _fault(file: str, line: int, reason: str) -> str:
    return (
        f"{file}, line {line}: cannot compile `{linecache.getline(file, line).strip()}`: {reason}"
    )


def _reason(text: str) -> str:
    text = re.sub(r"\x1b\[[\d;]*m", "", text)
    if ours := _OURS.search(text):
        return " ".join(ours[1].split())
    lines = [line.strip() for line in text.splitlines()]
    lines = [line for line in lines if not _NOISE.match(line)] or [_UNEXPLAINED]
    if call := next((line for line in lines if line.startswith(">>>")), None):
        call = re.sub(r"<iv=.*?>|Literal\[\w+\]", "", call.removeprefix(">>> "))
        return f"numba has no {call} (write it with other types, or as a loop)"
    reason = re.sub(_DETAILS, "", lines[0]).rstrip(".:")[:200]
    hint = next((hint for start, hint in _HINTS.items() if reason.startswith(start)), None)
    return f"{reason} ({hint})" if hint else reason
