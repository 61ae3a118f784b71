"""Leaf parallelism on threads.

Every thread keeps its own copy of the tree and makes the same descents, so no state has to cross
between threads. They play different playouts from each leaf, and all back up the average.
"""

from dataclasses import dataclass
from typing import Any

from mcts.game import MAX_PLAYERS
from mcts.native.marks import compiled
from mcts.native.memory import atomic_read, atomic_write, record, yield_thread

# Rewards alternate between two halves, since a thread may be one round ahead of another.
POST = record({"round": "i8", "rewards": ("f8", 2 * MAX_PLAYERS), "padding": ("i8", 7)})
GONE = 2**62  # the round of a thread that has failed, so that nobody waits for it
_SPINS = 2000


@compiled
@dataclass(frozen=True)
class LeafTeam:
    posts: Any
    size: int
    member: int

    def average(self, rewards: Any) -> None:
        own = self.posts[self.member]
        current = own.round + 1
        half = (current & 1) * MAX_PLAYERS
        for player in range(MAX_PLAYERS):
            own.rewards[half + player], rewards[player] = rewards[player], 0.0
        atomic_write(own, "round", current)
        for member in range(self.size):
            spins = 0
            while atomic_read(self.posts[member], "round") < current:
                spins += 1
                if spins > _SPINS:
                    yield_thread()
            for player in range(MAX_PLAYERS):
                rewards[player] += self.posts[member].rewards[half + player] / self.size
