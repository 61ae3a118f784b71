"""Runs compiled code in short slices, since it sees neither a clock nor Ctrl-C."""

import math
import time
from collections.abc import Callable

_SLICE_SECONDS = 0.05
_GROWTH = 48

# Called between slices. A worker process uses it to show that it has not hung.
on_slice: Callable[[], object] = int


def run_in_slices(advance: Callable[[int], bool], deadline: float = math.inf) -> None:
    """Call `advance(steps)` at least once, until it returns False or the deadline passes."""
    steps, now = 1, time.perf_counter()
    while advance(steps):
        on_slice()
        started, now = now, time.perf_counter()
        if now >= deadline:
            return
        # Aiming at half of the time left keeps a change of pace from overshooting.
        seconds = min(_SLICE_SECONDS, (deadline - now) / 2 + 2e-5)
        steps = int(steps * min(_GROWTH, seconds / (now - started + 1e-9))) or 1
