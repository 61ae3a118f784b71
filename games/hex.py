"""Hex, on boards from 2x2 to 13x13."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

import mcts
from games.planes import mark
from mcts.bits import select, shift_left, shift_right, word
from mcts.errors import require_int
from mcts.game.pictures import Picture, Place, marks
from mcts.native.marks import derived

# A set of cells takes three words; cell size * row + column is that bit of the 192.
Cells = tuple[int, int, int]
# The mover's stones and those of them that are linked to the mover's first side; the same for
# the other player; and who moves (plus 2 once the game has been won).
State = tuple[Cells, Cells, Cells, Cells, int]

_NONE = (0, 0, 0)
_WON = 2
_LETTERS = "abcdefghijklm"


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

    def features(self, state: State) -> np.ndarray:
        """Each seat's stones by row and column, and a plane that holds the mover's seat."""
        cells, mover = self.size**2, state[4] & 1
        planes = np.zeros(3 * cells, np.float32)
        for part in range(3):
            mark(planes, state[0][part], cells * mover + 64 * part)
            mark(planes, state[2][part], cells * (1 - mover) + 64 * part)
        planes[2 * cells :] = mover
        return planes.reshape(3, self.size, self.size)

    def move_name(self, state: State, cell: int) -> str:
        return f"{_LETTERS[cell % self.size]}{cell // self.size + 1}"

    def _rows(self, state: State) -> list[str]:
        sides = (state[2], state[0]) if state[4] & 1 else (state[0], state[2])
        first, second = (sum(w % 2**64 << 64 * i for i, w in enumerate(side)) for side in sides)
        cells = marks(first, second, self.size**2)
        return [cells[start : start + self.size] for start in range(0, len(cells), self.size)]

    def render(self, state: State) -> str:
        rows = [f"{' ' * i}{i + 1:>2} {' '.join(row)}" for i, row in enumerate(self._rows(state))]
        letters = " ".join(_LETTERS[: self.size])
        return "\n".join([f"  {letters}", *rows, "X links top to bottom, O left to right"])

    def picture(self, state: State) -> Picture:
        chain = self._shortest_chain(state[2], 1 - (state[4] & 1)) if state[4] >= _WON else []
        return Picture(_places(self.size), "".join(self._rows(state)), chain)

    def _shortest_chain(self, stones: Cells, winner: int) -> list[int]:
        reached = [_common(stones, self._sides[winner])]  # in each number of steps
        while not _any(_common(reached[-1], self._sides[2 + winner])):
            reached.append(_common(self._around(reached[-1]), stones))
        chain, near = [], self._sides[2 + winner]
        for cells in reversed(reached):
            chain.append(mcts.wide_moves(*_common(cells, near))[0])
            near = self._around(_only(chain[-1]))
        return chain


@functools.cache
def _places(size: int) -> tuple[Place, ...]:
    """With a line in each player's colour along the two sides that they must link."""
    numbers = [str(row + 1) for row in range(size)]
    board = Picture.of_grid(["·" * size] * size, (), _LETTERS[:size], numbers, "hexagon").places
    top_left, top_right, bottom_left, bottom_right = (
        board[i] for i in (0, size - 1, size**2 - size, size**2 - 1)
    )

    def side(a: Place, b: Place, right: float, down: float, seat: int) -> Place:
        x, y = round((a.x + b.x) / 2 + right, 2), round((a.y + b.y) / 2 + down, 2)
        return Place(x, y, "line", b.x - a.x, b.y - a.y, seat=seat)

    return (
        *board,
        side(top_left, top_right, 0, -0.62, 0),
        side(bottom_left, bottom_right, 0, 0.62, 0),
        side(top_left, bottom_left, -0.54, 0.31, 1),
        side(top_right, bottom_right, 0.54, -0.31, 1),
    )
