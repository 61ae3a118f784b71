"""Reads users' files, and writes ours so that a failure damages nothing."""

import contextlib
import csv
import io
import itertools
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from mcts.errors import InputError
from mcts.support.terminal import harmless


def read_text(path: str | Path) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def make_folder(path: str | Path) -> Path:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {path}: {error.strerror}") from None
    return Path(path)


@contextlib.contextmanager
def locked(path: str | Path) -> Iterator[None]:
    """Make a folder if need be, and keep other processes from writing results to it."""
    from filelock import FileLock, Timeout

    lock = FileLock(make_folder(path) / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"another process is writing to {path}") from None
    try:
        yield
    finally:
        lock.release()


def require_absent(folder: str | Path, names: Iterable[str]) -> None:
    if found := [name for name in names if os.path.lexists(Path(folder, name))]:
        raise InputError(
            f"{folder} already holds {', '.join(found)}, which would be replaced; "
            "choose another folder, or move what is there"
        )


@contextlib.contextmanager
def claiming(folder: str | Path | None, names: Iterable[str]) -> Iterator[None]:
    """Make sure, before work starts, that its results will replace nothing."""
    with contextlib.nullcontext() if folder is None else locked(folder):
        if folder is not None:
            require_absent(folder, names)
        yield


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="replace"))


def write_bytes(path: Path, content: bytes) -> None:
    with _writing(path):
        _replace(path, content)


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _replace(path: Path, content: bytes) -> None:
    """Whole, or not at all."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def save_or_put_beside(path: Any, save: Callable[[Any], object]) -> None:
    """For files that people look at. Windows protects one that a spreadsheet or viewer has open."""
    try:
        save(path)
    except PermissionError:
        if not os.path.isfile(path):
            raise
        names = (Path(path).with_stem(f"{Path(path).stem}-{n}") for n in itertools.count(2))
        save(beside := next(name for name in names if not os.path.lexists(name)))
        note = f"{path} is in use and stays as it was. The new one is {beside.name}."
        print(harmless(note), file=sys.stderr)


def write_for_viewing(path: Path, text: str) -> None:
    with _writing(path):
        save_or_put_beside(path, lambda place: _replace(place, text.encode(errors="replace")))


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows([_as_text(cell) for cell in row] for row in (header, *rows))
    write_for_viewing(path, text.getvalue())


def write_rows(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """With a column for each key that any row has."""
    header = list(dict.fromkeys(key for row in rows for key in row))
    write_csv(path, header, ([row.get(key) for key in header] for row in rows))


def _as_text(cell: Any) -> Any:
    """Keep a spreadsheet from running text as a formula. A figure that is not finite is empty."""
    if isinstance(cell, float) and not math.isfinite(cell):
        return None
    is_risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_risky else cell
