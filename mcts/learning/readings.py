"""Works out, from a sample of states, which of their bytes a network reads, and in which groups."""

from collections.abc import Callable, Sequence

import numpy as np

from mcts.compile.layouts import Layout
from mcts.compile.state_forms import to_words
from mcts.errors import InputError
from mcts.game import State
from mcts.learning.inputs import FIRST_ROW, MOST_WORDS, READING

_MOST_BYTES, _MOST_ROWS = 4096, 200_000
_GROUP_VALUES = 81  # four cells of three kinds; larger groups take too long to learn
_TOO_LARGE = "this game's states are too large to learn from; give it `features`"

Values = dict[int, np.ndarray]  # by a byte's place: what it may hold, the commonest first
Group = tuple[int, ...]


def bytes_of(layout: Layout, states: Sequence[State]) -> np.ndarray:
    """A row for each state, padded with zeros."""
    rows = [bytes(to_words(layout, state)) for state in states]
    if (width := max(map(len, rows))) > 8 * MOST_WORDS:
        raise InputError(_TOO_LARGE)
    padded = b"".join(row.ljust(width, b"\0") for row in rows)
    return np.frombuffer(padded, np.uint8).reshape(-1, width)


def readings_for(sample: np.ndarray) -> tuple[np.ndarray, float]:
    """The readings, and how many rows a state has for each time that its bytes are read.

    Each cell is read twice: with the cells beside it in memory, and with those that it depends on
    most. On a board those tend to be its row and its column.
    """
    values = _values(sample)
    is_unusual = sample[:, list(values)] != [each[0] for each in values.values()]
    closeness, column = _dependence(is_unusual), {place: n for n, place in enumerate(values)}

    def closest(group: list[int], others: list[int]) -> int:
        table = closeness[np.ix_([column[p] for p in group], [column[p] for p in others])]
        return others[table.max(axis=0).argmax()]

    by_place = _groups(values, lambda _, others: others[0])
    readings = _readings(list(dict.fromkeys(by_place + _groups(values, closest))), values)
    if row_count(readings) > _MOST_ROWS:
        raise InputError(_TOO_LARGE)
    active = [is_unusual[:, [column[p] for p in group]].any(axis=1).mean() for group in by_place]
    return readings, float(sum(active))


def row_count(readings: np.ndarray) -> int:
    """How many rows of weights these readings can reach."""
    ends = np.flatnonzero(readings["start"])
    highest = np.cumsum(readings["digits"].max(axis=1), dtype=np.int64)[ends]
    return int((readings["start"][ends] + np.diff(highest, prepend=0)).max(initial=FIRST_ROW))


def _values(sample: np.ndarray) -> Values:
    """Bytes that never vary are left out, and so are those that only carry another's sign."""
    found = {}
    for place, column in enumerate(sample.T):
        lowest = sample[:, place - place % 8]
        is_sign = place % 8 and np.array_equal(column, np.where(lowest >= 128, 255, 0))
        if not (is_sign or (column == column[0]).all()):
            values, commonest = _possible_values(column), np.bincount(column).argmax()
            found[place] = np.r_[commonest, values[values != commonest]]
    if not found:
        raise InputError("cannot derive a network's inputs from these states; give `features`")
    if len(found) > _MOST_BYTES:
        raise InputError(_TOO_LARGE)
    return found


def _possible_values(column: np.ndarray) -> np.ndarray:
    """Good play reaches values that random games do not, unless the byte is one of a few kinds."""
    seen, every = np.unique(column), np.arange(256)
    if np.bincount(column)[seen].min() > len(column) / 1000 and len(seen) < 16:
        return seen
    return every[every & ~int(np.bitwise_or.reduce(seen)) == 0]


def _dependence(columns: np.ndarray) -> np.ndarray:
    """How much each two go together once the others are known, since all cells fill with time."""
    correlations = np.atleast_2d(np.corrcoef(columns.T))
    return abs(np.linalg.inv(correlations + 1e-3 * np.eye(len(correlations))))


def _groups(values: Values, pick: Callable[[list[int], list[int]], int]) -> list[Group]:
    """Each group grows by what `pick` chooses among the places that still fit."""
    groups, left = [], list(values)
    while left:
        group = [left.pop(0)]
        room = _GROUP_VALUES // len(values[group[0]])
        while fitting := [place for place in left if len(values[place]) <= room]:
            group.append(place := pick(group, fitting))
            left.remove(place)
            room //= len(values[place])
        groups.append(tuple(sorted(group)))
    return groups


def _readings(groups: list[Group], values: Values) -> np.ndarray:
    """A group with the commonest value in each byte needs no row."""
    readings, number, start = np.zeros(sum(map(len, groups)), READING), 0, FIRST_ROW
    for group in groups:
        size = 1
        for place in group:
            readings["place"][number] = place
            readings["digits"][number, values[place]] = size * np.arange(len(values[place]))
            number, size = number + 1, size * len(values[place])
        readings["start"][number - 1], start = start, start + size - 1
    return readings
