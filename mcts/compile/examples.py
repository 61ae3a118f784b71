"""Learns the layouts of a game's states, moves and locals, from a few games in the interpreter.

Compiled code converts values to these layouts, and stops where one does not fit. So an example
that was missed can lead to an error, but never to another result.
"""

import collections
import functools
import sys
from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any

from mcts.compile.inference import (
    attributes_of,
    faults_in,
    is_vague,
    join,
    joined_parts,
    layout_of,
    settled,
)
from mcts.compile.layouts import INT, Layout, contains, within
from mcts.native.marks import is_compiled
from mcts.support.origins import is_ours

RETURNED = "return"  # stands for a function's result among its locals
_LONGEST_STATE = 16  # a flat tuple of numbers stays in registers up to this length
_CALLS_STUDIED = 100  # of each function; later ones count only for what is still vague

Place = tuple[str, str, int]  # a function's file, name and first line


class Examples:
    """`play` plays the games afresh, and gives each state with its legal moves."""

    def __init__(self, play: Callable[[], Iterable[tuple[Any, Any]]], is_packed: bool) -> None:
        self._play = play
        self.shared: str | None = None  # the type of what a state holds twice
        states: list[Layout] = []
        moves: dict[Layout, None] = {}
        for state, legal in play():
            self.shared = self.shared or (held_twice(state, set()) if len(states) < 30 else None)
            states.append(layout_of(state))
            moves.update(dict.fromkeys(map(layout_of, legal)))
        state = settled(joined_parts(states)[0], 10**6 if is_packed else _LONGEST_STATE)
        move = settled(joined_parts(moves or [INT])[0])
        self.classes: dict[type, Layout] = {}
        self._learn_classes([state, move])
        self.state, self.move = self.typical(state), self.typical(move)
        self.faults = [*faults_in(self.state, "state"), *faults_in(self.move, "move")]
        self.dict_keys = {
            key
            for cls, each in self.classes.items()
            if hasattr(cls, "is_dict")
            for key in each.names
        }
        self.has_text = contains(self.state, "char") or contains(self.move, "char")

    def _learn_classes(self, layouts: list[Layout]) -> None:
        """All the objects of a class get one layout, so that they can stand for one another."""
        found: dict[type, list[Layout]] = collections.defaultdict(list)
        for part in (part for layout in layouts for part in within(layout)):
            if part.names and part.detail not in self.classes:
                found[part.detail].append(part)
        self.classes |= {cls: settled(joined_parts(each)[0]) for cls, each in found.items()}

    def typical(self, layout: Layout) -> Layout:
        layout = self.classes.get(layout.detail, layout) if layout.names else layout
        return layout._replace(parts=tuple(map(self.typical, layout.parts)))

    def of_class(self, cls: type) -> Layout | None:
        if cls not in self.classes:
            self._locals  # noqa: B018 - which meets the classes that states do not hold
        return self.typical(self.classes[cls]) if cls in self.classes else None

    def of_local(self, place: Place, name: str) -> Layout | None:
        """What the variable held when the function returned, unless that was vague or mixed."""
        seen = self._locals.get(place, {}).get(name)
        if seen is None or contains(seen, "unsupported") or (is_vague(seen) and not seen.parts):
            return None
        return self.typical(settled(seen))

    @functools.cached_property
    def _locals(self) -> dict[Place, dict[str, Layout]]:
        found: dict[Place, dict[str, Layout]] = collections.defaultdict(dict)
        calls: collections.Counter[Place] = collections.Counter()

        def on_event(frame: FrameType, event: str, result: Any) -> None:
            code = frame.f_code
            if event != "return" or is_ours(code.co_filename):
                return
            place = code.co_filename, code.co_name, code.co_firstlineno
            calls[place] += 1
            seen = found[place]
            for name, value in (*frame.f_locals.items(), (RETURNED, result)):
                known = seen.get(name)
                is_new = calls[place] <= _CALLS_STUDIED or known is None or is_vague(known)
                if (is_new or type(value) is tuple) and not is_compiled(value):
                    seen[name] = join(known, layout_of(value)) if known else layout_of(value)

        earlier = sys.getprofile()
        sys.setprofile(on_event)
        try:
            collections.deque(self._play(), maxlen=0)
        finally:
            sys.setprofile(earlier)
        layouts = [each for seen in found.values() for each in seen.values()]
        self._learn_classes([each for each in layouts if not contains(each, "unsupported")])
        return found


def held_twice(value: Any, seen: set[int]) -> str | None:
    kind = "list" if type(value) is list else layout_of(value).kind
    is_frozen = getattr(getattr(value, "__dataclass_params__", None), "frozen", False)
    if kind in ("list", "set", "array", "record") and not (is_frozen or isinstance(value, tuple)):
        if id(value) in seen:
            return type(value).__name__
        seen.add(id(value))
    parts = (
        attributes_of(value).values()
        if kind == "record"
        else value
        if kind in ("list", "tuple")
        else ()
    )
    return next(filter(None, (held_twice(part, seen) for part in parts)), None)
