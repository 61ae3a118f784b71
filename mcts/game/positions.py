"""The positions that a command works on: the start, one list of moves, or a file of them."""

import functools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from mcts.errors import InputError
from mcts.game import Game, Move, State, max_plies, move_name, require_choice
from mcts.game.notation import moves_named
from mcts.support.files import read_text
from mcts.support.spreadsheets import (
    ROW_LABEL,
    Row,
    blanks_before,
    is_decoration,
    is_missing,
    starts_comment,
    trimmed,
)

Positions = str | Path | Iterable[str]
_WORD = re.compile(r"[^\W\d_]{2}")
_LONG_WORD = re.compile(r"[^\W\d_]{3,}|[^\W\x00-\x7f]+")
_NOT_MOVES = re.compile(rf"{ROW_LABEL.pattern}|score|value|margin|result|best( move)?")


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
    source: str | Path = "positions"
    if isinstance(positions, str | Path):
        source = positions
        rows = [row for row in _rows(source, read_text(source).splitlines()) if row.cells]
        while rows and _is_title(game, rows[0]):
            _require_only_moves(rows.pop(0), rows[:1])
    else:
        rows = _rows(source, positions)
    if not rows:
        raise InputError(f"{source} holds no positions")
    margin = min((blanks_before(row.cells) for row in rows if row.cells), default=0)
    return [_row_position(game, row, margin) for row in rows]


def _rows(source: str | Path, lines: Iterable[str]) -> list[Row]:
    """The lines that are not comments, in cells. A spreadsheet may quote a cell or a whole row."""
    rows = []
    for number, line in enumerate(lines, 1):
        cells = re.split("[,;]" if re.search("[,;]", line) else "\t", line)
        row = Row(source, number, trimmed(cell.strip().strip('"') for cell in cells))
        if not (starts_comment(row.cell(blanks_before(row.cells))) or is_decoration(line)):
            row.require_no_errors()
            rows.append(row)
    return rows


def _is_title(game: Game, row: Row) -> bool:
    """A line of words, where the game's first moves are not words. A mistyped position is none."""
    start, text = game.initial_state(), " ".join(row.cells).strip()
    names = [move_name(game, start, move) for move in game.legal_moves(start)]
    if not (_WORD.match(text) and _LONG_WORD.search(text)) or _WORD.search(" ".join(names)):
        return False
    first, *rest = text.split()
    if is_missing(first):
        return False
    shapes = set(map(_shape, names))
    if not rest or not all(_shape(word) in shapes for word in rest):
        return True
    # One word and then moves, unless it reads like "Round 2" or "Kalah 6 4".
    is_numbered = len(rest) == 1 and rest[0].isdigit() and len(row.cells) == 1
    return is_numbered or first.lower().rstrip(":") == type(game).__name__.lower()


def _shape(name: str) -> str:
    return re.sub(r"[^\W\d]", "a", re.sub(r"\d", "0", name))


def _require_only_moves(header: Row, below: list[Row]) -> None:
    """Numbers in a column of labels or scores would pass for moves."""
    if blanks_before(header.cells) == 1 and any(row.cells[0] for row in below):
        raise InputError(
            f"{header.place(0)}: if this column numbers the rows, delete it; "
            "if it holds moves, give it a heading"
        )
    for column, name in enumerate(header.cells):
        if len(header.cells) > 1 and _NOT_MOVES.fullmatch(name.lower()):
            raise InputError(
                f"{header.place(column)}: every cell is read as moves; delete the column {name!r}"
            )


def _row_position(game: Game, row: Row, margin: int) -> Position:
    if "" in row.cells[margin:]:
        place = row.place(row.cells.index("", margin))
        raise InputError(f"{place}: the cell is empty; fill in the move, or close the gap")
    try:
        return _position(game, ",".join(row.cells[margin:]))
    except InputError as error:
        raise InputError(f"{row.place()}: {error}") from None


def _position(game: Game, moves: str) -> Position:
    history = moves_named(game, moves)
    state = functools.reduce(game.play, history, game.initial_state())
    require_choice(game, state)
    if len(history) >= max_plies(game):
        raise InputError(f"the game is cut off after {max_plies(game):,} plies (max_plies)")
    return Position(history, state)
