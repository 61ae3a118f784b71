"""The record of one game, as docs/tournaments.md describes it."""

from collections.abc import Sequence
from typing import Any

from mcts.game import capped_reward

Record = dict[str, Any]

FINISHED, CAPPED = "finished", "length cap"


def unfinished_rewards(seats: Sequence[str], forfeit: int | None) -> list[float]:
    """Of a game that was cut off, or forfeited. An agent that forfeits loses in all its seats."""
    if forfeit is None:
        return [capped_reward(len(seats))] * len(seats)
    others = len(seats) - seats.count(seats[forfeit])
    return [0.0 if agent == seats[forfeit] else 1 / others for agent in seats]


def forfeited(record: Record, seat: int, reason: str, detail: str) -> Record:
    rewards = unfinished_rewards(record["seats"], seat)
    return record | {"rewards": rewards, "end": reason, "forfeit": seat, "detail": detail[:500]}


def values_of(record: Record) -> list[float | None]:
    """Each move's value to the agent that chose it. Format 1 has none."""
    values = record.get("values")
    if not isinstance(values, list) or len(values) != len(record["moves"]):
        return [None] * len(record["moves"])
    return [each if isinstance(each, float) and 0 <= each <= 1 else None for each in values]
