"""Reads a bandit from a CSV file, with a row for each payout of each arm."""

import re
import unicodedata
from pathlib import Path

from mcts.errors import InputError, require_number
from mcts.support.spreadsheets import Row, number, read_rows

MOST_PAYOUT = 1e100
_COLUMNS = ("arm", "payout", "probability")


def read_arms(path: str | Path) -> dict[str, list[tuple[float, float]]]:
    """Each arm's payouts and their probabilities, under a name for messages."""
    header, rows = _table(path)
    arm, payout, probability = (_column(header, name) for name in _COLUMNS)
    has_decimal_commas = any("," in row.cell(i) for row in rows for i in (payout, probability))
    arms: dict[str, list[tuple[float, float]]] = {}
    for row in rows:
        row.require_headings(header)
        if not row.cell(arm):
            raise InputError(f"{row.place(arm)}: the arm is missing; name it on every row")
        mark = re.fullmatch(r"[-+\N{MINUS SIGN}]?[1-9]\d{0,2}([,.])\d{3}", row.cell(payout))
        if mark and has_decimal_commas:
            raise InputError(
                f"{row.place(payout)}: the {mark[1]!r} in {mark[0]} may be a decimal point or "
                "separate thousands; leave it out, or add a decimal place"
            )
        name = unicodedata.normalize("NFC", row.cell(arm)).lower()
        outcome = (
            _number(row, payout, "payout", -MOST_PAYOUT, MOST_PAYOUT),
            _number(row, probability, "probability", 0, 1),
        )
        arms.setdefault(f"{name!r} in {path}", []).append(outcome)
    return arms


def _table(path: str | Path) -> tuple[Row, list[Row]]:
    rows = read_rows(path)
    for start, row in enumerate(rows, 1):
        if set(_COLUMNS) <= {cell.lower() for cell in row.cells}:
            if not rows[start:]:
                raise InputError(f"{path} holds no arms below its header")
            return row, rows[start:]
    raise InputError(f"{path} needs a header with the columns arm, payout and probability")


def _column(header: Row, name: str) -> int:
    first, *others = (i for i, cell in enumerate(header.cells) if cell.lower() == name)
    if others:
        raise InputError(f"{header.place(others[0])}: a second column is named {name}")
    return first


def _number(row: Row, column: int, name: str, low: float, high: float) -> float:
    value = number(row.cell(column))
    if value is None:
        raise InputError(
            f"{row.place(column)}: the {name} must be a plain number, not {row.cell(column)!r}"
        )
    require_number(f"{row.place(column)}: the {name}", value, low, high)
    return value
