"""Reads a two-level maximin tree from a CSV file, with a row for each first move or each leaf."""

import re
from pathlib import Path

from games.maximin_sheet import MEAN, MOVE, REPLY, Sheet, counts_up, is_whole, read_sheet
from mcts.errors import InputError
from mcts.support.spreadsheets import Row, number

_SUMMARY = re.compile(r"total|sum|mean|average|min|max|minimum|maximum")
_LONG_FORM = "if each row is one leaf, head the columns move, reply and mean"


def read_means(path: str | Path) -> list[list[float]]:
    """The means. Titles, a header and columns of labels are recognised and left out."""
    sheet = read_sheet(path)
    for row in sheet.rows:
        if row.cells[0].lower().rstrip(":") in ("total", "sum", "mean", "average"):
            raise InputError(f"{row.place()}: {row.cells[0]!r} sums other rows up; delete it")
    move, reply = sheet.labels_named(MOVE), sheet.labels_named(REPLY)
    if move is not None and (reply is not None or len(sheet.values) == 1):
        return _read_leaves(sheet, move, reply)
    _require_a_move_a_row(sheet, move)
    return [_replies(sheet, row) for row in _in_order(sheet.rows, move)]


def _read_leaves(sheet: Sheet, move: int, reply: int | None) -> list[list[float]]:
    columns = [i for i in sheet.named(MEAN) if i not in sheet.labels] or sheet.values
    if len(columns) != 1:
        raise InputError(
            f"{sheet.header.place()}: no one column holds the means; {_LONG_FORM}, "
            "and otherwise give each reply's column a name of its own"
        )
    lines: dict[tuple[str, str], int] = {}
    for row in sheet.rows:
        row.require_headings(sheet.header)
        leaf = _filled(row, move), str(row.line) if reply is None else _filled(row, reply)
        if lines.setdefault(leaf, row.line) != row.line:
            raise InputError(f"{row.place()}: line {lines[leaf]} has this move and reply too")
    moves: dict[str, list[Row]] = {}
    for row in _in_order(sheet.rows, move):
        moves.setdefault(row.cell(move).casefold(), []).append(row)
    return [[_mean(row, columns[0]) for row in _in_order(rows, reply)] for rows in moves.values()]


def _in_order(rows: list[Row], labels: int | None) -> list[Row]:
    """Numbered moves keep their order however the sheet was sorted."""
    if labels is None or not all(is_whole(row.cell(labels)) for row in rows):
        return rows
    return sorted(rows, key=lambda row: number(row.cell(labels)) or 0)


def _require_a_move_a_row(sheet: Sheet, move: int | None) -> None:
    """Refuse what would pass for a row of replies, but may be a leaf, a label or a summary."""
    if _repeats_moves(sheet, move):
        raise InputError(
            f"{sheet.rows[0].place()}: the rows from here on seem to repeat first moves; "
            f"{_LONG_FORM}"
        )
    is_labelled = move is not None or 0 in sheet.labels
    for column in sheet.values[:1] + sheet.values[-1:]:
        if not is_labelled and sheet.column(column) == ["0", "1"] and sheet.has_fractions():
            raise InputError(
                f"{sheet.rows[0].place(column)}: are 0 and 1 in this column labels or means? "
                "Head the column with 'move', or write the means as 0.0 and 1.0"
            )
    summaries = [column for column in sheet.named(_SUMMARY) if column in sheet.values[1:]]
    if summaries and sheet.values[0] not in sheet.named(_SUMMARY):
        raise InputError(
            f"{sheet.header.place(summaries[0])}: {sheet.header.cell(summaries[0])!r} is not a "
            f"reply; delete the column, or {_LONG_FORM}"
        )


def _repeats_moves(sheet: Sheet, move: int | None) -> bool:
    groups: dict[str, list[str]] = {}
    for row in sheet.rows:
        groups.setdefault(row.cell(move or 0), []).append(row.cell(1))
    if all(len(group) == 1 for label, group in groups.items() if label):
        return False
    if move is not None or (0 in sheet.labels and len(sheet.values) == 1):
        return True
    is_numbered = 0 in sheet.labels or counts_up(list(groups))
    return is_numbered and all(map(counts_up, groups.values())) and sheet.has_fractions()


def _replies(sheet: Sheet, row: Row) -> list[float]:
    filled = [column for column in sheet.values if row.cell(column)]
    if not filled or (len(row.cells) == 1 and number(row.cells[0]) is None):
        raise InputError(
            f"{row.place()}: the row {row.cells[0]!r} has no replies; "
            "if it is a title or a note, start it with #"
        )
    return [_mean(row, column) for column in sheet.values if column <= filled[-1]]


def _filled(row: Row, column: int) -> str:
    if not row.cell(column):
        raise InputError(f"{row.place(column)}: the cell is empty; fill it in, or close the gap")
    return row.cell(column)


def _mean(row: Row, column: int) -> float:
    mean = number(cell := _filled(row, column))
    if mean is None:
        raise InputError(f"{row.place(column)}: {cell!r} is not a number")
    if not 0 <= mean <= 1:
        raise InputError(f"{row.place(column)}: the mean {cell} is outside [0, 1]")
    return mean
