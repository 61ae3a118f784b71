"""Last good reply with forgetting, LGRF-1 (Baier and Drake 2010)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mcts.game import Game, State, max_plies, move_count, numbered, player_count
from mcts.native.marks import compiled, derived, with_derived
from mcts.native.rng import Rng

# The memory holds the number of moves in this iteration, and each one's player and move. Then come
# the replies, by the move before and the player. A reply is its move plus 1, or 0 for none.
_LONGEST = 10_000  # later moves of an iteration are random, and teach nothing


@compiled
@dataclass(frozen=True)
class LastGoodReply:
    """Answers a move as it was last answered in a won playout, until that answer loses."""

    _moves: int = derived()
    _players: int = derived()
    _plies: int = derived()

    def prepare(self, game: Game) -> Self:
        plies = min(max_plies(game), _LONGEST) + 1
        return with_derived(
            self, _moves=move_count(game), _players=player_count(game), _plies=plies
        )

    def new_memory(self) -> np.ndarray:
        return np.zeros(1 + 2 * self._plies + self._moves * self._players)

    def choose(self, game: Any, state: State, moves: Any, memory: Any, rng: Rng) -> int:
        played = int(memory[0])
        if 0 < played < self._plies:
            reply = int(memory[self._reply(memory, played, game.player(state))]) - 1
            if reply >= 0 and reply in moves:
                return reply
        return rng.choice(moves)

    def observe(
        self, game: Any, player: int, state: State, move: int, after: State, memory: Any
    ) -> None:
        played = int(memory[0])
        if played < self._plies:
            memory[1 + 2 * played], memory[2 + 2 * played] = player, numbered(move, self._moves)
            memory[0] += 1

    def learn(self, rewards: Any, memory: Any) -> None:
        for ply in range(1, int(memory[0])):
            player, reply = int(memory[1 + 2 * ply]), memory[2 + 2 * ply] + 1
            place = self._reply(memory, ply, player)
            if rewards[player] > 0.5:
                memory[place] = reply
            elif rewards[player] < 0.5 and memory[place] == reply:
                memory[place] = 0
        memory[0] = 0

    def between_moves(self, memory: Any) -> None:
        memory[0] = 0  # of a playout that the clock cut short

    def _reply(self, memory: Any, ply: int, player: int) -> int:
        """Where the player's reply to the move before this ply is kept."""
        return 1 + 2 * self._plies + int(memory[2 * ply]) * self._players + player
