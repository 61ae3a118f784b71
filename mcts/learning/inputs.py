"""Turns a state into a network's inputs: some rows of its weights, each with a factor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcts.compile.flat import codec
from mcts.compile.layouts import Layout
from mcts.compile.state_forms import to_words
from mcts.errors import InputError, RulesError
from mcts.game import State
from mcts.native.marks import compiled
from mcts.native.memory import record, table, zeros
from mcts.search.features import flat_features

INPUT = record({"row": "i4", "factor": "f4"})
BLANK, BIAS, FIRST_ROW = 0, 1, 2  # the blank row stays zero
MOST_WORDS = 4096
MOST_ROWS = 200_000


@compiled
@dataclass(frozen=True)
class FeatureInputs:
    """A row for each of the game's `features`."""

    size: int

    def fill(self, game: Any, state: State, inputs: Any) -> int:
        features, count = flat_features(game, state, self.size), 0
        for place in range(self.size):
            inputs[count].row, inputs[count].factor = FIRST_ROW + place, features[place]
            count += features[place] != 0
        return count


@compiled
@dataclass(frozen=True)
class ByteInputs:
    """A row for each value of each byte that varies, when the state is written out as words.

    A byte may be a cell, a pit, or eight cells of a bitboard.
    """

    codec: Any
    size: int
    places: Any  # of the bytes
    rows: Any  # 256 for each place
    words: Any

    @staticmethod
    def of(layout: Layout, places: np.ndarray, rows: np.ndarray) -> "ByteInputs":
        tables = table(places, np.int32), table(rows, np.int32)
        return ByteInputs(codec(layout), len(places), *tables, zeros(MOST_WORDS, np.int64))

    def fill(self, game: Any, state: State, inputs: Any) -> int:
        length, count = self.codec.size(state), 0
        if length > MOST_WORDS:
            raise RulesError("a state is too large to learn from; give the game `features`")
        self.codec.write(state, self.words)
        for number in range(self.size):
            place = self.places[number]
            byte = self.words[place >> 3] >> 8 * (place & 7) & 255 if place >> 3 < length else 0
            row = self.rows[256 * number + byte]
            inputs[count].row, inputs[count].factor = row, 1.0
            count += row != BLANK
        return count


def bytes_of(layout: Layout, states: Sequence[State]) -> np.ndarray:
    """A row for each state, padded with zeros."""
    rows = [bytes(to_words(layout, state)) for state in states]
    if (width := max(map(len, rows))) > 8 * MOST_WORDS:
        raise InputError("this game's states are too large to learn from; give it `features`")
    return np.frombuffer(b"".join(row.ljust(width, b"\0") for row in rows), np.uint8).reshape(
        -1, width
    )


def byte_rows(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places of the bytes that say something, and the row for each of their values.

    A byte's commonest value needs no row. Nor does a byte that only carries the sign of another.
    """
    places, rows, count = [], [], FIRST_ROW
    for place, column in enumerate(sample.T):
        lowest = sample[:, place - place % 8]
        is_sign = place % 8 and np.array_equal(column, np.where(lowest >= 128, 255, 0))
        if is_sign or (column == column[0]).all():
            continue
        values = _possible_values(column)
        values = values[values != np.bincount(column).argmax()]
        places.append(place)
        rows.append(np.full(256, BLANK))
        rows[-1][values], count = np.arange(count, count + len(values)), count + len(values)
    if not places or count > MOST_ROWS:
        raise InputError("cannot derive a network's inputs from these states; give `features`")
    return np.array(places, np.int32), np.array(rows, np.int32)


def _possible_values(column: np.ndarray) -> np.ndarray:
    """Good play reaches values that random games do not, unless the byte is one of a few kinds."""
    seen, every = np.unique(column), np.arange(256)
    if np.bincount(column)[seen].min() > len(column) / 1000 and len(seen) < 16:
        return seen
    return every[every & ~int(np.bitwise_or.reduce(seen)) == 0]
