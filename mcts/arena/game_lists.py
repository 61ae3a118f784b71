"""The games of a result, read from its folder or kept in memory."""

import itertools
import pickle
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

from mcts.arena.folder import RunFolder
from mcts.arena.records import Record
from mcts.arena.scoreboard import Scoreboard
from mcts.display.showing import Tabular
from mcts.errors import InputError
from mcts.game import unscaled

_MOST_KEPT_BYTES = 32_000_000


class Games(Sequence[Record], Tabular):
    """Each game is a dict with the keys of games.jsonl."""

    def __init__(self, settings: dict[str, Any], count: int) -> None:
        self._spans = {game["name"]: game.get("reward_range") for game in settings["games"]}
        self._count = count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        places = range(self._count)[index]
        if isinstance(places, int):
            return next(itertools.islice(self, places, None))
        reached = itertools.islice(self, max(places, default=-1) + 1)
        wanted = {place: record for place, record in enumerate(reached) if place in places}
        return [wanted[place] for place in places]

    def rows(self) -> list[dict[str, Any]]:
        """One for each game, with columns for each seat. Rewards are in the game's own units."""
        return list(map(self._row, self))

    def _row(self, record: Record) -> dict[str, Any]:
        seats, rewards = record["seats"], unscaled(record["rewards"], self._spans[record["game"]])
        best = {agent for agent, reward in zip(seats, rewards) if reward == max(rewards)}
        row = {key: record[key] for key in ("number", "game", "opening")}
        for title, values in (
            ("agent", seats),
            ("reward", rewards),
            ("iterations", record["iterations"]),
            ("seconds", record["seconds"]),
        ):
            row |= {f"{title}_{seat}": value for seat, value in enumerate(values)}
        row["winner"] = best.pop() if len(best) == 1 < len(seats) else None
        row |= {key: record[key] for key in ("end", "forfeit", "detail", "opening_plies")}
        return row | {"plies": len(record["moves"]), "moves": " ".join(record["moves"])}


class StoredGames(Games):
    def __init__(self, folder: RunFolder, board: Scoreboard) -> None:
        super().__init__(board.settings, board.tally.seen)
        self._path = folder.path.absolute()

    def __iter__(self) -> Iterator[Record]:
        return itertools.islice(RunFolder(self._path).records(), len(self))


class KeptGames(Games):
    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__(settings, 0)
        self._batches: list[bytes] = []
        self._bytes = self._kept = 0

    def append(self, records: Sequence[Record]) -> None:
        self._count += len(records)
        if self._bytes < _MOST_KEPT_BYTES:
            self._batches.append(zlib.compress(pickle.dumps(records), 1))
            self._bytes, self._kept = self._bytes + len(self._batches[-1]), self._count

    def __iter__(self) -> Iterator[Record]:
        for batch in self._batches:
            yield from pickle.loads(zlib.decompress(batch))
        if self._kept < self._count:
            raise InputError(
                f"a run without a folder keeps only its first {self._kept:,} games; give it `out`"
            )
