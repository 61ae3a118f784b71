"""The usual expansion, which the search does by itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FullExpansion:
    """On its second visit a node gets a child for every move."""
