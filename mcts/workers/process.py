"""Starts, supervises and recycles worker processes.

They are plain subprocesses, so scripts need no `__main__` guard and a Dask worker can own one.
"""

import atexit
import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator
from typing import Any

from mcts.workers.shipping import Parcel

_POLL_SECONDS, _LAST_BREATH_SECONDS = 0.25, 2.0
_CLOSING_SECONDS = 10.0
_ONE_CORE = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
# All workers must order sets of strings alike, whatever started them. Dask sets a seed of its own.
_ONE_ORDER = {"PYTHONHASHSEED": "0"}
_SIGNALS_FROM_OUTSIDE = (1, 9, 15)  # HUP, KILL and TERM
# Ctrl-C is for the supervisor, even while a worker is still importing.
_START = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "sys.path[:] = sys.argv[1:]; from mcts.workers.child import main; main()"
)


class WorkerLost(Exception):
    """The process died, or was silent for too long and was stopped."""

    def __init__(self, hung: bool, exit_code: int, note: Any, remark: str | None) -> None:
        super().__init__("hung" if hung else f"died with exit code {exit_code}")
        self.hung, self.note, self.remark = hung, note, remark
        self.was_killed = not hung and -exit_code in _SIGNALS_FROM_OUTSIDE


def _surroundings() -> tuple:
    return os.getcwd(), tuple(sys.path), dict(os.environ)


class Worker:
    def __init__(self) -> None:
        self.surroundings = _surroundings()
        self.token: str | None = None  # of the job that the process holds
        self.is_cancelled = False
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_ONE_CORE | dict(os.environ) | _ONE_ORDER,
        )
        self._messages: queue.SimpleQueue = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout, contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._messages.put(pickle.load(self._process.stdout))
        self._messages.put(("gone", None))

    def _send(self, *request: Any) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):  # `_listen` reports the death
            self._process.stdin.write(pickle.dumps(request))
            self._process.stdin.flush()

    def call(self, parcel: Parcel, method: str, *arguments: Any, reports: Any = None) -> Any:
        """Run `job.method(line, *arguments)` in the process. What it reports joins `reports`."""
        content, self.token = None if parcel.token == self.token else parcel.opened(), parcel.token
        self._send(content, method, arguments)
        patience, note, remark, silence = None, None, None, 0.0
        while True:
            try:
                kind, content = self._messages.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                # Counting polls, not clock time, forgives a machine that was suspended.
                silence += _POLL_SECONDS
                if patience is not None and silence > patience:
                    raise WorkerLost(True, self.kill(), note, remark) from None
                continue
            if kind != "gone":
                silence, remark = (silence, content) if kind == "remark" else (0.0, None)
            if kind == "expect":
                patience, note = content
            elif kind == "report":
                reports.append(content)
            elif kind == "result":
                return content
            elif kind == "error":
                self.token = None
                raise content
            elif kind == "gone":
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._process.wait(_LAST_BREATH_SECONDS)  # our kill would hide its own code
                loss = WorkerLost(False, self.kill(), note, remark)
                raise InterruptedError if self.is_cancelled else loss

    def drop_job(self) -> None:
        """Return once the programs that the job started have ended."""
        self._send(None, None, ())
        kind = None
        with contextlib.suppress(queue.Empty):
            while kind not in ("result", "error", "gone"):
                kind, _ = self._messages.get(timeout=_CLOSING_SECONDS)
        if kind != "result":
            self.kill()
        self.token = None

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> int:
        if self.token and self.is_alive():
            from mcts.support.warden import freeze_and_end_descendants

            freeze_and_end_descendants(self._process.pid)
        self._process.kill()
        with contextlib.suppress(OSError):
            self._process.stdin.close()  # type: ignore[union-attr]
        return self._process.wait()


_lock = threading.Lock()
_idle: list[Worker] = []
_busy: dict[Worker, str] = {}
_cancelled: set[str] = set()


@contextlib.contextmanager
def borrowed_worker(parcel: Parcel) -> Iterator[Worker]:
    with _lock:
        if parcel.token in _cancelled:
            raise InterruptedError
        now = _surroundings()
        for stale in [each for each in _idle if each.surroundings != now or not each.is_alive()]:
            _idle.remove(stale)
            stale.kill()
        _idle.sort(key=lambda each: each.token == parcel.token)
        worker = _idle.pop() if _idle else Worker()
        _busy[worker] = parcel.token
    try:
        yield worker
    finally:
        with _lock:
            del _busy[worker]
            _idle.append(worker)


def end_job(token: str) -> None:
    """Stop the workers that are still on a job, and free its memory in the others."""
    with _lock:
        _cancelled.add(token)
        for worker in [each for each, job in _busy.items() if job == token]:
            worker.is_cancelled = True
            worker.kill()
        for worker in _idle:
            if worker.token == token and worker.is_alive():
                worker.drop_job()


@atexit.register
def _end_all() -> None:
    for worker in [*_idle, *_busy]:
        worker.kill()
