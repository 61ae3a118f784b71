"""Lets a user's compiled playout policy see what a plain one sees: arrays, and the user's game."""

from dataclasses import dataclass
from typing import Any

from mcts.game import Game, State, player_count
from mcts.native.marks import Static, compiled
from mcts.native.memory import as_array
from mcts.native.rng import Rng
from mcts.search.ordinary_games import users_game
from mcts.support.origins import is_built_in


@compiled
@dataclass(frozen=True)
class UsersPlayout:
    policy: Any
    memory_shape: tuple[int, ...]
    players: int
    unwraps: Static

    @staticmethod
    def of(policy: Any, game: Game, memory_shape: tuple[int, ...]) -> "UsersPlayout":
        # Our own tables are by seat, in a subclass too.
        unwraps = not is_built_in(game) and not hasattr(policy, "counts_by_seat")
        return UsersPlayout(policy, memory_shape, player_count(game), Static(unwraps))

    def choose(self, game: Any, state: State, moves: Any, memory: Any, rng: Rng) -> int:
        array = as_array(memory, self.memory_shape)
        if not self.unwraps:
            return self.policy.choose(game, state, moves, array, rng)
        if hasattr(moves, "table"):
            return moves.table.number(
                self.policy.choose(users_game(game), state, moves.own, array, rng)
            )
        return self.policy.choose(users_game(game), state, moves, array, rng)

    def observe(
        self, game: Any, player: int, state: State, move: int, after: State, memory: Any
    ) -> None:
        if hasattr(self.policy, "observe"):
            array = as_array(memory, self.memory_shape)
            if self.unwraps:
                self.policy.observe(
                    users_game(game), player, state, game.own_move(move), after, array
                )
            else:
                self.policy.observe(game, player, state, move, after, array)

    def learn(self, rewards: Any, memory: Any) -> None:
        if hasattr(self.policy, "learn"):
            self.policy.learn(
                as_array(rewards, (self.players,)), as_array(memory, self.memory_shape)
            )
