"""Times work in a worker, and says how much of that time the work itself must answer for."""

import contextlib
import time
from pathlib import Path

_SCHEDULER = Path("/proc/thread-self/schedstat")  # on Linux
_pauses = 0


def note_pause(*_: object) -> None:
    """The process was stopped, as by Ctrl-Z, and has been continued."""
    global _pauses
    _pauses += 1


def _seconds_without_a_core() -> float:
    with contextlib.suppress(OSError):
        return int(_SCHEDULER.read_bytes().split()[1]) / 1e9
    return 0.0


class Stopwatch:
    def __init__(self) -> None:
        self._pauses, self._waited = _pauses, _seconds_without_a_core()
        self._started = time.perf_counter()

    def own_seconds(self) -> float:
        """The time so far, less what other programs took. After a pause, none can be told."""
        seconds = time.perf_counter() - self._started
        return 0.0 if _pauses > self._pauses else seconds - _seconds_without_a_core() + self._waited
