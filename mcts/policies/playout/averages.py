"""The tables that playout policies learn: a count and a mean result for each player and feature."""

from typing import Any, NamedTuple

import numpy as np

from mcts.native.marks import compiled
from mcts.native.maths import quick_exp

# An entry's numbers. `WEIGHT` is exp((mean - 1) / temperature), kept ready for choosing.
COUNT, MEAN, WEIGHT, PENDING, _STRIDE = 0, 1, 2, 3, 4


@compiled
class Averages(NamedTuple):
    """Lays out a playout policy's memory: the entries, then a list of those noted lately."""

    features: int
    players: int
    sharpness: float  # 1 / temperature

    def new_memory(self, spare: int = 0) -> np.ndarray:
        """Unseen features count as wins. `spare` numbers at the end are the policy's own."""
        memory = np.zeros(self.spare_start + spare)
        self.entries(memory)[:, :, MEAN : WEIGHT + 1] = 1.0
        return memory

    def entries(self, memory: np.ndarray) -> np.ndarray:
        """The table, by feature, player, and COUNT or MEAN."""
        return np.asarray(memory)[: self.list_start].reshape(self.features, self.players, _STRIDE)

    @property
    def list_start(self) -> int:
        return self.features * self.players * _STRIDE

    @property
    def spare_start(self) -> int:
        return self.list_start + self.features * self.players + 2

    def entry(self, feature: int, player: int) -> int:
        return (feature * self.players + player) * _STRIDE

    def note(self, memory: Any, feature: int, player: int) -> None:
        """Remember that a feature occurred, until `learn` brings the result."""
        entry, noted = self.entry(feature, player), int(memory[self.list_start])
        memory[self.list_start + 1 + noted] = entry * 4 + player
        memory[self.list_start] = noted + (memory[entry + PENDING] == 0)
        memory[entry + PENDING] += 1

    def add(self, memory: Any, entry: int, times: float, reward: float) -> None:
        memory[entry + COUNT] += times
        memory[entry + MEAN] += (reward - memory[entry + MEAN]) * times / memory[entry + COUNT]

    def learn(self, memory: Any, rewards: Any) -> None:
        for place in range(int(memory[self.list_start])):
            noted = int(memory[self.list_start + 1 + place])
            entry = noted >> 2
            self.add(memory, entry, memory[entry + PENDING], rewards[noted & 3])
            memory[entry + PENDING], memory[entry + WEIGHT] = 0.0, self.weight(memory[entry + MEAN])
        memory[self.list_start] = 0

    def weight(self, value: float) -> float:
        return quick_exp((value - 1) * self.sharpness)
