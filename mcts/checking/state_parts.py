"""Takes a state of any type apart, and puts it together with a part replaced."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from mcts.compile.inference import attributes_of
from mcts.support.snapshots import snapshot

_DEEPEST = 6


class Step(NamedTuple):
    is_attribute: bool
    key: Any


Path = tuple[Step, ...]
CONTENTS = Step(False, ...)  # a last step: the items of a sequence, in any order


def _inside(value: Any) -> dict[Step, Any]:
    if isinstance(value, Mapping):
        return {Step(False, key): item for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray) and not hasattr(value, "_fields"):
        return {Step(False, index): item for index, item in enumerate(value)}
    if isinstance(snapshot(value), dict) or hasattr(value, "_fields"):
        return {Step(True, name): item for name, item in attributes_of(value).items()}
    return {}


def parts(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """The smallest parts as snapshots, and the contents of each sequence."""
    if not (inside := _inside(value) if len(path) < _DEEPEST else {}):
        yield path, snapshot(value)
    for step, item in inside.items():
        yield from parts(item, (*path, step))
    if Step(False, 1) in inside:
        yield (*path, CONTENTS), sorted(repr(snapshot(item)) for item in inside.values())


def name_of(path: Path) -> str:
    steps = [f".{s.key}" if s.is_attribute else f"[{s.key!r}]" for s in path if s is not CONTENTS]
    return "the contents of " * (CONTENTS in path) + "state" + "".join(steps)


def are_alike(one: Path, other: Path) -> bool:
    """Whether they lead to items of one sequence or dict, or of several side by side."""
    return len(one) == len(other) and one[:1] == other[:1] and CONTENTS not in one + other


def exchanged(state: Any, one: Path, other: Path) -> Any:
    return _replaced(_replaced(state, one, _at(state, other)), other, _at(state, one))


def _at(value: Any, path: Path) -> Any:
    return _at(_inside(value)[path[0]], path[1:]) if path else value


def _replaced(value: Any, path: Path, part: Any) -> Any:
    if not path:
        return part
    step, inside = path[0], _inside(value)
    inside[step] = _replaced(inside[step], path[1:], part)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), inside.values())
    if step.is_attribute:
        object.__setattr__(value := copy.copy(value), step.key, inside[step])
    else:
        (value := copy.copy(value))[step.key] = inside[step]
    return value
