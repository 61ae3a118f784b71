"""A value network with one hidden layer, whose few active inputs make it quick to evaluate."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mcts.game import State
from mcts.learning.inputs import BIAS, BLANK
from mcts.native.marks import StaticInt, compiled, over_floats
from mcts.native.maths import larger, quick_exp, smaller
from mcts.native.memory import offset

ROWS_AT_ONCE = 4
_ZERO: Any = np.float32(0)
_ONE: Any = np.float32(1)


@compiled
@dataclass(frozen=True)
class Network:
    """One thread's. Each mover has its own *heads*: one for each seat, or in a duel for seat 0."""

    encoder: Any
    width: StaticInt
    heads: StaticInt
    weights: Any  # a row for each input
    outputs: Any  # a row for each mover and head; chance is the first mover
    inputs: Any
    hidden: Any

    def value(self, game: Any, state: State, mover: int, player: int) -> float:
        """As a heuristic."""
        self.activate(self.inputs, self.encode(game, state, self.inputs))
        value = self.output(mover, player if player < self.heads else 0)
        return value if player < self.heads else 1 - value

    def encode(self, game: Any, state: State, inputs: Any) -> int:
        """Returns the number of inputs. Blank ones follow them."""
        count = self.encoder.fill(game, state, inputs)
        for spare in range(ROWS_AT_ONCE):
            inputs[count + spare].row, inputs[count + spare].factor = BLANK, 0.0
        return count

    def activate(self, inputs: Any, count: int) -> None:
        hidden = self._row(self.hidden, 0)
        _copy(hidden, self._row(self.weights, BIAS), self.width)
        for first in range(0, count, ROWS_AT_ONCE):
            self._add_rows(hidden, offset(inputs, first))

    def output(self, mover: int, head: int) -> float:
        """For the state that was activated last."""
        row = self._row(self.outputs, (mover + 1) * self.heads + head)
        odds = float(_activated_sum(self._row(self.hidden, 0), row, self.width))
        return 1 / (1 + quick_exp(-smaller(larger(odds, -30.0), 30.0)))

    def _row(self, rows: Any, number: int) -> Any:
        return offset(rows, number * self.width)

    @over_floats
    def _add_rows(self, hidden: Any, inputs: Any) -> None:
        a, b = self._row(self.weights, inputs[0].row), self._row(self.weights, inputs[1].row)
        c, d = self._row(self.weights, inputs[2].row), self._row(self.weights, inputs[3].row)
        p, q = np.float32(inputs[0].factor), np.float32(inputs[1].factor)
        r, s = np.float32(inputs[2].factor), np.float32(inputs[3].factor)
        for unit in range(self.width):
            hidden[unit] += p * a[unit] + q * b[unit] + (r * c[unit] + s * d[unit])

    def learn(self, inputs: Any, count: int, mover: int, targets: Any, rates: Any) -> None:
        """One step down the cross-entropy. `rates` are those of the two layers."""
        self.activate(inputs, count)
        hidden, change = self._row(self.hidden, 0), self._row(self.hidden, 1)
        _copy(change, self._row(self.weights, BLANK), self.width)
        for head in range(self.heads):
            error = targets[head] - self.output(mover, head)
            row = self._row(self.outputs, (mover + 1) * self.heads + head)
            steps = np.float32(rates[0] * error), np.float32(rates[1] * error)
            _step_back(hidden, row, change, steps, self.width)
        _add(self._row(self.weights, BIAS), change, np.float32(0.1), self.width)
        for place in range(count):
            row = self._row(self.weights, inputs[place].row)
            _add(row, change, np.float32(inputs[place].factor), self.width)


@over_floats
def _copy(target: Any, source: Any, width: int) -> None:
    for unit in range(width):
        target[unit] = source[unit]


@over_floats
def _add(target: Any, source: Any, factor: Any, width: int) -> None:
    for unit in range(width):
        target[unit] += factor * source[unit]


@over_floats
def _activated_sum(hidden: Any, row: Any, width: int) -> Any:
    total = _ZERO
    for unit in range(width):
        total += row[unit] * larger(hidden[unit], _ZERO)
    return total


@over_floats
def _step_back(hidden: Any, row: Any, change: Any, steps: Any, width: int) -> None:
    for unit in range(width):
        change[unit] += steps[0] * row[unit] * (_ONE if hidden[unit] > _ZERO else _ZERO)
        row[unit] += steps[1] * larger(hidden[unit], _ZERO)
