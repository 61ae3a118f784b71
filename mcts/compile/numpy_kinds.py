"""A value's kind: whether Python would hold it as one of NumPy's numbers, and of which dtype."""

import functools
from collections.abc import Iterable
from typing import Any

# A dtype; for a tuple, a tuple of kinds; or None for one of Python's own numbers.
Kind = Any


def is_narrow(kind: Kind) -> bool:
    if isinstance(kind, tuple):
        return any(map(is_narrow, kind))
    return kind is not None and kind.kind in "biu" and kind.itemsize < 8


def either(first: Kind, second: Kind) -> Kind:
    """Of two kinds that a value may have, the one that overflows sooner."""
    if isinstance(first, tuple) and isinstance(second, tuple):
        return tuple(map(either, first, second))
    if isinstance(first, tuple) or isinstance(second, tuple):
        return first if isinstance(first, tuple) else second
    known = [kind for kind in (first, second) if kind is not None]
    return min(known, key=lambda k: (k.itemsize, str(k)), default=None)


def any_of(kinds: Iterable[Kind]) -> Kind:
    return functools.reduce(either, kinds, None)


class StateKinds(dict[Any, Kind]):
    """By the type of a game, the NumPy numbers that its `play` puts into states.

    Compiled states hold them as plain integers, so their types do not show them.
    """

    def learn(self, results: Iterable[tuple[Any, Kind]]) -> bool:
        """Note what the `play` of each game returns, and say if any of it is news."""
        before = repr(self)
        for game, kind in results:
            if is_narrow(kind):
                self[game] = either(self.get(game), kind)
        return repr(self) != before
