"""Connect Four on seven columns and six rows."""

from dataclasses import dataclass

import numpy as np

import mcts
from mcts.bits import popcount, select, shift_left, shift_right
from mcts.game.pictures import Picture, marks
from mcts.native.maths import logistic

# The mover's stones, the other player's, and who moves (plus 2 once the game has been won).
# A column is a byte. Its two spare bits keep lines from wrapping round:
#
#     5 13 21 29 37 45 53
#     .  .  .  .  .  .  .
#     1  9 17 25 33 41 49
#     0  8 16 24 32 40 48
State = tuple[int, int, int]

_BOTTOM = 0x01010101010101
_BOARD = _BOTTOM * 0x3F
_CENTRE, _BESIDE_CENTRE = 0x3F << 24, 0x3F003F << 16
_ODD_ROWS = _BOTTOM * 0x15  # counted from 1; threats there favour the first player
_WON = 2


def _fours(stones: int, step: int) -> int:
    pairs = stones & shift_right(stones, step)
    return pairs & shift_right(pairs, 2 * step)


def _completions(stones: int, step: int) -> int:
    """The cells that would make a line of four in one direction."""
    before, after = shift_left(stones, step), shift_right(stones, step)
    two_before = before & shift_left(stones, 2 * step)
    two_after = after & shift_right(stones, 2 * step)
    return two_before & (shift_left(stones, 3 * step) | after) | two_after & (
        shift_right(stones, 3 * step) | before
    )


def _threats(stones: int, empty: int) -> int:
    straight = _completions(stones, 1) | _completions(stones, 8)
    return (straight | _completions(stones, 7) | _completions(stones, 9)) & empty


@mcts.compiled
@dataclass(frozen=True)
class ConnectFour:
    """Drop stones into columns; four in a line win."""

    branch_free = True
    zero_sum = True
    move_count = 7

    def initial_state(self) -> State:
        return 0, 0, 0

    def player(self, state: State) -> int:
        return state[2] & 1

    def legal_moves(self, state: State) -> list[int]:
        mine, theirs, status = state
        return mcts.byte_moves(~shift_right(mine | theirs, 5) & _BOTTOM if status < _WON else 0)

    @mcts.checked
    def play(self, state: State, column: int) -> State:
        mine, theirs, status = state
        mine |= ((mine | theirs) + _BOTTOM) & shift_left(0x3F, 8 * column)
        fours = _fours(mine, 1) | _fours(mine, 7) | _fours(mine, 8) | _fours(mine, 9)
        return theirs, mine, status ^ select(fours != 0, 1 + _WON, 1)

    def reward(self, state: State, player: int) -> float:
        return select(state[2] < _WON, 0.5, float((state[2] & 1) != player))

    def heuristic(self, state: State, player: int) -> float:
        """Sees wins one move ahead; otherwise weighs threats, their rows, and the centre."""
        mine, theirs, mover = state
        empty, playable = _BOARD & ~(mine | theirs), ((mine | theirs) + _BOTTOM) & _BOARD
        my_threats, their_threats = _threats(mine, empty), _threats(theirs, empty)
        must_block = their_threats & playable
        my_rows = select(mover == 0, _ODD_ROWS, ~_ODD_ROWS)
        lead = self._strength(mine, my_threats, my_rows)
        lead -= self._strength(theirs, their_threats & ~playable, ~my_rows)
        value = logistic(0.1 * (lead + 1))
        if my_threats & playable:
            value = 0.99
        elif popcount(must_block) > 1 or must_block << 1 & their_threats:
            value = 0.01
        return select(player == mover, value, 1 - value)

    def _strength(self, stones: int, threats: int, good_rows: int) -> int:
        central = 2 * popcount(stones & _CENTRE) + popcount(stones & _BESIDE_CENTRE)
        return central + 3 * popcount(threats) + 5 * popcount(threats & good_rows)

    def features(self, state: State) -> np.ndarray:
        """The mover's stones and the other player's, by column and by row from the bottom."""
        planes = np.zeros(84, np.float32)
        for side in range(2):
            for cell in mcts.bit_moves(state[side]):
                planes[42 * side + cell - 2 * (cell >> 3)] = 1
        return planes.reshape(2, 7, 6)

    def move_name(self, state: State, column: int) -> str:
        return str(column + 1)

    def _rows(self, state: State) -> list[str]:
        cells = marks(*(state[1::-1] if state[2] & 1 else state[:2]), 56)
        return [cells[row::8] for row in reversed(range(6))]

    def render(self, state: State) -> str:
        rows = [f"│ {' '.join(row)} │" for row in self._rows(state)]
        return "\n".join([*rows, f"╰{'─' * 15}╯", "  1 2 3 4 5 6 7"])

    def picture(self, state: State) -> Picture:
        winning = {
            (5 - cell % 8, cell // 8)
            for step in ((1, 7, 8, 9) if state[2] >= _WON else ())
            for first in mcts.bit_moves(_fours(state[1], step))
            for cell in range(first, first + 4 * step, step)
        }
        return Picture.of_grid(self._rows(state), sorted(winning), "1234567")
