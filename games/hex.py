"""Hex, on boards from 2x2 to 13x13."""

from dataclasses import dataclass
from typing import Any

import mcts
from mcts.bits import select, shift_left, shift_right, word
from mcts.errors import require_int
from mcts.native.marks import derived

# A set of cells takes three words; cell size * row + column is that bit of the 192.
Cells = tuple[int, int, int]
# The mover's stones and those of them that are linked to the mover's first side; the same for
# the other player; and who moves (plus 2 once the game has been won).
State = tuple[Cells, Cells, Cells, Cells, int]

_NONE = (0, 0, 0)
_WON = 2


def _cells(numbers: Any) -> Cells:
    bits = sum(1 << number for number in numbers)
    return word(bits), word(bits >> 64), word(bits >> 128)


def _union(a: Cells, b: Cells) -> Cells:
    return a[0] | b[0], a[1] | b[1], a[2] | b[2]


def _common(a: Cells, b: Cells) -> Cells:
    return a[0] & b[0], a[1] & b[1], a[2] & b[2]


def _without(a: Cells, b: Cells) -> Cells:
    return a[0] & ~b[0], a[1] & ~b[1], a[2] & ~b[2]


def _any(a: Cells) -> bool:
    return a[0] | a[1] | a[2] != 0


def _up(a: Cells, step: int) -> Cells:
    return (
        shift_left(a[0], step),
        shift_left(a[1], step) | shift_right(a[0], 64 - step),
        shift_left(a[2], step) | shift_right(a[1], 64 - step),
    )


def _down(a: Cells, step: int) -> Cells:
    return (
        shift_right(a[0], step) | shift_left(a[1], 64 - step),
        shift_right(a[1], step) | shift_left(a[2], 64 - step),
        shift_right(a[2], step),
    )


def _only(cell: int) -> Cells:
    bit, part = shift_left(1, cell), cell >> 6
    return select(part == 0, bit, 0), select(part == 1, bit, 0), select(part == 2, bit, 0)


@mcts.compiled
@dataclass(frozen=True)
class Hex:
    """Player 0 links top to bottom, and player 1 left to right. There is no swap rule."""

    size: int = 11
    _board: Cells = derived()
    _sides: tuple[Cells, ...] = derived()

    zero_sum = True
    max_plies = 169

    def __post_init__(self) -> None:
        require_int("size", self.size, 2, 13)
        size, cells = self.size, range(self.size**2)
        top_left_bottom_right = (
            cells[:size],
            cells[::size],
            cells[-size:],
            cells[size - 1 :: size],
        )
        object.__setattr__(self, "_board", _cells(cells))
        object.__setattr__(self, "_sides", tuple(map(_cells, top_left_bottom_right)))

    @property
    def move_count(self) -> int:
        return self.size**2

    def initial_state(self) -> State:
        return _NONE, _NONE, _NONE, _NONE, 0

    def player(self, state: State) -> int:
        return state[4] & 1

    def legal_moves(self, state: State) -> list[int]:
        empty = _without(self._board, _union(state[0], state[2])) if state[4] < _WON else _NONE
        return mcts.wide_moves(empty[0], empty[1], empty[2])

    def _around(self, cells: Cells) -> Cells:
        """The cells and their six neighbours, with some strays beyond the last row."""
        east = _union(cells, _up(_without(cells, self._sides[3]), 1))
        west = _union(cells, _down(_without(cells, self._sides[1]), 1))
        return _union(_union(east, west), _union(_down(east, self.size), _up(west, self.size)))

    @mcts.checked
    def play(self, state: State, cell: int) -> State:
        mine, linked, theirs, their_linked, player = state
        stone, status = _only(cell), player ^ 1
        mine = _union(mine, stone)
        first_side = select(player == 0, self._sides[0], self._sides[1])
        if _any(_union(_common(stone, first_side), _common(self._around(stone), linked))):
            while _any(stone):
                linked = _union(linked, stone)
                stone = _common(self._around(stone), _without(mine, linked))
            if _any(_common(linked, select(player == 0, self._sides[2], self._sides[3]))):
                status += _WON
        return theirs, their_linked, mine, linked, status

    def reward(self, state: State, player: int) -> float:
        return float((state[4] & 1) != player)

    def key(self, state: State) -> tuple[Cells, Cells]:
        return state[0], state[2]

    def move_name(self, state: State, cell: int) -> str:
        return f"{chr(ord('a') + cell % self.size)}{cell // self.size + 1}"

    def render(self, state: State) -> str:
        first, second = (state[2], state[0]) if state[4] & 1 else (state[0], state[2])
        marks = [
            "X"
            if _any(_common(first, _only(i)))
            else "O"
            if _any(_common(second, _only(i)))
            else "·"
            for i in range(self.size**2)
        ]
        rows = [
            f"{' ' * row}{row + 1:>2} {' '.join(marks[row * self.size : (row + 1) * self.size])}"
            for row in range(self.size)
        ]
        letters = " ".join("abcdefghijklm"[: self.size])
        return "\n".join([f"  {letters}", *rows, "X links top to bottom, O left to right"])
