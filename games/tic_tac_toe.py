"""Tic-tac-toe."""

from dataclasses import dataclass

import numpy as np

import mcts
from games.planes import mark
from mcts.bits import select
from mcts.game.pictures import Picture, marks

# The mover's marks, the other player's, and who moves. Cell and bit numbers:
#
#     0 1 2
#     3 4 5
#     6 7 8
State = tuple[int, int, int]

_LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)
_HAS_LINE = mcts.table([any(marks & line == line for line in _LINES) for marks in range(512)])


@mcts.compiled
@dataclass(frozen=True)
class TicTacToe:
    """Three in a line win."""

    zero_sum = True
    move_count = 9
    max_plies = 9

    def initial_state(self) -> State:
        return 0, 0, 0

    def player(self, state: State) -> int:
        return state[2] & 1

    def legal_moves(self, state: State) -> list[int]:
        mine, theirs, _ = state
        return mcts.bit_moves(0 if _HAS_LINE[theirs] else 0o777 & ~(mine | theirs))

    @mcts.checked
    def play(self, state: State, cell: int) -> State:
        mine, theirs, player = state
        return theirs, mine | 1 << cell, player ^ 1

    def reward(self, state: State, player: int) -> float:
        return select(_HAS_LINE[state[1]], float(player != state[2]), 0.5)

    def features(self, state: State) -> np.ndarray:
        """The mover's marks and the other player's, by row and column."""
        planes = np.zeros(18, np.float32)
        mark(planes, state[0] | state[1] << 9)
        return planes.reshape(2, 3, 3)

    def _marks(self, state: State) -> str:
        return marks(*(state[1::-1] if state[2] else state[:2]), 9)

    def render(self, state: State) -> str:
        cells = [mark if mark in "XO" else str(i) for i, mark in enumerate(self._marks(state))]
        return "\n───┼───┼───\n".join(" " + " │ ".join(cells[i : i + 3]) for i in (0, 3, 6))

    def picture(self, state: State) -> Picture:
        cells, lines = self._marks(state), [line for line in _LINES if state[1] & line == line]
        winning = {divmod(cell, 3) for line in lines for cell in mcts.bit_moves(line)}
        return Picture.of_grid([cells[:3], cells[3:6], cells[6:]], sorted(winning))
