"""What a search found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mcts.game import Move


class MoveResult(NamedTuple):
    """One move's statistics. `value` is for the player who makes it, and None if it is untried."""

    move: Move
    visits: int
    value: float | None
    proven: bool = False
    replies: Sequence["MoveResult"] = ()  # filled to the depth that was asked for


@dataclass(slots=True)
class SearchResult:
    """The chosen move and its value in [0, 1] for the player to move (None if unknown)."""

    move: Move
    value: float | None = None
    iterations: int = 0
    moves: Sequence[MoveResult] = ()
    seconds: float = 0.0
    seed: int | None = None
    proven: bool = False
    line: Sequence[Move] = ()  # the expected continuation, starting with `move`
    playouts: int = 0
    tree_bytes: int = 0
    memory_full: bool = False  # the tree stopped growing at its cap
    capped_playouts: int = 0  # stopped at the game's `max_plies` and scored as draws

    def _repr_html_(self) -> str:
        from mcts.display.searches import search_html

        return search_html(self)
