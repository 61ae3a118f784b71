"""Notices which of the user's files a worker reads or imports, however their paths are made."""

import contextlib
import hashlib
import os
import sys
from pathlib import Path
from typing import Any

from mcts.compile.kernels import cache_folder
from mcts.support.origins import is_users, users_modules

_MOST_FILES = 1000
_read: set[str] = set()
_written: set[str] = set()
_digests: dict[str, str] = {}
_is_listening = False


def start_afresh() -> None:
    """For a new job. Modules that an earlier one imported may have been edited since."""
    for module in users_modules():
        del sys.modules[module.__name__]
    for known in (_read, _written, _digests):
        known.clear()


def listen() -> None:
    global _is_listening
    if not _is_listening:
        _is_listening = True
        sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(arguments[0], str | os.PathLike):
        is_written = arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if len(paths := _written if is_written else _read) < 10 * _MOST_FILES:
            paths.add(os.path.abspath(arguments[0]))
    elif event == "os.rename" and isinstance(arguments[1], str | os.PathLike):
        _written.add(os.path.abspath(arguments[1]))


def files_used() -> dict[str, str | None]:
    """A digest for each file that has been read; None for one that the job also writes."""
    # Source files are also read for tracebacks, so only those that are imported count.
    paths = {path for path in list(_read) if not path.endswith((".py", ".pyc"))}
    paths |= {os.path.abspath(str(module.__file__)) for module in users_modules()}
    elsewhere = ("/proc/", "/sys/", "/dev/", str(cache_folder()))
    found: dict[str, str | None] = {}
    for path in sorted(p for p in paths if is_users(p) and not p.startswith(elsewhere)):
        if len(found) < _MOST_FILES and os.path.isfile(path):
            with contextlib.suppress(OSError):
                found[_short(path)] = None if path in _written else _digest(path)
    return found


def _digest(path: str) -> str:
    if path not in _digests:
        with open(path, "rb") as file:
            _digests[path] = hashlib.file_digest(file, "sha256").hexdigest()[:32]
    return _digests[path]


def _short(path: str) -> str:
    """So that a project's folder may move."""
    is_near = Path(path).is_relative_to(Path.cwd())
    return Path(path).relative_to(Path.cwd()).as_posix() if is_near else path
