"""Plain Python games. Run as a script, it times one under PyPI's monte-carlo-tree-search."""

import importlib
import statistics
import sys
import time
from typing import Any

_LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))


class Nim:
    def initial_state(self) -> Any:
        return 21, 0

    def player(self, state: Any) -> int:
        return state[1]

    def legal_moves(self, state: Any) -> list[int]:
        return [take for take in (1, 2, 3) if take <= state[0]]

    def play(self, state: Any, move: int) -> Any:
        return state[0] - move, 1 - state[1]

    def reward(self, state: Any, player: int) -> float:
        return float(player != state[1])


class TicTacToe:
    def initial_state(self) -> str:
        return "." * 9

    def player(self, state: str) -> int:
        return 1 - state.count(".") % 2

    def winner(self, state: str) -> str | None:
        return next(
            (state[a] for a, b, c in _LINES if "." != state[a] == state[b] == state[c]), None
        )

    def legal_moves(self, state: str) -> list[int]:
        return [] if self.winner(state) else [cell for cell in range(9) if state[cell] == "."]

    def play(self, state: str, move: int) -> str:
        return state[:move] + "XO"[self.player(state)] + state[move + 1 :]

    def reward(self, state: str, player: int) -> float:
        winner = self.winner(state)
        return 0.5 if winner is None else float(winner == "XO"[player])


GAMES: dict[str, Any] = {"Nim": Nim(), "tic-tac-toe": TicTacToe()}


class Position:
    """The same rules as the package wants them. Each position works out its moves once."""

    def __init__(self, game: Any, state: Any) -> None:
        self.game, self.state, self.moves = game, state, game.legal_moves(state)

    def get_current_player(self) -> int:
        return 1 - 2 * self.game.player(self.state)

    def get_possible_actions(self) -> list[int]:
        return self.moves

    def take_action(self, move: int) -> "Position":
        return Position(self.game, self.game.play(self.state, move))

    def is_terminal(self) -> bool:
        return not self.moves

    def get_reward(self) -> float:
        return 2 * self.game.reward(self.state, 0) - 1


def _peer_rate(game: Any) -> float:
    searcher = importlib.import_module("mcts.searcher.mcts").MCTS(
        iteration_limit=1000, exploration_constant=2
    )
    found = []
    for _ in range(21):
        started = time.perf_counter()
        searcher.search(initial_state=Position(game, game.initial_state()))
        found.append(1000 / (time.perf_counter() - started))
    return statistics.median(found)


if __name__ == "__main__":
    print(_peer_rate(GAMES[sys.argv[1]]))
