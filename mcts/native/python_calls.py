"""Calls from compiled code back into the interpreter, for parts written in plain Python."""

from typing import Any

from mcts.errors import RulesError
from mcts.native.marks import primitive
from mcts.support.origins import place_of


class Held:
    """A field that compiled code holds as a Python object. Kernels with one keep the GIL."""

    def __init__(self, value: Any) -> None:
        self.value = value


def refuse_answer(function: Any, answer: Any) -> None:
    """Compiled code calls this when a function gives something that is not the number it needs."""
    place, name = place_of(function), getattr(function, "__name__", "a method")
    raise RulesError(
        f"{place}{name}() gave {answer!r:.60}, which is not a number of the right kind"
    )


@primitive
def call(function: Held, *arguments: Any) -> Any:
    """Call with integers and Python objects. The result stays a Python object."""
    return function.value(*arguments)


@primitive
def call_only(function: Held, *arguments: Any) -> None:
    function.value(*arguments)


@primitive
def call_for_int(function: Held, *arguments: Any) -> int:
    return int(function.value(*arguments))


@primitive
def call_for_float(function: Held, *arguments: Any) -> float:
    return float(function.value(*arguments))


@primitive
def length(sequence: Any) -> int:
    return len(sequence)


@primitive
def list_item(items: Held, index: int) -> Any:
    """An item of a list, for use at once as an argument of `call`."""
    return items.value[index]


@primitive
def number_of_item(numbers: Held, sequence: Any, index: int) -> int:
    return numbers.value[sequence[index]]
