"""Turns a state into a network's inputs: some rows of its weights, each with a factor."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mcts.compile.flat import codec
from mcts.compile.layouts import Layout
from mcts.errors import RulesError
from mcts.game import State
from mcts.native.marks import compiled
from mcts.native.memory import record, zeros
from mcts.search.features import flat_features

INPUT = record({"row": "i4", "factor": "f4"})
# The digits of a group's bytes add up to its value. Its last byte has `start`, the row of value 1.
READING = record({"place": "i4", "start": "i4", "digits": ("u2", 256)})
BLANK, BIAS, FIRST_ROW = 0, 1, 2  # the blank row stays zero
MOST_WORDS = 4096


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
    """Reads the state as bytes, in groups. Each value of a group has a row.

    A byte may be a cell, a pit, or eight cells of a bitboard.
    """

    codec: Any
    size: int
    readings: Any
    words: Any

    @staticmethod
    def of(layout: Layout, readings: np.ndarray) -> "ByteInputs":
        own = zeros(len(readings), READING)
        own[:] = readings
        return ByteInputs(codec(layout), len(readings), own, zeros(MOST_WORDS, np.int64))

    def fill(self, game: Any, state: State, inputs: Any) -> int:
        length, count, value = self.codec.size(state), 0, 0
        if length > MOST_WORDS:
            raise RulesError("a state is too large to learn from; give the game `features`")
        self.codec.write(state, self.words)
        for number in range(self.size):
            reading = self.readings[number]
            word = self.words[reading.place >> 3] if reading.place >> 3 < length else 0
            value += reading.digits[word >> 8 * (reading.place & 7) & 255]
            if reading.start:
                inputs[count].row, inputs[count].factor = reading.start + value - 1, 1.0
                count, value = count + (value > 0), 0
        return count
