"""Othello."""

from dataclasses import dataclass

import numpy as np

import mcts
from games.planes import mark
from mcts.bits import popcount, select, shift_left, shift_right, word
from mcts.game.pictures import Picture, marks
from mcts.native.maths import logistic

# The mover's discs, the other player's, the mover's legal cells, and who moves.
# Cell 8 * row + column is that bit, from a1 = 0 to h8 = 63.
State = tuple[int, int, int, int]

PASS = 64
_INNER_COLUMNS = 0x7E7E7E7E7E7E7E7E  # runs of discs there cannot wrap round the board
_CORNERS = word(0x8100000000000081)


def _runs(start: int, discs: int, step: int) -> tuple[int, int]:
    """The discs in unbroken lines from `start`, going forward and going back."""
    forward, back = discs & shift_left(start, step), discs & shift_right(start, step)
    forward |= discs & shift_left(forward, step)
    back |= discs & shift_right(back, step)
    pairs = discs & shift_left(discs, step)
    for _ in range(2):
        forward |= pairs & shift_left(forward, 2 * step)
        back |= shift_right(pairs, step) & shift_right(back, 2 * step)
    return forward, back


def _beyond_runs(mine: int, theirs: int, step: int) -> int:
    forward, back = _runs(mine, theirs, step)
    return shift_left(forward, step) | shift_right(back, step)


def _legal_cells(mine: int, theirs: int) -> int:
    inner = theirs & _INNER_COLUMNS
    straight = _beyond_runs(mine, inner, 1) | _beyond_runs(mine, theirs, 8)
    return (straight | _beyond_runs(mine, inner, 7) | _beyond_runs(mine, inner, 9)) & ~(
        mine | theirs
    )


def _flips(disc: int, mine: int, theirs: int, step: int) -> int:
    forward, back = _runs(disc, theirs, step)
    forward = select(shift_left(forward, step) & mine != 0, forward, 0)
    return forward | select(shift_right(back, step) & mine != 0, back, 0)


def _beside(cells: int) -> int:
    row = (
        cells
        | shift_left(cells & 0x7F7F7F7F7F7F7F7F, 1)
        | shift_right(cells, 1) & 0x7F7F7F7F7F7F7F7F
    )
    return row | shift_left(row, 8) | shift_right(row, 8)


@mcts.compiled
@dataclass(frozen=True)
class Othello:
    """Outflank discs to turn them; the most discs win. A player with no cell must pass."""

    move_count = 65
    max_plies = 128

    def initial_state(self) -> State:
        black, white = 1 << 28 | 1 << 35, 1 << 27 | 1 << 36
        return black, white, _legal_cells(black, white), 0

    def player(self, state: State) -> int:
        return state[3] & 1

    def legal_moves(self, state: State) -> list[int]:
        mine, theirs, cells, _ = state
        if cells:
            return mcts.bit_moves(cells, 0)
        return mcts.bit_moves(int(_legal_cells(theirs, mine) != 0), PASS)

    @mcts.checked
    def play(self, state: State, cell: int) -> State:
        mine, theirs, _, player = state
        disc, inner = select(cell == PASS, 0, shift_left(1, cell)), theirs & _INNER_COLUMNS
        turned = _flips(disc, mine, inner, 1) | _flips(disc, mine, theirs, 8)
        turned |= _flips(disc, mine, inner, 7) | _flips(disc, mine, inner, 9)
        mine, theirs = mine | disc | turned, theirs ^ turned
        return theirs, mine, _legal_cells(theirs, mine), player ^ 1

    def score(self, state: State, player: int) -> int:
        margin = popcount(state[0]) - popcount(state[1])
        return select(player == state[3], margin, -margin)

    def score_bounds(self, state: State, player: int) -> tuple[int, int]:
        return -64, 64

    def reward(self, state: State, player: int) -> float:
        margin = self.score(state, player)
        return 0.5 * ((margin > 0) + (margin >= 0))

    def heuristic(self, state: State, player: int) -> float:
        """Weighs corners, discs next to empty corners, mobility, and discs on the frontier."""
        mine, theirs, cells, mover = state
        empty = ~(mine | theirs)
        risky, frontier = _beside(_CORNERS & empty), _beside(empty)
        lead = popcount(cells) - popcount(_legal_cells(theirs, mine))
        lead += 10 * (popcount(mine & _CORNERS) - popcount(theirs & _CORNERS))
        lead -= 3 * (popcount(mine & risky) - popcount(theirs & risky))
        lead -= popcount(mine & frontier) - popcount(theirs & frontier)
        return logistic(0.08 * select(player == mover, lead, -lead))

    def features(self, state: State) -> np.ndarray:
        """The mover's discs, the other player's, and the mover's legal cells, by row and column."""
        planes = np.zeros(192, np.float32)
        for plane in range(3):
            mark(planes, state[plane], 64 * plane)
        return planes.reshape(3, 8, 8)

    def move_name(self, state: State, cell: int) -> str:
        return "pass" if cell == PASS else f"{'abcdefgh'[cell % 8]}{cell // 8 + 1}"

    def _rows(self, state: State) -> list[str]:
        cells = marks(*(state[1::-1] if state[3] else state[:2]), 64)
        return [cells[start : start + 8] for start in range(0, 64, 8)]

    def render(self, state: State) -> str:
        black, white = state[1::-1] if state[3] else state[:2]
        rows = [f"{number} {' '.join(row)}" for number, row in enumerate(self._rows(state), 1)]
        return "\n".join(["  a b c d e f g h", *rows, f"X {popcount(black)}, O {popcount(white)}"])

    def picture(self, state: State) -> Picture:
        return Picture.of_grid(self._rows(state), (), "abcdefgh", "12345678")
