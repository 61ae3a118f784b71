"""Spreads numbered pieces of work over cores or a cluster, and hands the results back in order."""

import collections
import contextlib
import os
import sys
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

from mcts.errors import InputError, import_extra, require_int
from mcts.workers.process import WorkerLost, borrowed_worker, end_job
from mcts.workers.shipping import Parcel, pack

# Does the numbers in a range, wherever it is run; returns the results and the seconds they took.
Driver = Callable[[Parcel, range], tuple[Any, float]]

_BATCH_SECONDS = 1.5
_GROWTH = 16
_LARGEST_BATCH = 20_000
_WAITING_BATCHES = 4  # per worker: finished, but held back by a slower one before them
MOST_LOSSES = 20


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_job(parcel: Parcel, numbers: range) -> tuple[Any, float]:
    """The plain driver: calls `job.run`, and again if its worker is lost."""
    for _ in range(3):
        try:
            with borrowed_worker(parcel) as worker:
                return worker.call(parcel, "run", numbers)
        except WorkerLost as loss:
            reason = str(loss)
    raise InputError(f"the worker process {reason} three times over the same work")


class Pool:
    def __init__(self, workers: int | None, scheduler: str | None, cores_each: int = 1) -> None:
        if workers is not None:
            require_int("workers", workers, 1, 1024)
        self._workers = workers or max(1, core_count() // cores_each)
        self._scheduler = scheduler
        self._client: Any = None

    def _capacity(self) -> int:
        return max(1, sum(self._client.nthreads().values())) if self._client else self._workers

    @contextlib.contextmanager
    def _executor(self, token: str) -> Iterator[Any]:
        if self._scheduler is None:
            with ThreadPoolExecutor(self._workers) as executor:
                try:
                    yield executor
                finally:
                    end_job(token)
            return
        distributed = import_extra("distributed", "cluster")
        try:
            self._client = distributed.Client(self._scheduler, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {self._scheduler}: {error}") from None
        with self._client:
            if not self._client.nthreads():
                print(f"Waiting for a worker to join {self._scheduler} ...", file=sys.stderr)
            try:
                yield self._client.get_executor(pure=False)
            finally:
                with contextlib.suppress(OSError):
                    self._client.run(end_job, token, on_error="ignore")

    def results(self, job: Any, numbers: range, driver: Driver = run_job) -> Generator[Any]:
        """The results of consecutive batches of `numbers`, each sized to take a second or two."""
        parcel, size = pack(job), 2
        pending: collections.deque[tuple[range, Future]] = collections.deque()
        running: dict[Future, int] = {}
        with self._executor(parcel.token) as executor:
            while numbers or pending:
                capacity = self._capacity()
                while (
                    numbers
                    and len(running) < capacity
                    and len(pending) < _WAITING_BATCHES * capacity
                ):
                    # Near the end, smaller batches let the workers finish together.
                    count = min(size, _fair_share(len(numbers), sum(running.values()), capacity))
                    batch, numbers = numbers[:count], numbers[count:]
                    pending.append((batch, executor.submit(driver, parcel, batch)))
                    running[pending[-1][1]] = count
                while pending and pending[0][1] not in running:
                    batch, future = pending.popleft()
                    for _ in range(MOST_LOSSES):
                        if not _lost_by_cluster(future):
                            break
                        time.sleep(1)
                        future = executor.submit(driver, parcel, batch)
                    yield future.result()[0]
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    count = running.pop(future)
                    if not _lost_by_cluster(future):
                        fitting = count * _BATCH_SECONDS / max(future.result()[1], 1e-6)
                        size = max(1, int(min(fitting, max(size, count * _GROWTH), _LARGEST_BATCH)))


def _fair_share(waiting: int, running: int, capacity: int) -> int:
    return min(waiting, -(-(waiting + running // 2) // capacity))


def _lost_by_cluster(future: Future) -> bool:
    """Dask gives a task up once several workers have died under it, whatever killed them."""
    if future.cancelled():
        raise InputError("the Dask scheduler dropped the work; is it still running?")
    return type(future.exception()).__name__ == "KilledWorker"
