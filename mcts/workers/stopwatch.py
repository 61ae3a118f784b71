"""Says how much of the time that work took in a worker the work itself must answer for."""

import functools
import os
import sys

_pauses = 0


def note_pause(*_: object) -> None:
    """The process was stopped, as by Ctrl-Z, and has been continued."""
    global _pauses
    _pauses += 1


@functools.cache
def _scheduler_file() -> int | None:
    """Linux's account of the thread that first asks, which is the one that runs jobs."""
    if sys.platform != "linux":
        return None
    try:
        return os.open("/proc/thread-self/schedstat", os.O_RDONLY)
    except OSError:
        return None


def _seconds_without_a_core() -> float:
    file = _scheduler_file()
    return 0.0 if file is None else int(os.pread(file, 100, 0).split()[1]) / 1e9


class Stopwatch:
    def __init__(self) -> None:
        self._pauses, self._waited = _pauses, _seconds_without_a_core()

    def own(self, seconds: float) -> float:
        """Of seconds that have passed since, those that no other program took. 0 after a pause."""
        waited = _seconds_without_a_core() - self._waited
        return 0.0 if _pauses > self._pauses else max(seconds - waited, 0.0)
