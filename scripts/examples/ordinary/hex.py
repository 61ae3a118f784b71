"""Hex on a 7x7 board with no swap: player 0 joins top and bottom, player 1 left and right."""

EMPTY = -1


class Game:
    def __init__(self, size=7):
        self.size = size
        self.neighbours = {}
        for cell in range(size * size):
            row, col = divmod(cell, size)
            self.neighbours[cell] = [
                (row + dr) * size + col + dc
                for dr, dc in [(-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0)]
                if 0 <= row + dr < size and 0 <= col + dc < size
            ]
        top = set(range(size))
        bottom = set(range(size * (size - 1), size * size))
        left = set(range(0, size * size, size))
        right = set(range(size - 1, size * size, size))
        self.edges = [(top, bottom), (left, right)]

    def initial_state(self):
        return (EMPTY,) * self.size ** 2, 0, None

    def player(self, state):
        return state[1]

    def legal_moves(self, state):
        board, _, winner = state
        if winner is not None:
            return []
        return [cell for cell, stone in enumerate(board) if stone == EMPTY]

    def flood(self, board, cell, group):
        group.add(cell)
        for other in self.neighbours[cell]:
            if other not in group and board[other] == board[cell]:
                self.flood(board, other, group)

    def play(self, state, move):
        board, turn, winner = state
        board = list(board)
        board[move] = turn
        group = set()
        self.flood(board, move, group)
        if all(group & edge for edge in self.edges[turn]):
            winner = turn
        return tuple(board), 1 - turn, winner

    def reward(self, state, player):
        *_, winner = state
        return 1 if winner == player else 0
