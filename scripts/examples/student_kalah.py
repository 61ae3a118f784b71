"""Kalah as a student writes it: an array board, a list of moves, and one seed at a time."""

from typing import NamedTuple

import numpy as np

import mcts

State = tuple[np.ndarray, int]  # each player's pits and then their store; and who moves


@mcts.compiled
class StudentKalah(NamedTuple):
    pits: int = 6
    seeds: int = 4
    empty_capture: bool = False

    def initial_state(self) -> State:
        board = np.full(2 * self.pits + 2, self.seeds)
        board[self.pits] = board[-1] = 0
        return board, 0

    def player(self, state: State) -> int:
        return state[1]

    def row(self, board: np.ndarray, player: int) -> np.ndarray:
        start = player * (self.pits + 1)
        return board[start : start + self.pits]

    def legal_moves(self, state: State) -> list[int]:
        board, player = state
        mine = self.row(board, player)
        is_over = self.row(board, 1 - player).sum() == 0
        return [pit for pit in range(self.pits) if mine[pit] > 0 and not is_over]

    def play(self, state: State, pit: int) -> State:
        board, player = state[0].copy(), state[1]
        start = player * (self.pits + 1)
        own_store = start + self.pits
        other_store = (own_store + self.pits + 1) % len(board)
        place = start + pit
        seeds, board[place] = board[place], 0
        while seeds > 0:
            place = (place + 1) % len(board)
            if place != other_store:
                board[place] += 1
                seeds -= 1
        if place == own_store:
            return board, player
        opposite = 2 * self.pits - place
        if start <= place < own_store and board[place] == 1:
            if board[opposite] > 0 or self.empty_capture:
                board[own_store] += 1 + board[opposite]
                board[place] = board[opposite] = 0
        return board, 1 - player

    def reward(self, state: State, player: int) -> float:
        board, start = state[0], player * (self.pits + 1)
        mine = board[start : start + self.pits + 1].sum()
        theirs = board.sum() - mine
        return 1.0 if mine > theirs else 0.5 if mine == theirs else 0.0


class PlainKalah(StudentKalah):
    """The same rules in the interpreter: a subclass is plain unless it is decorated too."""
