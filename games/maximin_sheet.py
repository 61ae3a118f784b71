"""Tells the means in a maximin tree's CSV file from the titles, header and labels round them."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mcts.errors import InputError
from mcts.support.spreadsheets import ROW_LABEL, Row, is_missing, number, read_rows

MOVE = re.compile(r"(first |root |max |our )?(move|action|arm)s?( id| no| number| ?[/\\] ?\w+)?")
REPLY = re.compile(r"(reply|replies|response|(second|min|their) (move|action))( id| no| number)?")
MEAN = re.compile(r"(leaf |true )?(means?|value|payout|payoff|reward|probability|p|mu|win rate)")
_FRACTION = re.compile(r"(?<![\w.,])[0Oo]?[.,]\d")


@dataclass(frozen=True)
class Sheet:
    header: Row  # without cells, if the file has none
    rows: list[Row]

    def column(self, column: int) -> list[str]:
        return [row.cell(column) for row in self.rows]

    def named(self, name: re.Pattern[str]) -> list[int]:
        return [i for i, cell in enumerate(self.header.cells) if name.fullmatch(_plain(cell))]

    def labels_named(self, name: re.Pattern[str]) -> int | None:
        return next((column for column in self.named(name) if column in self.labels), None)

    def has_fractions(self) -> bool:
        return any(_is_fraction(cell) for row in self.rows for cell in row.cells)

    @cached_property
    def _columns(self) -> range:
        return range(max(len(row.cells) for row in self.rows))

    @cached_property
    def labels(self) -> set[int]:
        """The columns of names, row numbers and notes."""
        # A heading that repeats, as in reply, reply, stands over means.
        found = [self.named(name) for name in (MOVE, REPLY)]
        named = [columns[0] for columns in found if len(columns) == 1] + self.named(ROW_LABEL)
        labels = {column for column in named if not any(map(_is_fraction, self.column(column)))}
        labels |= {column for column in self._columns if self._is_text(column)}
        return labels | ({0} if self._starts_with_labels() else set())

    @cached_property
    def values(self) -> list[int]:
        """The other columns, without those that are left blank as a space."""
        return [i for i in self._columns if i not in self.labels and not self._is_space(i)]

    def _is_text(self, column: int) -> bool:
        cells = [cell for cell in self.column(column) if cell]
        has_words = len(cells) > 1 and not all(map(is_missing, cells))
        return has_words and not any(map(_is_like_number, cells))

    def _is_space(self, column: int) -> bool:
        if self.header.cell(column) or any(self.column(column)):
            return False
        return bool(self.header.cells) or sum(len(row.cells) > column for row in self.rows) > 1

    def _starts_with_labels(self) -> bool:
        firsts = self.column(0)
        has_blank_corner = bool(self.header.cells) and not self.header.cells[0]
        if counts_up(firsts) and (int(firsts[-1]) > 1 or has_blank_corner):
            return True
        is_wide = len(self._columns) > 1
        return is_wide and not any(map(_is_like_number, firsts)) and not is_missing(firsts[0])


def read_sheet(path: str | Path) -> Sheet:
    rows = read_rows(path)
    start = next((i for i, row in enumerate(rows) if _is_data(row)), None)
    if start is None:
        raise InputError(f"{path} holds no means")
    above, rows = rows[:start], rows[start:]
    headers = [row for row in above if len(row.cells) > 1] or [rows[0]._replace(cells=[])]
    # A row of units may come between the names and the means.
    named = [row for row in headers if any(map(_heads_labels, row.cells))]
    sheet = Sheet((named or headers)[-1], rows)
    if not sheet.header.cells and _numbering(rows[0]) == ["0", "1"] and sheet.has_fractions():
        raise InputError(
            f"{rows[0].place()}: is 0, 1 a header or two means? "
            "Delete the header, or write the means as 0.0, 1.0"
        )
    if 0 in sheet.labels and above and len(above[-1].cells) == 1:
        rows = [above[-1], *rows]  # not a title after all, or at least not surely one
    return Sheet(sheet.header, rows)


def counts_up(cells: list[str]) -> bool:
    return any(cells == [str(start + i) for i in range(len(cells))] for start in (0, 1))


def is_whole(cell: str) -> bool:
    value = number(cell)
    return value is not None and value.is_integer()


def _plain(name: str) -> str:
    return " ".join(re.findall(r"[^\s_.:-]+", name.lower()))


def _heads_labels(name: str) -> bool:
    return any(pattern.fullmatch(_plain(name)) for pattern in (MOVE, ROW_LABEL))


def _is_fraction(cell: str) -> bool:
    return _is_like_number(cell) and not is_whole(cell)


def _is_like_number(cell: str) -> bool:
    return number(cell) is not None or bool(re.search(r"\d[.,]\d", cell) or _FRACTION.match(cell))


def _numbering(row: Row) -> list[str]:
    """The cells that would number the replies, were this row a header."""
    return row.cells[number(row.cells[0]) is None :]


def _is_data(row: Row) -> bool:
    numbering, is_corner = _numbering(row), not row.cells[0] or _heads_labels(row.cells[0])
    if numbering and counts_up(numbering) and (int(numbering[-1]) > 1 or is_corner):
        return False
    if any(number(cell) is not None or _is_mistyped_mean(cell) for cell in row.cells):
        return True
    return bool(row.cells[0] and row.cells[1:]) and all(map(is_missing, row.cells[1:]))


def _is_mistyped_mean(cell: str) -> bool:
    return bool(_FRACTION.search(cell)) and not re.search(r"[^\W\d_]{2}", cell)
