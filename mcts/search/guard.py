"""Makes the threads that share a tree take turns in it, while their playouts still overlap.

Parts can then update their own fields with a plain `+=`, and no update is lost.
"""

import contextlib
import threading
from dataclasses import dataclass
from typing import Any

from mcts.native.marks import compiled
from mcts.native.memory import atomic_swap, atomic_write, record, yield_thread, zeros
from mcts.native.python_calls import Held, call_only
from mcts.search.core import iterate
from mcts.search.lane import Search


@compiled
@dataclass(frozen=True)
class SpinGuard:
    holder: Any
    member: int  # from 1

    def enter(self) -> None:
        while not atomic_swap(self.holder[0], "member", 0, self.member):
            yield_thread()

    def leave(self) -> None:
        atomic_write(self.holder[0], "member", 0)

    def abandon(self) -> None:
        """After an error in this thread."""
        if self.holder[0].member == self.member:
            self.leave()


@compiled
@dataclass(frozen=True)
class InterpreterGuard:
    """For a search that calls Python. A thread that spun would keep the interpreter to itself."""

    acquire: Held
    release: Held

    def enter(self) -> None:
        call_only(self.acquire)

    def leave(self) -> None:
        call_only(self.release)

    def abandon(self) -> None:
        with contextlib.suppress(RuntimeError):  # it was not this thread's turn
            self.leave()


def guards(threads: int, calls_python: bool) -> list[Any]:
    """One for each thread."""
    if calls_python:
        lock = threading.RLock()
        return [InterpreterGuard(Held(lock.acquire), Held(lock.release))] * threads
    holder = zeros(1, record({"member": "i8"}))
    return [SpinGuard(holder, thread + 1) for thread in range(threads)]


@compiled
@dataclass(frozen=True)
class Unguarded:
    """An evaluator that lets other threads into the tree while it works."""

    evaluator: Any

    def evaluate(self, search: Search, lanes: int) -> None:
        search.guard.leave()
        self.evaluator.evaluate(search, lanes)
        search.guard.enter()


def iterate_in_turn(search: Search, lanes: int, steps: int) -> bool:
    search.guard.enter()
    goes_on = iterate(search, lanes, steps)
    search.guard.leave()
    return goes_on
