"""Runs a program, and sees to it that neither the program nor its children outlive their owner.

This file is itself run as a script, between the owner and the program. It relays nothing: the
program inherits the owner's pipes.
"""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import time

import psutil

_POLL_SECONDS = 0.05
_PR_SET_CHILD_SUBREAPER = 36
_MOST_SWEEPS = 200


def guarded(command: list[str]) -> list[str]:
    """The command that runs another under a warden, for this process."""
    return [sys.executable, "-P", __file__, str(os.getpid()), *command]


def end_descendants(pid: int) -> None:
    """Kill all that a process of ours has started, including what they start meanwhile."""
    was_empty = False
    for _ in range(_MOST_SWEEPS):
        living = []
        with contextlib.suppress(psutil.Error):
            living = list(filter(_is_alive, psutil.Process(pid).children(recursive=True)))
        if was_empty and not living:  # one look can miss a child whose parent ends meanwhile
            return
        was_empty = not living
        for process in living:
            with contextlib.suppress(psutil.Error):
                process.kill()
        time.sleep(0.002)


def freeze_and_end_descendants(pid: int) -> None:
    """Of a process that is about to be killed, and must start nothing more."""
    with contextlib.suppress(psutil.Error):
        (process := psutil.Process(pid)).suspend()
        # A warden must outlive its charges, or one that is being born would escape with no parent.
        for child in process.children():
            with contextlib.suppress(psutil.Error):
                child.suspend()
                end_descendants(child.pid)
    end_descendants(pid)


def _is_alive(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _watch(owner_id: int, command: list[str]) -> int:
    owner = psutil.Process(owner_id)
    if sys.platform == "linux":  # orphans then come to us, even those that have left the session
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        # In a group of its own, a script's `kill 0` does not reach us.
        program = subprocess.Popen(command, process_group=0)
    except OSError as error:
        hint = "; see its first line, which must not end as on Windows" * os.path.isfile(command[0])
        print(f"it cannot be started: {error.strerror}{hint}", file=sys.stderr)
        return 127
    os.close(0)
    os.close(1)
    while program.poll() is None and _is_alive(owner):
        time.sleep(_POLL_SECONDS)
    end_descendants(os.getpid())
    if sys.platform != "win32":  # outside Linux, orphans are found only by their group
        with contextlib.suppress(OSError):
            os.killpg(program.pid, signal.SIGKILL)
    code = program.wait()
    psutil.wait_procs(psutil.Process().children(), timeout=1)
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    os._exit(_watch(int(sys.argv[1]), sys.argv[2:]))
