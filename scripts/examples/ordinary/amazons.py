"""Amazons on a 6x6 board, with three plies to a turn: pick a queen, move it, shoot."""

import copy
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

N = 6
EMPTY, ARROW = 0, 3
QUEEN = {0: 1, 1: 2}
START = {
    0: [(0, 1), (0, 4), (1, 0), (1, 5)],
    1: [(4, 0), (4, 5), (5, 1), (5, 4)],
}
STEPS = [(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)]


class Phase(IntEnum):
    PICK = 0
    MOVE = 1
    SHOOT = 2


@dataclass
class AmazonsState:
    grid: np.ndarray
    current: int = 0
    phase: Phase = Phase.PICK
    selected: tuple[int, int] | None = None


def reachable(grid, row, col):
    for dr, dc in STEPS:
        for distance in range(1, N):
            r, c = row + dr * distance, col + dc * distance
            if min(r, c) < 0 or max(r, c) >= N or grid[r, c] != EMPTY:
                break
            yield r, c


def can_move(grid, row, col):
    around = grid[max(row - 1, 0):row + 2, max(col - 1, 0):col + 2]
    return np.any(around == EMPTY)


class Game:
    def initial_state(self):
        grid = np.zeros((N, N), dtype=np.int8)
        for player, squares in START.items():
            for square in squares:
                grid[square] = QUEEN[player]
        return AmazonsState(grid)

    def player(self, state):
        return state.current

    def legal_moves(self, state):
        if state.phase == Phase.PICK:
            queens = np.argwhere(state.grid == QUEEN[state.current]).tolist()
            return [tuple(q) for q in queens if can_move(state.grid, *q)]
        return list(reachable(state.grid, *state.selected))

    def play(self, state, move):
        new = copy.deepcopy(state)
        if state.phase == Phase.PICK:
            new.grid[move] = EMPTY
            new.selected = move
        elif state.phase == Phase.MOVE:
            new.grid[move] = QUEEN[state.current]
            new.selected = move
        else:
            new.grid[move] = ARROW
            new.selected = None
            new.current = 1 - state.current
        new.phase = Phase((state.phase + 1) % len(Phase))
        return new

    def reward(self, state, player):
        return 0.0 if player == state.current else 1.0
