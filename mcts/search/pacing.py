"""Runs compiled code in short slices, since it sees neither a clock nor Ctrl-C."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mcts.native.marks import compiled
from mcts.native.memory import table
from mcts.native.python_calls import Held, call_for_float

_SLICE_SECONDS = 0.05
_GROWTH = 48
_FEW_STEPS = 4

# Called between slices. A worker shows with it that it has not hung; a true result ends the search.
on_slice: Callable[[], object] = int


def run_in_slices(advance: Callable[[int], bool], deadline: float = math.inf) -> None:
    """Call `advance(steps)` at least once, until it returns False or the deadline passes."""
    steps, now = 1, time.perf_counter()
    while advance(steps):
        started, now = now, time.perf_counter()
        if on_slice() or now >= deadline:
            return
        # Aiming at half of the time left keeps a change of pace from overshooting.
        seconds = min(_SLICE_SECONDS, (deadline - now) / 2 + 2e-5)
        steps = int(steps * min(_GROWTH, seconds / (now - started + 1e-9))) or 1


@compiled
@dataclass(frozen=True)
class Deadline:
    """Lets a playout of slow rules give up at a deadline, which one slice alone would pass."""

    now: Held
    time: Any

    @staticmethod
    def none() -> "Deadline":
        return Deadline(Held(time.perf_counter), table([math.inf]))

    def run(self, advance: Callable[[int], bool], deadline: float, steps: int) -> bool:
        """Rules that manage many steps in a slice are spared the looks at the time."""
        self.time[0] = deadline if steps <= _FEW_STEPS else math.inf
        try:
            return advance(steps)
        finally:
            self.time[0] = math.inf

    def has_run_out(self) -> bool:
        return self.time[0] < math.inf and call_for_float(self.now) >= self.time[0]
