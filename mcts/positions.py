"""The positions that a command works on: the start, one list of moves, or a file of them."""

import csv
import functools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from mcts.errors import InputError
from mcts.files import read_text
from mcts.game import Game, Move, State, move_name, moves_named, require_choice

Positions = str | Path | Iterable[str]
_WORD = re.compile(r"[^\W\d_]{2}")


class Position(NamedTuple):
    history: Sequence[Move]
    state: State


def load_positions(
    game: Game, moves: str | None = None, positions: Positions | None = None, state: State = None
) -> list[Position]:
    """Positions with a move to choose. `positions` is a file's path, or its lines."""
    if sum(given is not None for given in (moves, positions, state)) > 1:
        raise InputError("give only one of a state, moves and positions")
    if state is not None:
        require_choice(game, state)
        return [Position((), state)]
    if positions is None:
        return [_position(game, moves or "")]
    is_file = isinstance(positions, str | Path)
    lines = read_text(positions).splitlines() if isinstance(positions, str | Path) else positions
    source = positions if is_file else "positions"
    found: list[Position] = []
    for number, line in enumerate(lines, 1):
        # A spreadsheet may quote a row, and pads it with separators.
        text = ",".join(next(csv.reader([line]), [])).strip(" \t,;")
        if (is_file and not text) or text.startswith("#"):
            continue
        if is_file and not found and _is_heading(game, text):
            continue
        try:
            found.append(_position(game, text))
        except InputError as error:
            raise InputError(f"{source}, line {number}: {error}") from None
    if not found:
        raise InputError(f"{source} holds no positions")
    return found


def _is_heading(game: Game, text: str) -> bool:
    """A line that starts with a word, where the game's first moves are not words."""
    start = game.initial_state()
    names = " ".join(move_name(game, start, move) for move in game.legal_moves(start))
    return bool(_WORD.match(text)) and not _WORD.search(names)


def _position(game: Game, moves: str) -> Position:
    history = moves_named(game, moves)
    state = functools.reduce(game.play, history, game.initial_state())
    require_choice(game, state)
    return Position(history, state)
