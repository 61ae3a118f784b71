"""The transposition table of the depth-first search."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mcts.native.bits import select
from mcts.native.marks import compiled
from mcts.native.memory import prefetch, record

WAYS = 4  # entries that share a bucket
PROVEN_DEPTH = 2**15 - 1  # the depth of an entry that rests on no guess


def entry_type(bound: str, outcomes: int) -> np.dtype:
    fields: dict[str, Any] = {"check": "i8"}
    if outcomes:
        fields["outcome"] = ("f8", (outcomes,))
    # `work` is the logarithm of what the entry cost to find, and 0 in an empty one.
    return record(fields | {"low": bound, "high": bound, "depth": "i2", "best": "u1", "work": "u1"})


@compiled
@dataclass(frozen=True)
class Table:
    """One hash picks the bucket and an independent one identifies the entry."""

    entries: Any
    buckets: Any  # one number: how many are in use, a power of two

    def bucket(self, key: int) -> int:
        return (key & (self.buckets[0] - 1)) * WAYS

    def prefetch(self, key: int) -> None:
        prefetch(self.entries, self.bucket(key))

    def entry(self, key: int, check: int) -> Any:
        """The entry with this check, or else the one that is best replaced."""
        first = self.bucket(key)
        chosen, least = first, 256
        for index in range(first, first + WAYS):
            worth = select(self.entries[index].check == check, -1, self.entries[index].work)
            chosen, least = (
                select(worth < least, index, chosen),
                select(worth < least, worth, least),
            )
        return self.entries[chosen]
