"""The usual expansion, which the search does by itself."""

from dataclasses import dataclass

from mcts.native.marks import compiled


@compiled
@dataclass(frozen=True)
class FullExpansion:
    """On its second visit a node gets a child for every move."""
