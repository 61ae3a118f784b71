"""Reads small tables of numbers as people type them and spreadsheets save them."""

import csv
import itertools
import re
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from mcts.errors import InputError
from mcts.support.files import read_text

# Headings of a column that only names or numbers the rows.
ROW_LABEL = re.compile(r"id|index|no\.|nr\.?|number|row|name|label|unnamed:? 0")
# As #DIV/0!, #NAME? and #N/A are written in any language, and LibreOffice's Err:502.
_ERROR = re.compile(r"#[^\sa-z#]+[!?]|#[^\W\da-z]/[^\W\da-z]|#NV|#GETTING_DATA|Err:\d+")


class Row(NamedTuple):
    source: str | Path
    line: int
    cells: list[str]  # trimmed, without the empty ones at the end
    margin: int = 0  # empty columns that were dropped on the left

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def place(self, column: int | None = None) -> str:
        """Where a message should send the reader."""
        place = f"{self.source}, line {self.line}"
        return place if column is None else f"{place}, column {self.margin + column + 1}"

    def require_no_errors(self) -> None:
        for column, cell in enumerate(self.cells):
            if _is_error(cell):
                raise InputError(
                    f"{self.place(column)}: {cell!r} is a spreadsheet's error; correct the cell"
                )

    def require_headings(self, header: "Row") -> None:
        """A number past the header's end is most likely the half of one that a comma split."""
        column = len(header.cells)
        if number(self.cell(column)) is not None:
            raise InputError(
                f"{self.place(column)}: {self.cell(column)} is under no heading; "
                "write numbers without commas, or give the column a name"
            )


def is_missing(cell: str) -> bool:
    """Whether this is what programs and people write for a value that they lack."""
    return cell.lower() in ("na", "n/a", "nan", "null", "none", "inf", "?")


def is_decoration(line: str) -> bool:
    """A Markdown fence, or the rule under a table's header."""
    return bool(re.fullmatch(r"\s*```\w*\s*", line)) or (
        "---" in line and not line.strip("-:|+ \t")
    )


def starts_comment(cell: str) -> bool:
    return cell.startswith("#") and not _is_error(cell)


def _is_error(cell: str) -> bool:
    return bool(cell) and bool(_ERROR.fullmatch(cell.split()[0]))


def trimmed(cells: Iterable[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def blanks_before(cells: list[str]) -> int:
    return len(list(itertools.takewhile("".__eq__, cells)))


def number(cell: str) -> float | None:
    """The value of 0.5, 0,5, 1/2 or 50%; None for text."""
    text = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-").strip()
    if text.endswith("%"):
        value = number(text[:-1])
        return None if value is None else value / 100
    try:
        return float(Fraction(text)) if "/" in text else float(text)
    except (ValueError, ZeroDivisionError):
        return None


def read_rows(path: str | Path) -> list[Row]:
    """The rows that are not blank or comments, without any empty columns on the left."""
    text = read_text(path)
    separators = [each for each in ",;\t| " if each in text.replace(", ", ",")] or [","]
    try:
        rows = max((_split(path, text, each) for each in separators), key=_digits_understood)
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file: {error}") from None
    if not rows:
        raise InputError(f"{path} is empty")
    for row in rows:
        row.require_no_errors()
    return rows


def _split(path: str | Path, text: str, separator: str) -> list[Row]:
    lines = ("" if is_decoration(line) else line for line in text.splitlines())
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [
        Row(path, reader.line_num, cells)
        for cells in map(trimmed, reader)
        if cells and not _is_comment(cells)
    ]
    # A title may start to the left of its table.
    tabular = [row for row in rows if row.cells[1:] or number(row.cells[0]) is not None] or rows
    margin = min((blanks_before(row.cells) for row in tabular), default=0)
    return [row._replace(cells=row.cells[margin:] or row.cells, margin=margin) for row in rows]


def _is_comment(cells: list[str]) -> bool:
    """A label such as #1 does not start one."""
    if not starts_comment(cells[0]):
        return False
    return cells[0][1:2] in ("", " ") or all(number(cell) is None for cell in cells)


def _digits_understood(rows: list[Row]) -> int:
    cells = [cell for row in rows for cell in row.cells if number(cell) is not None]
    return sum(character.isdigit() for cell in cells for character in cell)
