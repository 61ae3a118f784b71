"""Decisive and anti-decisive moves (Teytaud and Teytaud 2010)."""

from dataclasses import dataclass
from typing import Any, Self

from mcts.errors import InputError
from mcts.game import CHANCE, Game, State, reward_range
from mcts.native.marks import compiled, derived, with_derived
from mcts.native.rng import Rng


@compiled
@dataclass(frozen=True)
class Decisive:
    """Takes a win in one move. Otherwise plays any move that allows no loss in one, if it can.

    A win is a reward above the middle of the game's range, and a loss one below it.
    """

    _middle: float = derived()

    def prepare(self, game: Game) -> Self:
        if (span := reward_range(game)) is None:
            raise InputError("decisive needs the game's reward_range, to tell a win from a loss")
        return with_derived(self, _middle=sum(span) / 2)

    def choose(self, game: Any, state: State, moves: Any, memory: Any, rng: Rng) -> int:
        if len(moves) == 1:
            return moves[0]
        player = game.player(state)
        for move in moves:
            if self._result(game, game.play(state, move), player) > 0:
                return move
        chosen = rng.choice(moves)
        if self._is_safe(game, game.play(state, chosen), player):  # as most moves are
            return chosen
        safe = 0
        for move in moves:
            if self._is_safe(game, game.play(state, move), player):
                safe += 1
                chosen = move if rng.below(safe) == 0 else chosen
        return chosen

    def _result(self, game: Any, state: State, player: int) -> float:
        """Above 0 if the player has won, and below if they have lost."""
        is_over = len(game.legal_moves(state)) == 0
        return game.reward(state, player) - self._middle if is_over else 0.0

    def _is_safe(self, game: Any, after: State, player: int) -> bool:
        replies = game.legal_moves(after)
        if len(replies) == 0:
            return game.reward(after, player) >= self._middle
        if game.player(after) != player and game.player(after) != CHANCE:
            for reply in replies:
                if self._result(game, game.play(after, reply), player) < 0:
                    return False
        return True
