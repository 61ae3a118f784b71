"""The arrays that self-play makes, in memory or as files of NumPy."""

import io
import time
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mcts.arena.formats import fits
from mcts.display.showing import Result, strict
from mcts.errors import InputError, unknown
from mcts.lab.study import Study
from mcts.support.files import write_bytes

Arrays = dict[str, np.ndarray]

FIRST_FILE = "games-000000001.npz"
ARRAYS = (
    "features",
    "masks",
    "policies",
    "outcomes",
    "rewards",
    "players",
    "moves",
    "values",
    "games",
)
_FILE_BYTES, _FILE_SECONDS = 64e6, 60.0


def _joined(parts: list[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in ARRAYS}


class Shelf:
    """A file is named after its first game. It counts once the study's progress lists it."""

    def __init__(self, study: Study) -> None:
        self._study, stored = study, study.progress() or {"games": 0, "rows": 0, "files": []}
        if not fits(stored, {"games": int, "rows": int, "files": [int]}):
            raise study.damaged()
        self.games, self.rows, self._firsts = stored["games"], stored["rows"], stored["files"]
        self._waiting: list[Arrays] = []
        self._saved_games, self._saved_at = self.games, time.monotonic()

    def _file(self, first_game: int) -> Path:
        return Path(self._study.folder or "", f"games-{first_game:09}.npz").absolute()

    def add(self, arrays: Arrays, games: int) -> None:
        self._waiting.append(arrays)
        self.games, self.rows = self.games + games, self.rows + len(arrays["games"])
        size = sum(array.nbytes for part in self._waiting for array in part.values())
        if size > _FILE_BYTES or time.monotonic() > self._saved_at + _FILE_SECONDS:
            self.flush()

    def flush(self) -> None:
        if self._study.folder is None or not self._waiting:
            return
        np.savez(content := io.BytesIO(), allow_pickle=False, **_joined(self._waiting))
        write_bytes(self._file(self._saved_games + 1), content.getvalue())
        self._firsts.append(self._saved_games + 1)
        self._waiting, self._saved_games, self._saved_at = [], self.games, time.monotonic()
        self._study.save_progress({"games": self.games, "rows": self.rows, "files": self._firsts})

    def files(self) -> list[Path]:
        return list(map(self._file, self._firsts))

    def read(self, name: str) -> np.ndarray:
        parts = [part[name] for part in self._waiting]
        for path in self.files():
            try:
                with np.load(path) as stored:
                    parts.append(stored[name])
            except (OSError, KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
                raise InputError(f"cannot read {path}: {error}") from None
        return np.concatenate(parts)


@dataclass
class TrainingData(Result):
    """`data["features"]` and the like are arrays with a row for each search."""

    game: str
    agent: str
    games: int
    seed: int
    seconds: float
    evaluator_share: float | None  # of the time spent playing
    interrupted: bool
    _shelf: Shelf = field(repr=False)

    @property
    def positions(self) -> int:
        return self._shelf.rows

    @property
    def files(self) -> list[Path]:
        return self._shelf.files()

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in ARRAYS:
            raise unknown("array", name, ARRAYS)
        return self._shelf.read(name)

    def to_json(self) -> dict[str, Any]:
        own = {key: value for key, value in vars(self).items() if key != "_shelf"}
        return strict(own | {"positions": self.positions, "files": list(map(str, self.files))})

    def rows(self) -> list[dict[str, Any]]:
        names = {
            "games": "game",
            "players": "player",
            "moves": "move",
            "values": "value",
            "outcomes": "outcome",
        }
        return [dict(zip(names.values(), row)) for row in zip(*(self[n].tolist() for n in names))]
