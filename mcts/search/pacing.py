"""Runs compiled code in short slices, since it sees neither a clock nor Ctrl-C."""

import math
import time
from collections.abc import Callable

_SLICE_SECONDS = 0.05
_GROWTH = 16
_LONGEST_FIRST_SLICE = 2048

# Called between slices. A worker process uses it to show that it has not hung.
on_slice: Callable[[], object] = int


class Pacer:
    def __init__(self) -> None:
        self._first_slice = 1

    def run(self, advance: Callable[[int], bool], deadline: float = math.inf) -> None:
        """Call `advance(steps)` at least once, until it returns False or the deadline passes."""
        steps = self._first_slice if deadline == math.inf else 1
        now = time.perf_counter()
        while advance(steps):
            on_slice()
            started, now = now, time.perf_counter()
            if now >= deadline:
                return
            # Aiming at half of the time left keeps a change of pace from overshooting.
            seconds = min(_SLICE_SECONDS, (deadline - now) / 2 + 2e-5)
            steps = max(1, int(steps * min(_GROWTH, seconds / max(now - started, 1e-9))))
            self._first_slice = min(steps, _LONGEST_FIRST_SLICE)
