"""Rebuilds results, reports and single games from a run folder."""

import contextlib
import itertools
import json
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Any

from mcts.arena.elo import SPRT
from mcts.arena.folder import RunFolder
from mcts.arena.playing import Record
from mcts.arena.results import (
    MatchResult,
    Meeting,
    Standing,
    TournamentResult,
    match_result,
    tournament_result,
)
from mcts.arena.schedule import Schedule
from mcts.arena.tally import SequentialTest, Tally
from mcts.display.showing import Shown
from mcts.errors import InputError, require_int
from mcts.files import write_csv, write_text
from mcts.game import Game, parse_move, render
from mcts.specs import registry
from mcts.specs.loading import load_game
from mcts.specs.syntax import parse

_VIEWED_GAMES = 100
_VIEWED_CHARACTERS = 3_000_000


class Scoreboard:
    """The state of a run, from its settings and its records so far."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        players, agents = [game["players"] for game in settings["games"]], len(settings["agents"])
        self.schedule = Schedule(players, agents, settings["gauntlet"])
        self.tally = Tally(self.schedule, agents)
        self.test = SequentialTest(SPRT(*settings["sprt"])) if settings["sprt"] else None

    @property
    def is_decided(self) -> bool:
        return self.test is not None and self.test.verdict != "undecided"

    def take(self, records: Iterable[Record]) -> int:
        """Count records until a sequential test decides; returns how many that was."""
        before = self.tally.seen
        for record in records:
            if self.tally.add(record) and self.test:
                self.test.update(self.tally)
                if self.is_decided:
                    break
        return self.tally.seen - before

    def standings(self) -> TournamentResult:
        self.tally.count_distinct()
        return tournament_result(self.settings, self.tally)

    def result(self) -> MatchResult | TournamentResult:
        if self.settings["kind"] != "match":
            return self.standings()
        self.tally.count_distinct()
        return match_result(self.settings, self.tally, self.test)


def report(out: str | Path) -> MatchResult | TournamentResult:
    """Work out a run's result from its folder, and write its HTML and CSV reports again."""
    folder = RunFolder(out)
    board = Scoreboard(folder.settings())
    board.take(folder.records())
    if not board.tally.tables[0].units:
        raise InputError(f"{out} holds no finished pair of games yet")
    if not (folder.path / "boards.json").exists():
        known = {game["name"]: _registered_game(game["spec"]) for game in board.settings["games"]}
        if all(known.values()):
            save_boards(folder, known)
    write_report(folder, board)
    return board.result()


def write_report(folder: RunFolder, board: Scoreboard) -> None:
    from mcts.display.page import report_page

    result, boards = board.standings(), _stored_boards(folder)
    viewed = itertools.islice(RunFolder(folder.path).records(), len(boards) or _VIEWED_GAMES)
    games = [record | {"boards": boards.get(str(record["number"]), [])} for record in viewed]
    match = board.result() if board.settings["kind"] == "match" else None
    write_text(folder.path / "report.html", report_page(board.settings, result, match, games))
    parts = [*result.by_game, result]
    for name, kind in (("standings", Standing), ("crosstable", Meeting)):
        rows = [
            [part.game, *(sum(c.values()) if isinstance(c, dict) else c for c in astuple(row))]
            for part in parts
            for row in getattr(part, name)
        ]
        write_csv(
            folder.path / f"{name}.csv", ["game", *(each.name for each in fields(kind))], rows
        )


def save_boards(folder: RunFolder, games: Mapping[str, Any]) -> None:
    """Draw the first games now, so that a report never has to run the user's code."""
    boards, size = {}, 0
    for record in itertools.islice(RunFolder(folder.path).records(), _VIEWED_GAMES):
        boards[record["number"]] = _boards(games[record["game"]], record["moves"])
        size += sum(map(len, boards[record["number"]]))
        if size > _VIEWED_CHARACTERS:
            break
    write_text(folder.path / "boards.json", json.dumps(boards))


def _stored_boards(folder: RunFolder) -> dict[str, list[str]]:
    with contextlib.suppress(OSError, ValueError):
        return json.loads((folder.path / "boards.json").read_bytes())
    return {}


def _boards(game: Game, moves: list[str]) -> list[str]:
    states = [game.initial_state()]
    for name in moves:
        states.append(game.play(states[-1], parse_move(game, states[-1], name)))
    return [render(game, state) for state in states]


def _registered_game(spec: str) -> Game | None:
    """The game, if it is installed. A folder may come from anyone, so it names no code to run."""
    with contextlib.suppress(InputError):
        if registry.lookup(registry.GAME, parse(spec).name):
            return load_game(spec)
    return None


@dataclass
class Replay(Shown):
    """One recorded game. `boards` has the position before each move and at the end, if known."""

    record: Record
    boards: list[str]

    def to_json(self) -> dict[str, Any]:
        return self.record | {"boards": self.boards}


def replay(out: str | Path, number: int, game: Any = None) -> Replay:
    """Game `number`, from 1. Give `game` to draw the boards of rules that are not installed."""
    require_int("the game's number", number, 1)
    folder, record = RunFolder(out), None
    specs = {each["name"]: each["spec"] for each in folder.settings()["games"]}
    for record in itertools.islice(folder.records(), number):  # noqa: B007
        pass
    if record is None or record["number"] != number:
        raise InputError(f"{out} holds {record['number'] if record else 0} games, not {number}")
    if game is None and (stored := _stored_boards(folder).get(str(number))):
        return Replay(record, stored)
    rules = _registered_game(specs[record["game"]]) if game is None else load_game(game)
    return Replay(record, _boards(rules, record["moves"]) if rules else [])
