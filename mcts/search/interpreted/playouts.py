"""A playout policy that stays in the interpreter."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mcts.errors import InputError
from mcts.game import Game, State, player_count
from mcts.game.moves import rank_of
from mcts.native.marks import compiled
from mcts.native.memory import as_array, live_rows
from mcts.native.python_calls import Held, call_for_int
from mcts.native.rng import Rng
from mcts.search.leaves.memories import Memories
from mcts.search.plain_games import MoveNumbers
from mcts.support.origins import as_written


@compiled
@dataclass(frozen=True)
class PlainPlayout:
    """A playout policy. It sees the game's own states and moves, so the rules run in Python too."""

    _choose: Held
    _observe: Held
    _learn: Held

    @staticmethod
    def of(
        policy: Any, game: Game, numbers: MoveNumbers, memories: Memories, jobs: Any, rewards: Any
    ) -> "PlainPlayout":
        own, streams = as_written(game), [Rng(job) for job in live_rows(jobs)]

        def memory(start: int) -> np.ndarray:
            return as_array(memories.floats[start:], memories.shape)

        def choose(state: State, moves: Any, start: int, job: int) -> int:
            move = policy.choose(own, state, moves, memory(start), streams[job])
            if (rank := rank_of(move, list(moves))) is None:
                raise InputError(f"{type(policy).__name__} chose {move!r}, which is not legal")
            return numbers[moves[rank]]

        def observe(player: int, state: State, move: int, after: State, start: int) -> int:
            if hasattr(policy, "observe"):
                policy.observe(own, player, state, numbers.moves[move], after, memory(start))
            return 0

        def learn(start: int) -> int:
            if hasattr(policy, "learn"):
                policy.learn(rewards[: player_count(game)].tolist(), memory(start))
            return 0

        return PlainPlayout(Held(choose), Held(observe), Held(learn))

    def choose(self, game: Any, state: State, moves: Any, memory: Any, rng: Rng) -> int:
        return call_for_int(self._choose, state, moves.sequence, int(memory[-1]), rng.row.number)

    def observe(
        self, game: Any, player: int, state: State, move: int, after: State, memory: Any
    ) -> None:
        call_for_int(self._observe, player, state, move, after, int(memory[-1]))

    def learn(self, rewards: Any, memory: Any) -> None:
        call_for_int(self._learn, int(memory[-1]))
