"""The values that a setting may take while it is tuned, laid out on [0, 1]."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mcts.agents.loading import adjusted
from mcts.errors import InputError
from mcts.specs.syntax import plain_key

MOST_TRIALS = 1000


class Choices(NamedTuple):
    choices: Sequence[Any]

    def value(self, place: float) -> Any:
        return self.choices[min(int(place * len(self.choices)), len(self.choices) - 1)]

    def place(self, value: Any) -> float:
        return (self.choices.index(value) + 0.5) / len(self.choices)

    def steps(self) -> list[Any]:
        return list(self.choices)


class Span(NamedTuple):
    low: float
    high: float
    is_log: bool
    is_whole: bool

    def value(self, place: float) -> Any:
        low, high = map(self._scaled, self._ends())
        value = low + place * (high - low)
        value = math.exp(value) if self.is_log else value
        digits = 3 + max(
            0, math.ceil(math.log10(max(map(abs, self[:2])) / (self.high - self.low))) - 1
        )
        value = round(value) if self.is_whole else float(f"{value:.{digits}g}")
        return min(max(value, self.low), self.high)

    def place(self, value: Any) -> float:
        low, high = map(self._scaled, self._ends())
        return (self._scaled(value) - low) / (high - low)

    def steps(self) -> list[Any]:
        return sorted({self.value(step / 60) for step in range(61)})

    def _ends(self) -> tuple[float, float]:
        """Whole numbers at the ends get as much room as the others."""
        return self.low - self.is_whole / 2, self.high + self.is_whole / 2

    def _scaled(self, value: float) -> float:
        return math.log(value) if self.is_log else value


Space = dict[str, Choices | Span]


def read_space(items: Mapping[str, Any] | Sequence[str]) -> dict[str, Any]:
    """Each key's range or list of choices, from a mapping or from texts such as c=0.1..2."""
    if not isinstance(items, Mapping):
        texts = [items] if isinstance(items, str) else list(items)
        if wrong := [item for item in texts if "=" not in item]:
            raise InputError(f"{wrong[0]!r} should be key=range, such as c=0.1..2")
        items = dict(item.split("=", 1) for item in texts)
    return {
        plain_key(key.strip()): _parsed(key, given) if isinstance(given, str) else given
        for key, given in items.items()
    }


def _parsed(key: str, text: str) -> Any:
    """`0.1..2.0` or `1..8` is a range, with `:log` on a log scale; `a/b/c` is a choice."""
    if ".." not in text:
        return text.split("/")
    span, _, scale = text.partition(":")
    try:
        low, high = (int(e) if e.strip("+-").isdigit() else float(e) for e in span.split(".."))
    except ValueError:
        raise InputError(f"{key}={text} should read like 0.1..2.0, 1..8 or 0.01..1:log") from None
    return (low, high, scale) if scale else (low, high)


def space_for(agent: Any, ranges: Mapping[str, Any]) -> Space:
    return {key: _range(agent, key, given) for key, given in ranges.items()}


def _range(agent: Any, key: str, given: Any) -> Choices | Span:
    if isinstance(given, list) and given:
        for choice in given:
            adjusted(agent, {key: choice})
        return Choices(given)
    low, high, *scale = given if isinstance(given, tuple) and len(given) > 1 else (0, 0)
    is_rising = -math.inf < low < high < math.inf
    if not is_rising or scale not in ([], ["log"]) or (scale and low <= 0):
        raise InputError(f"{key} needs a range from low to high, above 0 if it is `log`: {given}")
    for end in (low, high):
        adjusted(agent, {key: end})
    try:  # the setting decides whether its values are whole, not how the range is written
        adjusted(agent, {key: low + min(0.5, (high - low) / 2)})
    except InputError:
        return Span(int(low), int(high), bool(scale), is_whole=True)
    return Span(float(low), float(high), bool(scale), is_whole=False)


def at_ends(space: Space, settings: Mapping[str, Any]) -> list[str]:
    """A remark on each setting whose best value may lie outside its range."""
    return [
        f"{key}={settings[key]:g} is at an end of its range, so a wider range may hold better."
        for key, each in space.items()
        if isinstance(each, Span) and settings[key] in (each.low, each.high)
    ]
