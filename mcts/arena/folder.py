"""The run folder: settings, and an append-only record of games (see docs/tournaments.md)."""

import json
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from mcts.arena import formats
from mcts.arena.records import FINISHED, Record, unfinished_rewards
from mcts.errors import InputError
from mcts.support.files import read_text, require_absent, write_text
from mcts.support.journal import Journal, parsed

_REPORTS = ("report.html", "standings.csv", "crosstable.csv", "boards.json")


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._settings = self.path / "run.json"
        self.journal = Journal(self.path / "games.jsonl")

    def has_games(self) -> bool:
        """Whether there is a run to resume. Files of our names that are not a run's are refused."""
        if not self._settings.exists():
            require_absent(self.path, (self.journal.path.name, *_REPORTS))
            return False
        self.settings()
        return next(self.records(), None) is not None

    def settings(self) -> dict[str, Any]:
        if not self._settings.is_file():
            raise InputError(f"{self.path} is not a run folder: it has no run.json")
        settings = parsed(read_text(self._settings))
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

    def count(self) -> int:
        return sum(1 for _ in self.journal.lines())

    def records(self, numbers: Container[int] | None = None) -> Iterator[Record]:
        """All of them, or those with these numbers."""
        games = {game["name"]: game for game in self.settings()["games"]}
        for number, line in enumerate(self.journal.lines(), 1):
            if numbers is None or number in numbers:
                if not formats.is_record(record := parsed(line), number, games):
                    raise self.journal.damaged(number)
                # Format 1 scored some of these otherwise.
                if record["end"] != FINISHED and not formats.lacks_range(games[record["game"]]):
                    record["rewards"] = unfinished_rewards(record["seats"], record["forfeit"])
                yield record
