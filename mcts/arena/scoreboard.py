"""The state of a run, from its settings and its records so far."""

from collections.abc import Iterable
from typing import Any

from mcts.arena.formats import lacks_range
from mcts.arena.records import Record
from mcts.arena.results import MatchResult, TournamentResult
from mcts.arena.schedule import Schedule
from mcts.arena.summary import Summary
from mcts.arena.tally import SequentialTest, Tally
from mcts.stats.sprt import SPRT


class Scoreboard:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        players = [game["players"] for game in settings["games"]]
        names = [agent["name"] for agent in settings["agents"]]
        joined = [agent.get("joined", 0) for agent in settings["agents"]]
        self.schedule = Schedule(players, joined, settings["gauntlet"])
        has_range = [not lacks_range(game) for game in settings["games"]]
        self.tally, self.test = Tally(self.schedule, names, has_range), None
        if settings["sprt"]:
            table, scoring = self.schedule.tables[0], self.tally.by_game[0].scoring
            self.test = SequentialTest(SPRT(*settings["sprt"]), table, scoring)

    @property
    def is_decided(self) -> bool:
        return self.test is not None and self.test.verdict != "undecided"

    @property
    def has_results(self) -> bool:
        return self.tally.by_game[0].games > 0

    def take(self, records: Iterable[Record]) -> int:
        """Count records until a sequential test decides; returns how many that was."""
        before = self.tally.seen
        for record in records:
            if (unit := self.tally.add(record)) and self.test:
                self.test.update(unit)
                if self.is_decided:
                    break
        return self.tally.seen - before

    def take_all(self, records: Iterable[Record]) -> None:
        """Count stored records, even those past a verdict."""
        self.take(records := iter(records))
        for record in records:
            self.tally.add(record)

    def standings(self) -> TournamentResult:
        games = list(zip(self.settings["games"], self.tally.by_game))
        result = Summary(self.settings, games).tournament()
        if len(games) > 1:
            result.by_game = [Summary(self.settings, [game]).tournament() for game in games]
        return result

    def result(self) -> MatchResult | TournamentResult:
        if self.settings["kind"] != "match":
            return self.standings()
        games = list(zip(self.settings["games"], self.tally.by_game))
        return Summary(self.settings, games).match(self.test)
