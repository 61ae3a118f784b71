"""Counts finished games. Of each it keeps only the rewards, and a digest of the moves."""

import array
import collections
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mcts.arena.earnings import Earnings, Scoring
from mcts.arena.records import CAPPED, FINISHED, Record
from mcts.arena.schedule import Schedule, Table
from mcts.errors import InputError
from mcts.stats.sprt import SPRT

_SCORES_PER_LOOK = 16


@dataclass
class AgentTally:
    games: int = 0
    searches: int = 0
    iterations: int = 0
    seconds: float = 0.0
    forfeits: collections.Counter = field(default_factory=collections.Counter)
    first_forfeit: str = ""


class GameTally:
    """The whole units of one game, which come in the schedule's order."""

    def __init__(self, schedule: Schedule, game: int, agents: int) -> None:
        self._tables = [table for table in schedule.tables if table.game == game]
        self._openings_per_round = schedule.games_per_table // len(self._tables[0].lineups)
        self.scoring = Scoring(len(self._tables[0].lineups[0]))
        self.agents = [AgentTally() for _ in range(agents)]
        self.capped = 0
        self._rewards, self._digests = array.array("d"), array.array("q")

    @property
    def games(self) -> int:
        return len(self._digests)

    def add(self, record: Record, lineup: Sequence[int], usual: tuple[int, ...]) -> None:
        """The rewards are kept as if the agents had sat in the `usual` order."""
        rewards = record["rewards"]
        if lineup != usual:
            left = list(zip(lineup, rewards))
            rewards = [left.pop([a for a, _ in left].index(agent))[1] for agent in usual]
        self._rewards.extend(rewards)
        moves = "\n".join(record["moves"]).encode(errors="replace")
        self._digests.frombytes(hashlib.blake2b(moves, digest_size=8).digest())
        self.capped += record["end"] == CAPPED
        if record["end"] == FINISHED:
            self.scoring.see(record["rewards"])
        for seat, agent in enumerate(lineup):
            tally = self.agents[agent]
            tally.games += lineup.index(agent) == seat
            tally.searches += record["searches"][seat]
            tally.iterations += record["iterations"][seat]
            tally.seconds += record["seconds"][seat]
            if record["forfeit"] == seat:
                tally.forfeits[record["end"]] += 1
                tally.first_forfeit = (
                    tally.first_forfeit or f"game {record['number']}, {record['detail']}"
                )

    def distinct_games(self) -> int:
        return int(np.count_nonzero(np.diff(np.sort(self._digests)))) + (self.games > 0)

    def earnings(self) -> Earnings:
        unit = np.shape(self._tables[0].lineups)
        one_round = (len(self._tables), self._openings_per_round, *unit)
        size = int(np.prod(one_round))
        rewards = np.full(max(1, -(-len(self._rewards) // size)) * size, np.nan)
        rewards[: len(self._rewards)] = self._rewards
        by_opening = rewards.reshape(-1, *one_round).swapaxes(1, 2).reshape(-1, one_round[0], *unit)
        return Earnings(self._tables, len(self.agents), self.scoring, by_opening)


class Tally:
    """Takes records in the schedule's order. A game counts once its whole unit is there."""

    def __init__(self, schedule: Schedule, names: Sequence[str]) -> None:
        self.schedule, self.seen, agents = schedule, 0, len(names)
        self._numbers = {name: number for number, name in enumerate(names)}
        games = range(schedule.tables[-1].game + 1)
        self.by_game = [GameTally(schedule, game, agents) for game in games]
        self._unit: list[Record] = []

    def add(self, record: Record) -> list[Record]:
        """Take the next record. Returns the unit that it completes, if it does."""
        table = self.schedule.tables[self.schedule.fixture(self.seen).table]
        self.seen += 1
        self._unit.append(record)
        if len(self._unit) < len(table.lineups):
            return []
        unit, self._unit = self._unit, []
        for each, usual in zip(unit, table.lineups):
            lineup = tuple(self._numbers.get(name, -1) for name in each["seats"])
            if lineup != usual and sorted(lineup) != sorted(usual):
                raise InputError(f"game {each['number']} has other agents than the run gives it")
            self.by_game[table.game].add(each, lineup, usual)
        return unit


class SequentialTest:
    """Follows a match unit by unit, until it decides."""

    def __init__(self, sprt: SPRT, table: Table, scoring: Scoring) -> None:
        self.sprt, self.ratio, self.verdict = sprt, 0.0, "undecided"
        self._lineups, self._scoring = table.lineups, scoring
        self._seats = sum(lineup.count(0) for lineup in table.lineups)
        self._totals: collections.Counter = collections.Counter()  # units, by each side's rewards
        self._unseen = 0

    def update(self, unit: list[Record]) -> None:
        totals = [0.0, 0.0]
        for record, lineup in zip(unit, self._lineups):
            for agent, reward in zip(lineup, record["rewards"]):
                totals[agent] += reward
        self._totals[tuple(totals)] += 1
        self._unseen += 1
        # A look costs time for each different score, and graded rewards may never repeat one.
        if self._unseen * _SCORES_PER_LOOK >= len(self._totals):
            self._unseen, self.ratio = 0, self._ratio()
            self.verdict = self.sprt.verdict(self.ratio)

    def _ratio(self) -> float:
        units: collections.Counter = collections.Counter()
        games = 1 if self._scoring.players == 1 else len(self._lineups)
        for (own, theirs), count in self._totals.items():
            points, stake = self._scoring.contest(own, theirs, self._seats)
            units[float(points) / games, float(stake) / games] += count
        return self.sprt.log_likelihood_ratio(units)
