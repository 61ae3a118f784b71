"""The positions that a command works on: the start, one list of moves, or a file of them."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from mcts.errors import InputError
from mcts.game import Game, State, position_after, require_choice

Positions = str | Path | Iterable[str]


class Position(NamedTuple):
    moves: str
    state: State


def read_text(path: str | Path) -> str:
    """A user's text file."""
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def load_positions(
    game: Game, moves: str | None = None, positions: Positions | None = None
) -> list[Position]:
    """Positions with a move to choose. `positions` is a file's path, or its lines."""
    if positions is None:
        return [_position(game, moves or "")]
    if moves is not None:
        raise InputError("give moves or positions, not both")
    is_file = isinstance(positions, str | Path)
    lines = read_text(positions).splitlines() if isinstance(positions, str | Path) else positions
    source = positions if is_file else "positions"
    found = []
    for number, line in enumerate(lines, 1):
        # A spreadsheet may quote a row, and pads it with separators.
        text = ",".join(next(csv.reader([line]), [])).strip(" \t,;")
        if (is_file and not text) or text.startswith("#"):
            continue
        try:
            found.append(_position(game, text))
        except InputError as error:
            raise InputError(f"{source}, line {number}: {error}") from None
    if not found:
        raise InputError(f"{source} holds no positions")
    return found


def _position(game: Game, moves: str) -> Position:
    state = position_after(game, moves)
    require_choice(game, state)
    return Position(moves, state)
