"""Digests that tell whether a run is resumed with the same rules and agents."""

import platform
from collections.abc import Collection, Sequence
from typing import Any

from mcts.checking.contents import Contents
from mcts.compile.bytecode import changed_by, changed_only_by
from mcts.game import (
    METHODS,
    OPTIONAL_METHODS,
    Game,
)
from mcts.search.parts import PART_METHODS

_AGENTS_METHODS = (
    "search",
    "start_up",
    "start_game",
    "end_game",
    "__call__",
    *(set(PART_METHODS) - {"prepare", "new_memory", "between_moves"}),
)


def python_series(version: str = platform.python_version()) -> str:
    return ".".join(version.split(".")[:2])


class Identity:
    """All that a game or an agent is made of, but for what play itself changes."""

    def __init__(self, thing: Any, caches: Collection[str]) -> None:
        found = Contents(thing, caches)
        # What only an agent's own play writes to may be empty at one time and filled at another.
        if scratch := changed_only_by(found.functions, _AGENTS_METHODS):
            found = Contents(thing, caches, scratch)
        self._found = found

    def entry(self) -> dict[str, Any]:
        """What a run folder keeps. Bytecode is comparable only under one version of Python."""
        found = self._found
        return {"code": {python_series(): found.code}, "data": found.data, "filled": found.filled}

    def change_from(self, stored: dict[str, Any]) -> str | None:
        """What is not as it was, in a word."""
        found = self._found
        if stored["code"].get(python_series(), found.code) != found.code:
            return "code"
        is_refilled = any(found.filled.get(k, old) != old for k, old in stored["filled"].items())
        return "data" if is_refilled or stored["data"] != found.data else None


def identities(games: Sequence[Game], agents: Sequence[Any]) -> list[Identity]:
    """Of the games, then of the agents. The rules have run by now, and may have filled caches."""
    caches = [changed_by(Contents(game).functions, METHODS + OPTIONAL_METHODS) for game in games]
    shared = {name for names in caches for name in names if not name.startswith(".")}
    return [*map(Identity, games, caches), *(Identity(agent, shared) for agent in agents)]
