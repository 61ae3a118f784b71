"""Keeps the work that is done when Ctrl-C stops a long job."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a long job. `result` is what it had found by then."""

    def __init__(self, result: Any) -> None:
        self.result = result

    def __str__(self) -> str:
        return f"the work so far is this exception's `result`:\n{self.result}"


@contextlib.contextmanager
def keeping(result_so_far: Callable[[], Any]) -> Iterator[None]:
    """Turn Ctrl-C into `Interrupted`, unless the function says with None that nothing is done."""
    try:
        yield
    except KeyboardInterrupt:
        result = result_so_far()
        raise (KeyboardInterrupt if result is None else Interrupted(result)) from None


@contextlib.contextmanager
def undisturbed() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends, so that totals are never left half updated."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or not callable(handler := signal.getsignal(signal.SIGINT)):
        yield
        return
    held: list[tuple] = []
    signal.signal(signal.SIGINT, lambda *arguments: held.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if held:
        handler(*held[0])
