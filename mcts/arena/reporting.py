"""Rebuilds results, reports and single games from a run folder."""

import contextlib
import itertools
import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from mcts.arena.folder import RunFolder
from mcts.arena.identity import behaviour_digest
from mcts.arena.records import Record
from mcts.arena.results import MatchResult, Meeting, Standing, TournamentResult
from mcts.arena.scoreboard import Scoreboard
from mcts.checking.ready import ready_game
from mcts.display.showing import Shown
from mcts.errors import InputError, require_int
from mcts.game import Game, render, reward_range
from mcts.game.notation import parse_move
from mcts.specs import registry
from mcts.specs.loading import spec_of
from mcts.specs.syntax import parse
from mcts.support.files import write_csv, write_text

_VIEWED_GAMES = 100
_VIEWED_CHARACTERS = 3_000_000


def report(out: str | Path) -> MatchResult | TournamentResult:
    """Work out a run's result from its folder, and write its HTML and CSV reports again."""
    folder = RunFolder(out)
    board = Scoreboard(folder.settings())
    board.take_all(folder.records())
    if not board.has_results:
        raise InputError(f"{out} holds no finished pair of games yet")
    known = {entry["name"]: _registered_game(entry) for entry in board.settings["games"]}
    if all(game is not None for game in known.values()):
        save_boards(folder, known)
    return write_report(folder, board)


def write_report(folder: RunFolder, board: Scoreboard) -> MatchResult | TournamentResult:
    from mcts.display.page import report_page

    result, boards = board.result(), folder.boards()
    table = result if isinstance(result, TournamentResult) else board.standings()
    viewed = itertools.islice(RunFolder(folder.path).records(), len(boards) or _VIEWED_GAMES)
    spans = {entry["name"]: entry.get("reward_range") for entry in board.settings["games"]}
    games = [
        Replay(record, boards.get(str(record["number"]), []), spans[record["game"]]).to_json()
        for record in viewed
    ]
    match = None if table is result else result
    write_text(folder.path / "report.html", report_page(board.settings, table, match, games))
    for name, kind in (("standings", Standing), ("crosstable", Meeting)):
        rows = [
            [
                part.game,
                *(sum(c.values()) if isinstance(c, dict) else c for c in vars(row).values()),
            ]
            for part in (*table.by_game, table)
            for row in getattr(part, name)
        ]
        header = ["game", *(each.name for each in fields(kind))]
        write_csv(folder.path / f"{name}.csv", header, rows)
    return result


def save_boards(folder: RunFolder, games: Mapping[str, Any]) -> None:
    """Draw the first games now, so that a report never has to run the user's code."""
    boards, size = {}, 0
    for record in itertools.islice(RunFolder(folder.path).records(), _VIEWED_GAMES):
        boards[record["number"]] = _boards(games[record["game"]], record)
        size += sum(map(len, boards[record["number"]]))
        if size > _VIEWED_CHARACTERS:
            break
    write_text(folder.path / "boards.json", json.dumps(boards))


def _boards(game: Game, record: Record) -> list[str]:
    states = [game.initial_state()]
    for name in record["moves"]:
        try:
            states.append(game.play(states[-1], parse_move(game, states[-1], name)))
        except InputError as error:
            raise InputError(f"game {record['number']} does not fit the rules: {error}") from None
    return [render(game, state) for state in states]


def _registered_game(entry: dict[str, Any]) -> Game | None:
    """The game, if it is installed. A folder may come from anyone, so it names no code to run.

    An entry of format 1 gets the game's `reward_range`.
    """
    with contextlib.suppress(InputError):
        if registry.lookup(registry.GAME, parse(entry["spec"]).name):
            game = ready_game(entry["spec"])
            # The name may be that of a user's class, and the game's file may have changed.
            if (spec_of(game), behaviour_digest(game)) == (entry["spec"], entry.get("behaviour")):
                entry.setdefault("reward_range", list(reward_range(game)))
                return game
    return None


@dataclass
class Replay(Shown):
    """One recorded game. `boards` has the position before each move and at the end, if known."""

    record: Record
    boards: list[str]
    reward_range: Any = None

    @property
    def own_rewards(self) -> list[float]:
        """Each seat's reward in the game's own units, or in [0, 1] where they are not known."""
        low, high = self.reward_range or (0, 1)
        return [float(f"{low + each * (high - low):.12g}") for each in self.record["rewards"]]

    def to_json(self) -> dict[str, Any]:
        return self.record | {"boards": self.boards, "own_rewards": self.own_rewards}


def replay(out: str | Path, number: int, game: Any = None) -> Replay:
    """Game `number`, from 1. Give `game` to draw the boards of rules that are not installed."""
    require_int("the game's number", number, 1)
    folder, record = RunFolder(out), None
    entries = {entry["name"]: entry for entry in folder.settings()["games"]}
    for record in itertools.islice(folder.records(), number):  # noqa: B007
        pass
    if record is None or record["number"] != number:
        raise InputError(f"{out} holds {record['number'] if record else 0} games, not {number}")
    entry = entries[record["game"]]
    rules = _registered_game(entry) if game is None else ready_game(game)
    if rules is not None:
        return Replay(record, _boards(rules, record), reward_range(rules))
    stored = folder.boards().get(str(number), [])
    fits = len(stored) == len(record["moves"]) + 1
    return Replay(record, stored if fits else [], entry.get("reward_range"))
