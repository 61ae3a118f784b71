"""Decides who is to blame when a batch of games goes wrong: an agent, only if the fault repeats."""

import collections
import time

from mcts.arena.playing import Record, forfeited
from mcts.errors import InputError
from mcts.workers.pool import MOST_LOSSES
from mcts.workers.process import WorkerLost, borrowed_worker
from mcts.workers.shipping import Parcel


def play_batch(parcel: Parcel, indices: range) -> tuple[list[Record], float]:
    try:
        with borrowed_worker(parcel) as worker:
            records, seconds = worker.call(parcel, "run", indices)
    except WorkerLost:
        records, seconds = [None] * len(indices), 0.0
    started = time.perf_counter()
    records = [record or _play_alone(parcel, index) for index, record in zip(indices, records)]
    return records, seconds + time.perf_counter() - started


def _play_alone(parcel: Parcel, index: int) -> Record:
    deaths: collections.Counter = collections.Counter()
    for _ in range(MOST_LOSSES):
        try:
            with borrowed_worker(parcel) as worker:
                return worker.call(parcel, "run_alone", index)
        except WorkerLost as loss:
            if loss.note is None:
                continue
            record, seat = loss.note
            if loss.hung:
                return forfeited(record, seat, "hang", "it gave no move and no sign of progress")
            # A kill from outside will hardly strike the same move again and again.
            place = seat, len(record["moves"])
            deaths.update([place, seat])
            if deaths[place] == 3 or deaths[seat] == 8:
                return forfeited(record, seat, "crash", f"its worker {loss}")
    raise InputError(
        f"workers died {MOST_LOSSES} times over game {index + 1}, with no agent to blame"
    )
