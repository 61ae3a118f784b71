"""An endless game whose evaluator is a table of random numbers: fixed inputs for a search."""

import random

import numpy as np

STATES = 1009
State = tuple[int, int]  # a row of the table, and who moves


class TableGame:
    max_plies = 300

    def __init__(self, move_count: int) -> None:
        rng, self.move_count = random.Random(1), move_count
        self.values = np.array([rng.random() for _ in range(STATES)])
        weights = np.array([[rng.random() ** 2 for _ in range(move_count)] for _ in range(STATES)])
        self.priors = weights / weights.sum(axis=1, keepdims=True)

    def initial_state(self) -> State:
        return 0, 0

    def player(self, state: State) -> int:
        return state[1]

    def legal_moves(self, state: State) -> range:
        return range(self.move_count)

    def play(self, state: State, move: int) -> State:
        return (state[0] * self.move_count + move + 1) % STATES, 1 - state[1]

    def reward(self, state: State, player: int) -> float:
        return 0.5

    def evaluate(self, states: list[State]) -> tuple[np.ndarray, np.ndarray]:
        rows = [row for row, _ in states]
        return self.values[rows], self.priors[rows]
