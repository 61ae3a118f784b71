"""The run folder: settings, and an append-only record of games (see docs/tournaments.md)."""

import contextlib
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mcts.arena.playing import Record
from mcts.errors import InputError
from mcts.files import make_folder, write_text

FORMAT = 1
_SETTINGS_KEYS = {"kind", "seed", "gauntlet", "sprt", "games", "agents", "versions"}
_RECORD_KEYS = {"game", "moves", "end", "forfeit", "detail", "searches", "iterations", "seconds"}


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._settings = self.path / "run.json"
        self._games = self.path / "games.jsonl"
        self._whole_bytes = 0  # the length of the records that have been read or written

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        make_folder(self.path)
        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"another process is writing to {self.path}") from None
        try:
            yield
        finally:
            lock.release()

    def has_run(self) -> bool:
        if self._games.exists() and not self._settings.exists():
            raise InputError(f"{self.path} has games.jsonl but no run.json; choose another folder")
        return self._settings.exists()

    def settings(self) -> dict[str, Any]:
        if not self._settings.is_file():
            raise InputError(f"{self.path} is not a run folder: it has no run.json")
        try:
            settings = json.loads(self._settings.read_bytes())
            version = settings["format"]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self._settings} is damaged, or is not from this program") from None
        if version != FORMAT:
            raise InputError(f"{self.path} has format {version}; this version reads {FORMAT}")
        if missing := _SETTINGS_KEYS - settings.keys():
            raise InputError(f"{self._settings} is damaged: it lacks {', '.join(sorted(missing))}")
        return settings

    def save_settings(self, settings: dict[str, Any]) -> None:
        write_text(self._settings, json.dumps({"format": FORMAT} | settings, indent=2) + "\n")

    def records(self) -> Iterator[Record]:
        """Every whole record. A last line that was cut short is not one."""
        self._whole_bytes = 0
        if not self._games.exists():
            return
        with self._games.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):
                    return
                try:
                    record = json.loads(line)
                    is_sound = record["number"] == number and record.keys() >= _RECORD_KEYS
                    is_sound &= len(record["rewards"]) == len(record["seats"])
                except (ValueError, KeyError, TypeError):
                    is_sound = False
                if not is_sound:
                    raise InputError(
                        f"{self._games}, line {number}, is damaged; "
                        "delete it and the lines after it, and those games will be played again"
                    )
                self._whole_bytes += len(line)
                yield record

    def append(self, records: Sequence[Record]) -> None:
        """Add records after those that `records` has read. A failed write leaves no trace."""
        lines = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
        content = memoryview(lines.encode())
        with self._games.open("ab", buffering=0) as file:
            try:
                file.truncate(self._whole_bytes)
                written = 0
                while written < len(content):
                    written += file.write(content[written:])
                os.fsync(file.fileno())
            except OSError as error:
                file.truncate(self._whole_bytes)
                raise InputError(
                    f"cannot write {self._games}: {error.strerror}. "
                    "The games recorded so far are safe; run the same command again to resume."
                ) from None
        self._whole_bytes += len(content)


def require_same(path: Path, stored: dict[str, Any], wanted: dict[str, Any]) -> None:
    """Refuse to add games to a run that they would not belong to."""

    def refuse(change: str) -> InputError:
        return InputError(f"cannot resume {path}: {change}. Undo that, or choose another folder.")

    for key in ("kind", "seed", "gauntlet", "sprt"):
        if stored[key] != wanted[key]:
            raise refuse(f"its {key} is {stored[key]}, not {wanted[key]}")
    # Code is compared as bytecode, which is comparable only under one version of Python.
    same_python = (
        stored["versions"][0]["python"].split(".")[:2]
        == (wanted["versions"][0]["python"].split(".")[:2])
    )
    for group in ("games", "agents"):
        before, now = ([each["name"] for each in side[group]] for side in (stored, wanted))
        if before != now:
            raise refuse(f"its {group} are {', '.join(before)}, not {', '.join(now)}")
        for old, new in zip(stored[group], wanted[group]):
            for key in ("spec", "opening_plies"):
                if old.get(key) != new.get(key):
                    raise refuse(f"the {key} of {old['name']} is {old[key]}, not {new[key]}")
            edited = same_python and old["code"] != new["code"]
            if edited or old.get("behaviour") != new.get("behaviour"):
                part = "rules" if group == "games" else "code"
                raise refuse(f"the {part} of {old['name']} changed since it began")
