"""Lays the trees of a search out in memory."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from mcts.errors import InputError
from mcts.game import Game, move_count
from mcts.native.marks import Static
from mcts.native.memory import record, zeros
from mcts.native.reserving import commit, reserve
from mcts.search.fields import Field
from mcts.search.settings import Settings
from mcts.search.transpositions import BUCKET, FIRST_BUCKETS
from mcts.search.tree import HEADER, MAX_CHILDREN, SLOT_FIELDS, Forest, Shape

_USUAL_WIDTH = 1024  # assumed of games that declare no move_count
_USUAL_SLOT_BYTES = 48
_RESERVED_BYTES = 2e9
_REUSED_SEARCHES = 16  # a reused tree has room for this many searches at their largest


def most_slots(settings: Settings, game: Game, iterations: int, table_slots: int) -> int:
    """Room enough for a search of this many iterations. Only the part that is used costs memory."""
    width, depth = getattr(game, "move_count", _USUAL_WIDTH) + 1, settings.tree_depth
    expansions = iterations * (2 if settings.evaluator else 1) + 1
    if hasattr(settings.expansion, "expands") or settings.observers == "single":
        return 2**31  # either may add to a whole line in one iteration
    if settings.has_outcomes:
        return iterations * (depth + 2) * (width + table_slots) + MAX_CHILDREN
    if depth:
        expansions = min(iterations * depth + width, width ** min(depth - 1, 64) + 1)
    searches = _REUSED_SEARCHES if settings.reuse else 1
    return expansions * searches * (width + table_slots) + MAX_CHILDREN


def trees_that_fit(settings: Settings, game: Game, iterations: int | None) -> int:
    """How many trees may be reserved at once without asking too much of a small machine."""
    table_slots = 2 * move_count(game) * settings.needs("amaf")
    slots = math.inf if iterations is None else most_slots(settings, game, iterations, table_slots)
    each = min(_USUAL_SLOT_BYTES * slots * settings.determinisations, settings.memory * 1e6)
    return max(1, int(_RESERVED_BYTES / each))


def numbered_rows(count: int, dtype: np.dtype) -> Any:
    rows = zeros(count, dtype)
    rows["number"] = np.arange(count)
    return rows


def _has_edges(settings: Settings) -> bool:
    return settings.transpositions and not settings.has_outcomes


def slot_type(settings: Settings, fields: Mapping[str, Field]) -> np.dtype:
    kinds: dict[str, Any] = SLOT_FIELDS | ({"position": "i4"} if _has_edges(settings) else {})
    kinds |= {name: field.dtype for name, field in fields.items()}
    return record(dict(sorted(kinds.items(), key=lambda item: -np.dtype(item[1]).alignment)))


def slot_bytes(settings: Settings, slot: np.dtype) -> int:
    """With its share of the transposition table."""
    return slot.itemsize + (2 * BUCKET.itemsize if settings.has_table else 0)


def new_forest(
    settings: Settings, game: Game, slot: Any, table_bytes: int, trees: int, most: int | None
) -> Forest:
    """Trees for searches of at most `most` iterations, or if that is None, as big as allowed."""
    table_slots = -(-table_bytes // slot.itemsize)
    room = settings.memory * 1e6 / settings.trees_each / slot_bytes(settings, slot)
    capacity = min(int(room), 2**31 - 1)
    if most is not None:
        capacity = min(capacity, most_slots(settings, game, most, table_slots))
    # The table is at least half empty. A position has an edge, but an outcome need not.
    keys = capacity * (1 + settings.has_outcomes)
    buckets = max(FIRST_BUCKETS, 1 << keys.bit_length()) if settings.has_table else 0
    shape = Shape(
        capacity=capacity | 1,  # odd, so that the trees' roots fall in different cache sets
        shared=Static(settings.batch > 1 or settings.shares_tree),
        transpositions=Static(_has_edges(settings)),
        has_table=Static(settings.has_table),
        widens=Static(hasattr(settings.expansion, "width") or settings.observers == "single"),
        has_offers=Static(settings.observers == "single"),
        has_squares=Static("squares" in slot.names),
        has_priors=Static("prior" in slot.names),
        prover=settings.prover,
        adjusters=None,
        table_slots=table_slots,
        bucket_capacity=buckets,
    )
    try:
        slots, entries = reserve(trees * shape.capacity, slot), reserve(trees * buckets, BUCKET)
    except MemoryError:
        raise InputError(f"this machine cannot reserve memory={settings.memory:g} MB") from None
    for tree in range(trees):
        commit(slots[tree * shape.capacity :], 1)  # its root
    return Forest(slots, numbered_rows(trees, HEADER), entries, shape)
