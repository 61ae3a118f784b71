"""Rebuilds results, reports and single games from a run folder."""

import contextlib
import itertools
import random
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from mcts.arena.boards import Boards, states_of
from mcts.arena.folder import RunFolder
from mcts.arena.game_lists import StoredGames
from mcts.arena.records import Record, values_of
from mcts.arena.results import MatchResult, Meeting, Standing, TournamentResult
from mcts.arena.scoreboard import Scoreboard
from mcts.checking.ready import ready_game
from mcts.display.showing import Result
from mcts.errors import InputError, require_int
from mcts.game import Game, render, reward_range, unscaled
from mcts.game.behaviour import behaviour_digest
from mcts.game.notation import MoveReader
from mcts.game.stalls import DEFAULT_TIMEOUT
from mcts.specs import registry
from mcts.specs.loading import spec_of
from mcts.specs.syntax import parse
from mcts.support.files import write_csv, write_for_viewing
from mcts.support.origins import describe_fault, is_built_in
from mcts.workers.pool import Pool

_VIEWED_GAMES, _VIEWED_PLIES = 2000, 8_000_000
_ALWAYS_DRAWN = 100


def report(out: str | Path) -> MatchResult | TournamentResult:
    """Work out a run's result from its folder, and write its HTML and CSV reports again."""
    folder = RunFolder(out)
    board = Scoreboard(folder.settings())
    board.take_all(folder.records())
    if not board.has_results:
        raise InputError(f"{out} holds no finished pair of games yet")
    found = {entry["name"]: _registered_game(entry) for entry in board.settings["games"]}
    known = {name: game for name, game in found.items() if game is not None}
    result = write_report(folder, board, known, Pool(None, None), DEFAULT_TIMEOUT)
    result.records = StoredGames(folder, board)
    return result


def write_report(
    folder: RunFolder,
    board: Scoreboard,
    games: Mapping[str, Game],
    pool: Pool | None,
    timeout: float,
) -> MatchResult | TournamentResult:
    """Boards are drawn by the rules in `games`. With no `pool`, that is done in a hurry."""
    from mcts.display.page import report_page

    result = board.result()
    table = result if isinstance(result, TournamentResult) else board.standings()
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
    sample, boards = _sample(folder, board), Boards(folder.path)
    # `replay` can show the first games without their rules, whichever the page holds.
    first = itertools.islice(folder.records(), _ALWAYS_DRAWN)
    stored = {record["number"]: record for record in (*first, *sample)}
    try:
        boards.redraw(list(stored.values()), games, pool, timeout)
    except Exception as error:  # a slip in the user's `render` must not cost the result
        if all(map(is_built_in, games.values())):
            raise
        note = f"The boards could not be drawn: {describe_fault(error)}. Mend that, and run again."
        result.notes = table.notes = [*result.notes, note]
    spans = {entry["name"]: entry.get("reward_range") for entry in board.settings["games"]}
    viewed = [
        each
        | {"rewards": unscaled(each["rewards"], spans[each["game"]]), "values": values_of(each)}
        | {"drawing": boards.of(each)}
        for each in sample
    ]
    match = None if table is result else result
    page = report_page(board.settings, table, match, viewed, board.tally.seen)
    write_for_viewing(folder.path / "report.html", page)
    return result


def _sample(folder: RunFolder, board: Scoreboard) -> list[Record]:
    """Games picked at random. Any first few of them are a fair sample too."""
    count, rng = board.tally.seen, random.Random(board.settings["seed"])
    most = max(1, min(_VIEWED_GAMES, count, _VIEWED_PLIES * count // max(board.tally.plies, 1)))
    numbers = rng.sample(range(1, count + 1), most)
    found = {record["number"]: record for record in folder.records(set(numbers))}
    return [found[number] for number in numbers]


def _registered_game(entry: dict[str, Any]) -> Game | None:
    """The game, if it is installed. A folder may come from anyone, so it names no code to run.

    An entry of format 1 gets the game's `reward_range`.
    """
    with contextlib.suppress(InputError):
        if registry.lookup(registry.GAME, parse(entry["spec"]).name):
            game = ready_game(entry["spec"])
            # The name may be that of a user's class, and the game's file may have changed.
            if (spec_of(game), behaviour_digest(game)) == (entry["spec"], entry.get("behaviour")):
                entry.setdefault("reward_range", list(reward_range(game) or ()))
                return game
    return None


@dataclass
class Replay(Result):
    """One recorded game. `boards` has the position before each move and at the end, if known."""

    record: Record
    boards: list[str]
    reward_range: Any = None
    movers: list[int] | None = None

    @property
    def own_rewards(self) -> list[float]:
        """Each seat's reward in the game's own units, or in [0, 1] where they are not known."""
        return unscaled(self.record["rewards"], self.reward_range)

    def to_json(self) -> dict[str, Any]:
        return self.record | {"boards": self.boards, "own_rewards": self.own_rewards}

    def rows(self) -> list[dict[str, Any]]:
        moves, seats = self.record["moves"], dict(enumerate(self.record["seats"]))
        movers: list[Any] = self.movers or [None] * len(moves)
        plies = zip(movers, moves, values_of(self.record))
        return [
            {"ply": ply, "seat": seat, "agent": seats.get(seat), "move": move, "value": value}
            for ply, (seat, move, value) in enumerate(plies, 1)
        ]


def replay(out: str | Path, number: int, game: Any = None) -> Replay:
    """Game `number`, from 1. Give `game` to draw the boards of rules that are not installed."""
    require_int("the game's number", number, 1)
    folder = RunFolder(out)
    entries = {entry["name"]: entry for entry in folder.settings()["games"]}
    if (record := next(folder.records({number}), None)) is None:
        raise InputError(f"{out} holds {folder.count()} games, not {number}")
    entry = entries[record["game"]]
    rules = _registered_game(entry) if game is None else ready_game(game)
    if rules is None:
        texts, movers = Boards(folder.path).texts_and_movers(record)
        return Replay(record, texts, entry.get("reward_range"), movers)
    states = list(states_of(rules, record, MoveReader(rules)))
    movers = [rules.player(state) for state in states[:-1]]
    return Replay(record, [render(rules, state) for state in states], reward_range(rules), movers)
