"""What a game's `picture` gives: shapes that a report can draw without knowing the rules."""

import functools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Place(NamedTuple):
    """A shape, by its centre. A cell of a board is 1 wide, and y runs down the page."""

    x: float
    y: float
    shape: str = "square"  # or hexagon, pit, bar, label or line
    width: float = 1
    height: float = 1
    name: str = ""
    seat: int | None = None  # whose colour it has


class Picture(NamedTuple):
    """The first places hold `contents`: "X" and "O" are pieces, a dot is nothing, the rest is text.

    A pit holds a number of seeds. A bar holds text such as "30+12/100", and is filled that far.
    """

    places: Sequence[Place]
    contents: Sequence[str]
    winning: Sequence[int] = ()  # the places of a winning line

    @staticmethod
    def of_grid(
        rows: Iterable[Iterable[object]],
        winning: Iterable[tuple[int, int]] | None = None,
        column_names: Sequence[str] = "",
        row_names: Sequence[str] = "",
        shape: str = "square",
    ) -> "Picture":
        """The top row comes first. `winning` holds (row, column) pairs."""
        rows = rows.strip("\n").splitlines() if isinstance(rows, str) else rows
        cells = [row if isinstance(row, str) else list(map(str, row)) for row in rows]
        lengths = tuple(map(len, cells))
        places = _grid(lengths, tuple(column_names), tuple(row_names), shape)
        contents = [cell for row in cells for cell in row]
        line = () if winning is None else winning
        return Picture(places, contents, [sum(lengths[:row]) + column for row, column in line])


@functools.lru_cache(64)
def _grid(
    lengths: Sequence[int], column_names: Sequence[str], row_names: Sequence[str], shape: str
) -> tuple[Place, ...]:
    shift, step = (0.5, math.sqrt(0.75)) if shape == "hexagon" else (0, 1)

    outside = -1 - shift / 2

    def at(row: float, column: float) -> tuple[float, float]:
        return column + shift * row, round(step * row, 2)

    return (
        *(Place(*at(r, c), shape) for r, length in enumerate(lengths) for c in range(length)),
        *(Place(*at(outside, c), "label", name=str(name)) for c, name in enumerate(column_names)),
        *(Place(*at(r, outside), "label", name=str(name)) for r, name in enumerate(row_names)),
    )


def marks(first: int, second: int, cells: int) -> str:
    """X, O or a dot for each bit of two players' bitboards, from the lowest."""
    # Reading binary digits as hexadecimal ones gives each cell a digit of its own.
    own, theirs = (int(f"{bits & (1 << cells) - 1:b}", 16) for bits in (first, second))
    return f"{own + 2 * theirs:0{cells}x}"[::-1].translate(_MARKS)


_MARKS = str.maketrans("012", "·XO")
