"""Ultimate tic-tac-toe, in which a free choice of local board is a ply of its own."""

from typing import NamedTuple, Optional

LINES = [
    (0, 1, 2), (3, 4, 5), (6, 7, 8),
    (0, 3, 6), (1, 4, 7), (2, 5, 8),
    (0, 4, 8), (2, 4, 6),
]


def with_item(items, index, value):
    return items[:index] + (value,) + items[index + 1:]


def three_in_a_row(marks) -> Optional[int]:
    for a, b, c in LINES:
        if marks[a] is not None and marks[a] == marks[b] == marks[c]:
            return marks[a]
    return None


class LocalBoard(NamedTuple):
    cells: tuple = (None,) * 9
    winner: Optional[int] = None

    @property
    def closed(self) -> bool:
        return self.winner is not None or None not in self.cells

    def mark(self, cell: int, player: int) -> "LocalBoard":
        cells = with_item(self.cells, cell, player)
        return LocalBoard(cells, three_in_a_row(cells))


class Position(NamedTuple):
    boards: tuple
    to_move: int = 0
    active: Optional[int] = None

    @property
    def winner(self) -> Optional[int]:
        return three_in_a_row([board.winner for board in self.boards])


class Game:
    def initial_state(self) -> Position:
        return Position(boards=tuple(LocalBoard() for _ in range(9)))

    def player(self, state: Position) -> int:
        return state.to_move

    def legal_moves(self, state: Position) -> list[int]:
        if state.winner is not None:
            return []
        if state.active is None:
            return [i for i, board in enumerate(state.boards) if not board.closed]
        cells = state.boards[state.active].cells
        return [i for i, mark in enumerate(cells) if mark is None]

    def play(self, state: Position, move: int) -> Position:
        if state.active is None:
            return state._replace(active=move)
        marked = state.boards[state.active].mark(move, state.to_move)
        boards = with_item(state.boards, state.active, marked)
        return Position(
            boards=boards,
            to_move=1 - state.to_move,
            active=None if boards[move].closed else move,
        )

    def reward(self, state: Position, player: int) -> float:
        if (winner := state.winner) is None:
            return 0.5
        return float(winner == player)
