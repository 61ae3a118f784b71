"""Othello on an 8x8 board, where a player who cannot capture must pass."""

from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import product

SIZE = 8
PASS = (-1, -1)
DIRECTIONS = [(dr, dc) for dr, dc in product((-1, 0, 1), repeat=2) if dr or dc]


class Disc(IntEnum):
    BLACK = 0
    WHITE = 1

    @property
    def opponent(self):
        return Disc(1 - self)


@dataclass
class State:
    board: list
    turn: Disc = Disc.BLACK

    def count(self, disc):
        return sum(row.count(disc) for row in self.board)

    def captures(self, row, col, disc):
        for dr, dc in DIRECTIONS:
            run = []
            r, c = row + dr, col + dc
            while 0 <= r < SIZE and 0 <= c < SIZE and self.board[r][c] is not None:
                if self.board[r][c] == disc:
                    yield from run
                    break
                run.append((r, c))
                r, c = r + dr, c + dc

    def placements(self, disc):
        return [
            (r, c)
            for r, c in product(range(SIZE), repeat=2)
            if self.board[r][c] is None and any(self.captures(r, c, disc))
        ]


class Game:
    def initial_state(self):
        board = [[None] * SIZE for _ in range(SIZE)]
        board[3][3] = board[4][4] = Disc.WHITE
        board[3][4] = board[4][3] = Disc.BLACK
        return State(board)

    def player(self, state):
        return int(state.turn)

    def legal_moves(self, state):
        if moves := state.placements(state.turn):
            return moves
        if state.placements(state.turn.opponent):
            return [PASS]
        return []

    def play(self, state, move):
        if move == PASS:
            return replace(state, turn=state.turn.opponent)
        board = [row[:] for row in state.board]
        for r, c in [move, *state.captures(*move, state.turn)]:
            board[r][c] = state.turn
        return State(board, state.turn.opponent)

    def reward(self, state, player):
        me = Disc(player)
        mine, theirs = state.count(me), state.count(me.opponent)
        if mine == theirs:
            return 0.5
        return 1.0 if mine > theirs else 0.0
