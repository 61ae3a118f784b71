"""Notices when one call of a game's rules does not return."""

import contextlib
import ctypes
import inspect
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import CodeType, FrameType

from mcts.errors import InputError
from mcts.game import METHODS, OPTIONAL_METHODS, Game
from mcts.support.origins import as_written, describe_fault, is_built_in

DEFAULT_TIMEOUT = 30.0
_POLL_SECONDS = 0.1


class Stalled(InputError):
    def __str__(self) -> str:
        return "the rules hang here"


def rules_codes(games: Sequence[Game]) -> set[tuple[str, str]]:
    """Each method's file and name, which the frames of compiled code's errors have too."""
    names = METHODS + OPTIONAL_METHODS
    methods = [getattr(as_written(game), name, None) for game in games for name in names]
    codes = [getattr(inspect.unwrap(method), "__code__", None) for method in methods if method]
    return {code_name(code) for code in codes if code}


def code_name(code: CodeType) -> tuple[str, str]:
    return code.co_filename, code.co_qualname


def rules_frame(frames: Iterable[FrameType], games: Sequence[Game]) -> FrameType | None:
    """The first of these frames that is a call of one of the games' methods."""
    codes = rules_codes(games)
    return next((frame for frame in frames if code_name(frame.f_code) in codes), None)


@contextlib.contextmanager
def watching(games: Sequence[Game], on_call: Callable[[FrameType, float], bool]) -> Iterator[None]:
    """While this thread is in one call of the rules, tell `on_call` now and then for how long.

    It returns True once it has heard enough of that call.
    """
    thread, done = threading.get_ident(), threading.Event()
    games = [game for game in games if not is_built_in(game)]

    def watch() -> None:
        call, since, is_known = None, 0.0, False
        while not done.wait(_POLL_SECONDS):
            stack = [frame for frame, _ in traceback.walk_stack(sys._current_frames()[thread])]
            if (found := rules_frame(reversed(stack), games)) is not call:
                call, since, is_known = found, time.monotonic(), False
            elif call and not is_known:
                is_known = on_call(call, time.monotonic() - since)

    if games:
        threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


@contextlib.contextmanager
def refusing_stalls(games: Sequence[Game], timeout: float = DEFAULT_TIMEOUT) -> Iterator[None]:
    """Raise an InputError in a call of the rules that lasts over `timeout` seconds."""
    thread = ctypes.c_ulong(threading.get_ident())

    def interrupt(_: FrameType, seconds: float) -> bool:
        if seconds > timeout:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Stalled))
        return seconds > timeout

    try:
        with watching(games, interrupt):
            yield
    except Stalled as error:
        raise InputError(describe_fault(error)) from None
