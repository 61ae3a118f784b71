"""The code behind the run folders here, which the release of format 1 wrote. Do not edit."""

import numpy as np

PRIZES = {"safe": 3, "hit": 10, "miss": 0}
WEIGHTS = np.array([0.5, 2.0, 1.0])


class Stairs:
    """Climb three steps and take the prize, or loiter until the game is cut off."""

    players, max_plies, reward_range = 1, 6, (0, 10)

    def initial_state(self):
        return 0

    def player(self, state):
        return 0

    def legal_moves(self, state):
        return [] if state in PRIZES else list(PRIZES) if state == 3 else ["up", "wait"]

    def play(self, state, move):
        return move if move in PRIZES else state + (move == "up")

    def reward(self, state, player):
        return PRIZES[state]


class Weighted:
    def __init__(self, shift: int = 0):
        self.shift = shift

    def search(self, game, state, seed):
        moves = game.legal_moves(state)
        return moves[(int(WEIGHTS.argmax()) + self.shift) % len(moves) * (state == 3)]
