"""Where batches of work run: on this machine's cores, or on a Dask cluster's."""

import collections
import contextlib
import logging
import os
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, Protocol

from mcts.errors import InputError, import_extra
from mcts.support.interrupts import undisturbed
from mcts.workers.process import end_job
from mcts.workers.shipping import Parcel, require_same_python

_CONNECT_SECONDS, _ANSWER_SECONDS = 10, 60


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Demand(NamedTuple):
    """What one batch needs of a machine."""

    cores: int
    is_timed: bool

    def batches_on(self, cores: int) -> int:
        return max(1, cores // self.cores)


class Places(Protocol):
    def room(self) -> collections.Counter[str]:
        """How many batches each machine can run at once, as of now."""

    def submit(self, numbers: range, machine: str) -> Future: ...

    def has_lost(self, future: Future) -> bool:
        """Whether a finished batch failed for no fault of its own."""

    def close(self) -> None: ...


class Local:
    def __init__(self, workers: int | None, demand: Demand, parcel: Parcel, driver: Any) -> None:
        fitting = demand.batches_on(core_count())
        self._workers, self._parcel, self._driver = workers or fitting, parcel, driver
        if demand.is_timed and self._workers > fitting:
            self._workers = fitting
            print(f"Using {fitting} workers: agents on a clock need whole cores.", file=sys.stderr)
        self._executor = ThreadPoolExecutor(self._workers)

    def room(self) -> collections.Counter[str]:
        return collections.Counter(here=self._workers)

    def submit(self, numbers: range, machine: str) -> Future:
        return self._executor.submit(self._driver, self._parcel, numbers)

    def has_lost(self, future: Future) -> bool:
        return False

    def close(self) -> None:
        with undisturbed():  # a second Ctrl-C must not leave workers running
            end_job(self._parcel.token)
        self._executor.shutdown()


class Cluster:
    def __init__(self, address: str, demand: Demand, parcel: Parcel, driver: Any) -> None:
        distributed = import_extra("distributed", "cluster")
        self._address, self._demand, self._parcel, self._driver = address, demand, parcel, driver
        self._host_of: Callable[[str], str] = distributed.comm.get_address_host
        self._cores: dict[str, int] = {}
        self._is_waiting = False
        # Dask logs tracebacks of what is reported here in a line.
        self._log = logging.getLogger("distributed.client")
        self._log_level = self._log.level
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
        try:
            versions = self._ask(self._client.sync, self._client.scheduler.versions)
            require_same_python(parcel.python, versions["packages"]["python"])
        except InputError:
            self._client.close()
            raise
        self._log.setLevel(logging.CRITICAL)

    def _ask(self, question: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        if self._client.status == "running":
            with contextlib.suppress(OSError):
                return question(*arguments, **options, callback_timeout=_ANSWER_SECONDS)
        raise self._gone()

    def _gone(self) -> InputError:
        return InputError(
            f"the Dask scheduler at {self._address} stopped answering or dropped the work; "
            "a run with a folder resumes where it stopped"
        )

    def room(self) -> collections.Counter[str]:
        threads: collections.Counter[str] = collections.Counter()
        for worker, count in self._ask(self._client.nthreads).items():
            host = self._host_of(worker)
            threads[host] += count
            if self._demand.is_timed and host not in self._cores:
                found = self._ask(self._client.run, core_count, workers=[worker], on_error="ignore")
                self._cores.update((host, cores) for cores in found.values())
        if not threads and not self._is_waiting:
            print(f"Waiting for a worker to join {self._address} ...", file=sys.stderr)
        self._is_waiting = not threads
        usable = {host: min(count, self._cores.get(host, count)) for host, count in threads.items()}
        return collections.Counter({h: self._demand.batches_on(n) for h, n in usable.items()})

    def submit(self, numbers: range, machine: str) -> Future:
        if self._client.status != "running":
            raise self._gone()
        executor = self._client.get_executor(
            pure=False, workers=[machine], allow_other_workers=True
        )
        return executor.submit(self._driver, self._parcel, numbers)

    def has_lost(self, future: Future) -> bool:
        """Dask gives a task up once several workers have died under it, whatever killed them."""
        if future.cancelled():
            raise self._gone()
        error = future.exception()
        if isinstance(error, ImportError) or "deserialization of the task graph" in str(error):
            raise InputError("the Dask scheduler and each worker need this version of mcts-arena")
        return type(error).__name__ == "KilledWorker"

    def close(self) -> None:
        with contextlib.suppress(InputError):
            self._ask(self._client.run, end_job, self._parcel.token, on_error="ignore")
        with contextlib.suppress(OSError):
            self._client.close(timeout=2)
        self._log.setLevel(self._log_level)
