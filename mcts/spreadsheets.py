"""Reads small tables of numbers as people type them and spreadsheets save them."""

import csv
import itertools
import re
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from mcts.errors import InputError
from mcts.files import read_text


class Row(NamedTuple):
    line: int
    cells: list[str]  # trimmed, without the empty ones at the end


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
        rows = max((_split(text, each) for each in separators), key=_digits_understood)
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file: {error}") from None
    if not rows:
        raise InputError(f"{path} is empty")
    return rows


def _split(text: str, separator: str) -> list[Row]:
    reader = csv.reader(text.splitlines(), delimiter=separator, skipinitialspace=True)
    rows = []
    for cells in reader:
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not _is_comment(cells):
            rows.append(Row(reader.line_num, cells))
    tabular = [row for row in rows if len(row.cells) > 1] or rows
    margin = min((len(list(itertools.takewhile("".__eq__, r.cells))) for r in tabular), default=0)
    return [Row(row.line, row.cells[margin:] or row.cells) for row in rows]


def _is_comment(cells: list[str]) -> bool:
    """A label such as #1, or a spreadsheet's #DIV/0!, does not start one."""
    if not cells[0].startswith("#") or re.fullmatch(r"#[A-Z/0]+[!?]|#N/A", cells[0]):
        return False
    return cells[0][1:2] in ("", " ") or all(number(cell) is None for cell in cells)


def _digits_understood(rows: list[Row]) -> int:
    cells = [cell for row in rows for cell in row.cells if number(cell) is not None]
    return sum(character.isdigit() for cell in cells for character in cell)
