"""Draws recorded games and stores them, so that a report never has to run the user's code."""

import contextlib
import hashlib
import itertools
import json
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mcts.arena.formats import fits
from mcts.arena.records import Record
from mcts.errors import InputError
from mcts.game import Game, State, render, unchecked_play
from mcts.game.notation import MoveReader
from mcts.game.pictures import Picture
from mcts.game.stalls import refusing_stalls
from mcts.support.files import write_text
from mcts.support.journal import parsed
from mcts.support.origins import is_built_in
from mcts.support.packing import packed, unpacked
from mcts.workers.pool import Pool

FILE, _FORMAT = "boards.json", 2
_MOST_STORED = 10_000_000  # characters, which is all that a page can show
_MOST_IN_A_GAME = 20_000_000
_PLIES_WORTH_WORKERS = 30_000
_HURRIED_SECONDS = 1.0
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")


def states_of(game: Game, record: Record, reader: MoveReader) -> Iterator[State]:
    """The position before each move, and the last."""
    play = unchecked_play(game)
    yield (state := game.initial_state())
    for name in record["moves"]:
        try:
            move = reader.move(state, name)
        except InputError as error:
            raise InputError(f"game {record['number']} does not fit the rules: {error}") from None
        yield (state := play(game, state, move))


def _drawing(game: Game, record: Record, reader: MoveReader) -> dict[str, Any] | None:
    """Who made each move, and each position as text or a picture. None if it is too large."""
    found: dict[str, list] = {"movers": [], "texts": [], "layouts": [], "pictures": []}
    size, layouts, can_redraw = 0, found["layouts"], is_built_in(game)
    for ply, state in enumerate(states_of(game, record, reader)):
        if ply < len(record["moves"]):
            found["movers"].append(int(game.player(state)))
        if has_pictures := hasattr(game, "picture"):
            if not isinstance(picture := game.picture(state), Picture):  # type: ignore[attr-defined]
                raise InputError(f"picture() must return an mcts.Picture, not {picture!r:.40}")
            if not layouts or (picture.places is not layouts[-1] and picture.places != layouts[-1]):
                layouts.append(picture.places)
            contents = _compact(picture.contents)
            found["pictures"].append([len(layouts) - 1, contents, list(map(int, picture.winning))])
            size += len(contents)
        if not (has_pictures and can_redraw):
            found["texts"].append(_COLOUR_CODE.sub("", str(render(game, state))))
            size += len(found["texts"][-1])
        if size > _MOST_IN_A_GAME:
            return None
    return found


def _compact(contents: Sequence[str]) -> Sequence[str]:
    if isinstance(contents, str):
        return contents
    texts = list(map(str, contents))
    return "".join(texts) if set(map(len, texts)) == {1} else texts


@dataclass
class _Artist:
    """A job for workers, or for this process."""

    games: Mapping[str, Game]
    records: Sequence[Record]
    timeout: float
    _readers: dict[str, MoveReader] = field(default_factory=dict)

    def run(self, line: Any, places: range) -> tuple[list[str | None], float]:
        started = time.perf_counter()
        return list(self.drawings(places)), time.perf_counter() - started

    def drawings(self, places: range) -> Iterator[str | None]:
        with refusing_stalls(list(self.games.values()), self.timeout):
            for record in self.records[places.start : places.stop]:
                game = self.games[record["game"]]
                reader = self._readers.setdefault(record["game"], MoveReader(game))
                drawing = _drawing(game, record, reader)
                yield drawing and packed(drawing)  # type: ignore[misc]


class Boards:
    """The packed drawings of a run's games. They can be drawn again, so damage just hides them."""

    def __init__(self, folder: Path) -> None:
        self._path, stored = folder / FILE, None
        with contextlib.suppress(OSError):
            stored = parsed(self._path.read_bytes())
        self._games: dict[str, Any] = stored if isinstance(stored, dict) else {}
        self._is_first_format = "format" not in self._games
        if not self._is_first_format:
            is_known = self._games["format"] == _FORMAT and fits(self._games, {"games": dict})
            self._games = self._games["games"] if is_known else {}

    def of(self, record: Record) -> str | None:
        if not fits(entry := self._games.get(str(record["number"]), ()), [str]):
            return None
        if self._is_first_format:  # which has just the texts
            return packed({"texts": entry}) if len(entry) == len(record["moves"]) + 1 else None
        return entry[1] if len(entry) == 2 and entry[0] == _digest(record) else None

    def texts_and_movers(self, record: Record) -> tuple[list[str], list[int] | None]:
        drawing = unpacked(self.of(record) or "")
        texts = drawing["texts"] if fits(drawing, {"texts": [str]}) else []
        movers = drawing["movers"] if fits(drawing, {"movers": [int]}) else None
        return texts if len(texts) == len(record["moves"]) + 1 else [], movers

    def redraw(
        self,
        records: Sequence[Record],
        games: Mapping[str, Game],
        pool: Pool | None,
        timeout: float,
    ) -> None:
        """Store these games' drawings, with new ones where the rules are in `games`.

        Without a `pool` it is in a hurry, and keeps what there is of those that it does not reach.
        """
        drawings = {record["number"]: self.of(record) for record in records}
        # Only a user's game may have changed its looks.
        settled = {name for name in games if is_built_in(games[name]) and not self._is_first_format}
        drawable = [
            record
            for record in records
            if record["game"] in games
            if not (record["game"] in settled and unpacked(drawings[record["number"]] or ""))
        ]
        if not drawable:
            return
        drawings |= {record["number"]: None for record in drawable if pool}
        size = sum(len(each or "") for each in drawings.values()) if pool else 0
        deadline = time.perf_counter() + _HURRIED_SECONDS
        with contextlib.closing(_drawn(_Artist(games, drawable, timeout), pool)) as drawn:
            for record, drawing in zip(drawable, drawn):
                drawings[record["number"]], size = drawing, size + len(drawing or "")
                if size > _MOST_STORED or (pool is None and time.perf_counter() > deadline):
                    break
        kept = {
            str(record["number"]): [_digest(record), drawing]
            for record in records
            if (drawing := drawings[record["number"]])
        }
        self._games, self._is_first_format = kept, False
        write_text(self._path, json.dumps({"format": _FORMAT, "games": kept}))


def _drawn(artist: _Artist, pool: Pool | None) -> Any:
    places = range(len(artist.records))
    if pool is None or sum(len(each["moves"]) for each in artist.records) < _PLIES_WORTH_WORKERS:
        yield from artist.drawings(places)
        return
    with contextlib.closing(pool.results(artist, places)) as batches:
        yield from itertools.chain.from_iterable(batches)


def _digest(record: Record) -> str:
    moves = "\n".join([record["game"], *record["moves"]]).encode(errors="replace")
    return hashlib.blake2b(moves, digest_size=6).hexdigest()
