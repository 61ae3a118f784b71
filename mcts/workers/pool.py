"""Spreads numbered pieces of work over cores or a cluster, and hands the results back in order."""

import collections
import contextlib
import time
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, NamedTuple

from mcts.errors import InputError, require_int
from mcts.workers.places import Cluster, Demand, Local, Places
from mcts.workers.process import WorkerLost, borrowed_worker
from mcts.workers.shipping import Parcel, pack

# Does the numbers in a range, wherever it is run; returns the results and the seconds they took.
Driver = Callable[[Parcel, range], tuple[Any, float]]

_BATCH_SECONDS = 1.5
_GROWTH = 16
_LARGEST_BATCH = 20_000
_WAITING_BATCHES = 4  # per worker: finished, but held back by a slower one before them
_POLL_SECONDS = 1.0
MOST_LOSSES = 20


def run_job(parcel: Parcel, numbers: range) -> tuple[Any, float]:
    """The plain driver: calls `job.run`, and again if its worker is lost."""
    for _ in range(3):
        try:
            with borrowed_worker(parcel) as worker:
                return worker.call(parcel, "run", numbers)
        except WorkerLost as loss:
            reason = str(loss)
    raise InputError(f"the worker process {reason} three times over the same work")


class _Batch(NamedTuple):
    numbers: range
    machine: str
    losses: int = 0


class Pool:
    def __init__(
        self, workers: int | None, scheduler: str | None, cores_each: int = 1, timed: bool = False
    ) -> None:
        """Work that is `timed` never shares a core, since that would change its result."""
        if workers is not None:
            require_int("workers", workers, 1, 1024)
        self._workers, self._scheduler = workers, scheduler
        self._demand = Demand(cores_each, timed)

    def results(self, job: Any, numbers: range, driver: Driver = run_job) -> Generator[Any]:
        """The results of consecutive batches of `numbers`, each sized to take a second or two."""
        parcel, size, wanted = pack(job), 2, numbers.start
        running: dict[Future, _Batch] = {}
        finished: dict[int, tuple[range, Any]] = {}  # by their first number
        with contextlib.closing(self._places(parcel, driver)) as places:
            while numbers or running or finished:
                room = places.room()
                free = room - collections.Counter(batch.machine for batch in running.values())
                for machine in free.elements():
                    if numbers and len(running) + len(finished) < _WAITING_BATCHES * room.total():
                        # Near the end, smaller batches let the workers finish together.
                        busy = sum(len(batch.numbers) for batch in running.values())
                        count = min(size, _fair_share(len(numbers), busy, room.total()))
                        batch, numbers = _Batch(numbers[:count], machine), numbers[count:]
                        running[places.submit(batch.numbers, machine)] = batch
                while wanted in finished:
                    done, results = finished.pop(wanted)
                    wanted = done.stop
                    yield results
                if not running and not room:
                    time.sleep(_POLL_SECONDS)
                for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                    batch = running.pop(future)
                    if places.has_lost(future) and batch.losses < MOST_LOSSES:
                        again = batch._replace(losses=batch.losses + 1)
                        running[places.submit(batch.numbers, batch.machine)] = again
                        continue
                    results, seconds = future.result()
                    finished[batch.numbers.start] = batch.numbers, results
                    size = _next_size(size, len(batch.numbers), seconds)

    def _places(self, parcel: Parcel, driver: Driver) -> Places:
        if self._scheduler is None:
            return Local(self._workers, self._demand, parcel, driver)
        return Cluster(self._scheduler, self._demand, parcel, driver)


def _fair_share(waiting: int, running: int, capacity: int) -> int:
    return min(waiting, -(-(waiting + running // 2) // capacity))


def _next_size(size: int, count: int, seconds: float) -> int:
    fitting = count * _BATCH_SECONDS / max(seconds, 1e-6)
    return max(1, int(min(fitting, max(size, count * _GROWTH), _LARGEST_BATCH)))
