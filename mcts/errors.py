"""The errors that users meet, and the checks that raise them."""

import difflib
import importlib
import math
import numbers
from collections.abc import Iterable
from types import ModuleType


class InputError(ValueError):
    """A mistake in what the user gave. The command line prints the message and exits with 2."""


class RulesError(InputError):
    """A game's rules broke a law in the middle of a search."""


class Forfeit(InputError):
    """An agent's own fault. In a match it costs the game, and the run goes on."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail

    def __str__(self) -> str:
        return f"the agent failed ({self.reason}): {self.detail}"


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, offering the nearest one."""
    known = sorted(known)
    if nearest := difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.5):
        return InputError(f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?")
    return InputError(f"unknown {kind} {name!r}; the choices are: {', '.join(known) or 'none'}")


def require_int(name: str, value: object, low: int, high: float = math.inf) -> None:
    """Refuse anything but a whole number from `low` to `high`."""
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not (is_whole and low <= value <= high):  # type: ignore[operator]
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}")


def require_number(name: str, value: object, low: float, high: float = math.inf) -> None:
    """Refuse anything but a finite number from `low` to `high`."""
    if not (isinstance(value, numbers.Real) and low <= float(value) <= high and value < math.inf):
        span = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be a finite number {span}, not {value!r}")


def require_positive(name: str, value: object) -> None:
    """Refuse anything but a finite number above zero."""
    if not (isinstance(value, numbers.Real) and 0 < float(value) < math.inf):
        raise InputError(f"{name} must be a finite number above zero, not {value!r}")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs the {extra!r} extra: run `scripts/setup {extra}`, "
            f"or `pip install '.[{extra}]'`, in the project's folder"
        ) from error
