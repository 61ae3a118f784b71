"""Talks to another program line by line, and gives up on it if it is silent, floods or dies."""

import contextlib
import math
import subprocess
import threading
import time
from collections.abc import Iterator
from typing import IO

from mcts.errors import Forfeit, InputError
from mcts.search import pacing
from mcts.support import warden

_TICK_SECONDS = 0.05
_QUIT_SECONDS = 0.5
_MOST_BYTES, _MORE_BYTES_A_SECOND = 2_000_000, 200_000  # for one answer
_LAST_WORDS = 300


class Dialogue:
    """Reads block, which is fastest. A thread ends the program once its time is up."""

    def __init__(self, command: list[str], log: str | None) -> None:
        self._log = _opened(log)
        pipe = subprocess.PIPE
        # In a session or a group of its own, it does not hear the Ctrl-C that is meant for us.
        self._process = subprocess.Popen(
            warden.guarded(command),
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._input, self._output = self._process.stdin, self._process.stdout
        # Counting ticks, not clock time, forgives a machine that was suspended.
        self._ticks, self._asked, self._patience = 0, 0, math.inf
        self._bytes, self._last_words, self._verdict = 0, b"", ""
        self._is_closed = threading.Event()
        self._drain = threading.Thread(target=self._read_errors, args=[self._process.stderr])
        for thread in (self._drain, threading.Thread(target=self._watch)):
            thread.daemon = True
            thread.start()

    def tell(self, text: str) -> None:
        """Send some lines."""
        self._note(">", text)
        with contextlib.suppress(OSError):  # its death shows when an answer is missing
            self._input.write(f"{text}\n".encode())
            self._input.flush()

    def ask(self, text: str, answer: str, patience: float, silence: str = "hang") -> list[str]:
        """Send some lines, and return those that come, up to one that starts with `answer`.

        `silence` is the forfeit's reason if that takes over `patience` seconds.
        """
        self._bytes, self._asked, self._patience = 0, self._ticks, patience
        self.tell(text)
        lines = []
        for line in self._lines():
            lines.append(line)
            if line.startswith(answer) and line.split(None, 1)[0] == answer:
                self._patience = math.inf
                return lines
        raise self._failure(answer, patience, silence)

    def _lines(self) -> Iterator[str]:
        while raw := self._output.readline(_MOST_BYTES):
            self._bytes += len(raw)
            if self._is_flooding():
                self._verdict = "flood"
                return
            self._note("<", line := raw.decode(errors="replace").strip())
            yield line

    def _is_flooding(self) -> bool:
        seconds = (self._ticks - self._asked) * _TICK_SECONDS
        return self._bytes > _MOST_BYTES + _MORE_BYTES_A_SECOND * seconds

    def _failure(self, answer: str, patience: float, silence: str) -> Forfeit:
        self._patience = math.inf
        if self._verdict == "flood":
            self.close(0)
            return Forfeit("flood", f"it wrote over {_MOST_BYTES:,} bytes and no {answer}")
        self.close(0 if self._verdict else _QUIT_SECONDS)
        if self._verdict:
            return Forfeit(silence, f"it sent no {answer} within {patience:.3g} s")
        said = self._last_words.decode(errors="replace").strip().rpartition("\n")[2]
        ending = f"it ended with exit code {self._process.returncode} before {answer}"
        return Forfeit("crash", f"{ending}: {said}" if said else ending)

    def _watch(self) -> None:
        while not self._is_closed.wait(_TICK_SECONDS):
            self._ticks += 1
            if self._patience < math.inf:
                pacing.on_slice()  # this process is waiting, and has not hung
            is_late = (self._ticks - self._asked - 1) * _TICK_SECONDS > self._patience
            if is_late or self._is_flooding():
                self._verdict = "flood" if self._is_flooding() else "silence"
                warden.end_descendants(self._process.pid)

    def _read_errors(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read1():  # type: ignore[attr-defined]
                self._bytes += len(chunk)
                self._last_words = (self._last_words + chunk)[-_LAST_WORDS:]
                if not self._is_flooding():
                    self._note("!", chunk.decode(errors="replace").rstrip())

    def _note(self, mark: str, text: str) -> None:
        if self._log:
            stamp = f"{time.time():.4f} {self._process.pid} {mark}"
            lines = "".join(f"{stamp} {line}\n" for line in text.split("\n"))
            with contextlib.suppress(OSError, ValueError):  # a full disk is not the engine's fault
                self._log.write(lines.encode(errors="replace"))

    def close(self, grace: float = _QUIT_SECONDS) -> None:
        """Ask it to quit, then end whatever is left of it."""
        if self._is_closed.is_set():
            return
        if grace:
            self._asked, self._patience = self._ticks, 4 * grace
            verdict = self._verdict
            self.tell("quit")
            with contextlib.suppress(OSError):
                self._input.close()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(grace)
            self._verdict = verdict
        self._is_closed.set()
        while self._process.poll() is None:  # the warden may not even have started it yet
            warden.end_descendants(self._process.pid)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_QUIT_SECONDS)
        self._drain.join(_QUIT_SECONDS)
        for file in filter(None, (self._input, self._output, self._log)):
            with contextlib.suppress(OSError):
                file.close()


def _opened(log: str | None) -> IO[bytes] | None:
    """Unbuffered and appending, so that the lines of several processes stay whole."""
    try:
        return None if log is None else open(log, "ab", buffering=0)
    except OSError as error:
        raise InputError(f"cannot write the engine's log {log}: {error.strerror}") from None
