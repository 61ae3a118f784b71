"""Keeps the memory of recent searches, since setting it up costs more than a small search."""

import threading
from typing import Any, Generic, Protocol, TypeVar

_KEPT = 8


class Reusable(Protocol):
    def is_current(self) -> bool: ...


Kept = TypeVar("Kept", bound=Reusable)


class Recycler(Generic[Kept]):
    """Whoever takes an item has it alone, so threads never share one."""

    def __init__(self) -> None:
        # The agent and the game are held so that their ids stay theirs.
        self._items: dict[tuple[int, int], tuple[Kept, Any, Any]] = {}
        self._lock = threading.Lock()

    def take(self, agent: Any, game: Any) -> Kept | None:
        with self._lock:
            entry = self._items.pop((id(agent), id(game)), None)
        return entry[0] if entry and entry[0].is_current() else None

    def keep(self, agent: Any, game: Any, item: Kept) -> None:
        if isinstance(game, str):  # it may name a file, which may be edited
            return
        with self._lock:
            self._items[id(agent), id(game)] = item, agent, game
            if len(self._items) > _KEPT:
                del self._items[next(iter(self._items))]
