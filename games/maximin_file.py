"""Reads a two-level maximin tree from a CSV file: a row per first move, a column per reply."""

import itertools
import re
from pathlib import Path

from mcts.errors import InputError
from mcts.spreadsheets import Row, number, read_rows


def read_means(path: str | Path) -> list[list[float]]:
    """The means. Titles, a header and columns of labels are recognised and left out."""
    rows = read_rows(path)
    start = next((i for i, row in enumerate(rows) if _is_data(row)), None)
    if start is None:
        raise InputError(f"{path} holds no means")
    above, rows = rows[:start], rows[start:]
    has_header = any(len(row.cells) > 1 for row in above)
    is_labelled = _has_labels(rows, above[-1] if has_header else None)
    if rows[0].cells == ["0", "1"] and not above and any("." in c for c in rows[-1].cells):
        raise InputError(
            f"{path}, line {rows[0].line}: is 0, 1 a header or two means? "
            "Delete the header, or write the means as 0.0, 1.0"
        )
    if is_labelled and above and len(above[-1].cells) == 1:
        rows.insert(0, above[-1])  # not a title after all, or at least not surely one
    skipped = _text_columns(rows) | ({0} if is_labelled else set())
    return [_means(path, row, skipped) for row in rows]


def _text_columns(rows: list[Row]) -> set[int]:
    """Columns of labels or notes: those with text in several rows, and a number in none."""
    columns = itertools.zip_longest(*(row.cells for row in rows), fillvalue="")
    filled = [[cell for cell in column if cell] for column in columns]
    return {
        i
        for i, cells in enumerate(filled)
        if len(cells) > 1 and not any(map(_is_like_number, cells))
    }


def _is_like_number(cell: str) -> bool:
    return number(cell) is not None or bool(re.search(r"\d[.,]\d", cell))


def _counts_up(cells: list[str]) -> bool:
    return any(cells == [str(start + i) for i in range(len(cells))] for start in (0, 1))


def _is_data(row: Row) -> bool:
    corner, *rest = row.cells
    numbered = rest if number(corner) is None else row.cells
    if numbered and _counts_up(numbered) and (int(numbered[-1]) > 1 or not corner):
        return False  # a header that numbers the replies
    return any(number(cell) is not None for cell in row.cells)


def _has_labels(rows: list[Row], header: Row | None) -> bool:
    firsts = [row.cells[0] for row in rows]
    if _counts_up(firsts) and (int(firsts[-1]) > 1 or (header and not header.cells[0])):
        return True
    return any(len(row.cells) > 1 for row in rows) and all(number(cell) is None for cell in firsts)


def _means(path: str | Path, row: Row, skipped: set[int]) -> list[float]:
    means = []
    if row.cells[0].lower().rstrip(":") in ("total", "sum", "mean", "average"):
        raise InputError(f"{path}, line {row.line}: {row.cells[0]!r} sums other rows up; delete it")
    for column, cell in enumerate(row.cells, 1):
        if not cell or column - 1 in skipped:
            continue
        mean, place = number(cell), f"{path}, line {row.line}, column {column}"
        if mean is None and len(row.cells) == 1:
            break
        if mean is None:
            raise InputError(f"{place}: {cell!r} is not a number")
        if not 0 <= mean <= 1:
            raise InputError(f"{place}: the mean {cell} is outside [0, 1]")
        means.append(mean)
    if not means:
        raise InputError(
            f"{path}, line {row.line}: the row {row.cells[0]!r} has no replies; "
            "if it is a title or a note, start it with #"
        )
    return means
