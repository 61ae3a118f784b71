"""The usual back-up, which the search does by itself."""

from dataclasses import dataclass

from mcts.native.marks import compiled


@compiled
@dataclass(frozen=True)
class MeanBackup:
    """A node's value is the mean of all the rewards that have passed through it."""
