"""How long a search goes on: for its own budget, or for as long as is worth taking off a clock."""

import time
from typing import Protocol

import numpy as np

from mcts.native.bits import word
from mcts.search.tree import MAX_VISITS
from mcts.search.turns import Clock

_EXTRA_STEPS = 20  # a final-move rule's extra budget is spent in this many parts
_LOOKS = 12
_LONGEST = 2.0  # times the clock's advice, for a move that stays in doubt
_MOST_OF_THE_REST = 0.4
_CATCHING_UP = 0.35  # the share of the iterations to come that the runner-up might gain


class Searches(Protocol):
    def run(self, iterations: int, deadline: float = ..., which: int = ...) -> None: ...

    def choices(self) -> np.ndarray: ...

    def progress(self) -> tuple[int, int]: ...


def spend_budget(
    searches: Searches, iterations: int | None, seconds: float, extra: float, started: float
) -> None:
    """Then go on for up to `extra` times as much, where the final-move rule is not ready."""
    searches.run(iterations or MAX_VISITS, started + seconds)
    share = extra / _EXTRA_STEPS
    for step in range(1, _EXTRA_STEPS + 1 if share else 0):
        unsure = np.flatnonzero(~searches.choices()["ready"]).tolist()
        if not unsure:
            break
        more = MAX_VISITS
        if iterations:
            more = int(iterations * share * step) - int(iterations * share * (step - 1))
        which = word(sum(1 << index for index in unsure))
        searches.run(more, started + seconds * (1 + step * share), which)


def spend_clock(search: Searches, clock: Clock, started: float) -> None:
    """What one move saves, a later one can use. So stop once no other move can catch up."""
    affordable = max(clock.seconds, _MOST_OF_THE_REST * clock.left)
    longest = min(_LONGEST * clock.seconds, affordable)
    for look in range(1, _LOOKS + 1):
        search.run(MAX_VISITS, started + longest * look / _LOOKS)
        (iterations, lead), spent = search.progress(), time.perf_counter() - started
        if spent >= longest or lead > _CATCHING_UP * iterations * (longest - spent) / spent:
            return
