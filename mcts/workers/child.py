"""A worker process: it runs one method of a job at a time, and signals that it is alive."""

import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from typing import Any, BinaryIO

from mcts.errors import InputError
from mcts.search import pacing
from mcts.support.origins import describe_fault, is_users_fault
from mcts.workers import files_used
from mcts.workers.shipping import unpack
from mcts.workers.stopwatch import note_pause

_BEAT_SECONDS = 0.2


class Line:
    """The job's line to the process that supervises it."""

    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe = pipe
        self._last_beat = 0.0
        self.patience: float | None = None
        self._is_plain = False  # whether the supervisor holds `patience` and no note
        self._is_strict = False

    def send(self, kind: str, content: Any) -> None:
        self._pipe.write(pickle.dumps((kind, content)))
        self._pipe.flush()

    def expect(self, patience: float | None, note: Any = None, is_strict: bool = False) -> None:
        """Say how long a silence may last from now on, and what to tell if the worker is lost.

        Under a strict limit, signs of progress do not break the silence.
        """
        self._is_strict = is_strict
        if self._is_plain and note is None and patience == self.patience:
            self.beat()
            return
        self.patience, self._is_plain = patience, note is None
        self.send("expect", (patience, note))

    def report(self, content: Any) -> None:
        """Hand over something that must survive the loss of the worker."""
        self.send("report", content)

    def remark(self, text: str | None) -> None:
        """Explain the present silence, or a death in it."""
        self.send("remark", text)

    def beat(self) -> None:
        if (now := time.monotonic()) - self._last_beat > _BEAT_SECONDS and not self._is_strict:
            self._last_beat = now
            self.send("beat", None)


def _receive(pipe: BinaryIO, requests: queue.SimpleQueue) -> None:
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        try:  # the supervisor is gone, even if the job hangs
            from mcts.support.warden import end_descendants

            end_descendants(os.getpid())
        finally:
            os._exit(0)


def main() -> None:
    sys.dont_write_bytecode = True  # those files miss an edit within a second that keeps the size
    if hasattr(signal, "SIGCONT"):
        signal.signal(signal.SIGCONT, note_pause)
    # Whatever the user's code prints or reads must not touch the pipes.
    incoming, line = os.fdopen(os.dup(0), "rb"), Line(os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    requests: queue.SimpleQueue = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(incoming, requests), daemon=True).start()
    pacing.on_slice = line.beat
    job = None
    while True:
        content, method, arguments = requests.get()
        try:
            if content is not None or method is None:
                _close(job)
            if method is None:
                line.send("result", None)
                job = None
                continue
            if content is not None:
                job = None
                files_used.start_afresh()
                job = unpack(content)
            line.expect(None)
            line.send("result", getattr(job, method)(line, *arguments))
        except (Exception, SystemExit) as error:
            _close(job)
            if isinstance(error, InputError) or is_users_fault(error):
                line.send("error", InputError(describe_fault(error)))
            else:
                line.send("error", RuntimeError(f"a worker failed:\n{traceback.format_exc()}"))


def _close(job: Any) -> None:
    if hasattr(job, "close"):
        job.close()
