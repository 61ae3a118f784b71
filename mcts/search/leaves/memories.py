"""The arrays that a playout policy learns in: one for each game, thread and concurrent descent."""

from typing import Any

import numpy as np

from mcts.native.memory import zeros


class Memories:
    """The number before each array holds that array's start, so a pointer can be turned back."""

    def __init__(self, policy: Any, games: int, threads: int, batch: int) -> None:
        fresh = np.atleast_1d(np.asarray(getattr(policy, "new_memory", list)(), float))
        self._policy, self._fresh, self._threads, self._batch = policy, fresh, threads, batch
        self.shape, self.stride = fresh.shape, fresh.size + 1
        self.floats = zeros(games * threads * batch * self.stride, np.float64)
        rows = np.asarray(self.floats).reshape(-1, self.stride)
        rows[:, 0] = np.arange(1, len(self.floats) + 1, self.stride)
        arrays = [row[1:].reshape(self.shape) for row in rows] if fresh.size else []
        each = threads * batch
        self.of_game = [arrays[game * each : (game + 1) * each] for game in range(games)]

    def start(self, game: int, thread: int) -> int:
        return (game * self._threads + thread) * self._batch * self.stride + 1

    def carry_over(self, game: int, is_new: bool) -> None:
        """Make a game's arrays ready for its next search."""
        for memory in self.of_game[game]:
            if is_new:
                memory[:] = self._fresh
            elif hasattr(self._policy, "between_moves"):
                self._policy.between_moves(memory)
