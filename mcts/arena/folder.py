"""The run folder: settings, and an append-only record of games (see docs/tournaments.md)."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mcts.arena import formats
from mcts.arena.records import FINISHED, Record, unfinished_rewards
from mcts.errors import InputError
from mcts.support.files import read_text, require_absent, write_text

_REPORTS = ("report.html", "standings.csv", "crosstable.csv", "boards.json")


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._settings = self.path / "run.json"
        self._games = self.path / "games.jsonl"
        self._whole_bytes = 0  # the length of the records that have been read or written

    def has_games(self) -> bool:
        """Whether there is a run to resume. Files of our names that are not a run's are refused."""
        if not self._settings.exists():
            require_absent(self.path, (self._games.name, *_REPORTS))
            return False
        self.settings()
        return next(RunFolder(self.path).records(), None) is not None

    def settings(self) -> dict[str, Any]:
        if not self._settings.is_file():
            raise InputError(f"{self.path} is not a run folder: it has no run.json")
        settings = _parsed(read_text(self._settings))
        if not isinstance(settings, dict) or "format" not in settings:
            raise InputError(f"{self._settings} is damaged, or is not from this program")
        if settings["format"] not in range(1, formats.FORMAT + 1):
            raise InputError(
                f"{self.path} has format {settings['format']}; "
                f"this version reads 1 to {formats.FORMAT}"
            )
        if flaw := formats.flaw_in_settings(settings):
            raise InputError(f"{self._settings} is damaged: {flaw}")
        return settings

    def save_settings(self, settings: dict[str, Any]) -> None:
        text = json.dumps({"format": formats.FORMAT} | settings, indent=2)
        write_text(self._settings, text + "\n")

    def boards(self) -> dict[str, list[str]]:
        """The stored boards by game number. They can be drawn again, so damage just hides them."""
        try:
            boards = _parsed((self.path / "boards.json").read_bytes())
        except OSError:
            return {}
        return boards if formats.are_boards(boards) else {}

    def records(self) -> Iterator[Record]:
        """Every whole record. A last line that was cut short is not one."""
        self._whole_bytes = 0
        if not self._games.exists():
            return
        players = {game["name"]: game["players"] for game in self.settings()["games"]}
        with self._games.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n") or (line.isspace() and not file.read().strip()):
                    return
                record = _parsed(line)
                if not formats.is_record(record, number, players):
                    raise InputError(
                        f"{self._games}, line {number}, is damaged; "
                        "delete it and the lines after it, and those games will be played again"
                    )
                if record["end"] != FINISHED:  # format 1 scored some of these otherwise
                    record["rewards"] = unfinished_rewards(record["seats"], record["forfeit"])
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


def _parsed(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
