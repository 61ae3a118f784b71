"""Counts finished games. Of each it keeps only the rewards, and a digest of the moves."""

import array
import collections
import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mcts.arena.earnings import Earnings, Scoring
from mcts.arena.records import CAPPED, FINISHED, Record
from mcts.arena.schedule import Fixture, Schedule, Table
from mcts.errors import InputError
from mcts.stats.sprt import SPRT

_SCORES_PER_LOOK = 16
_UNPLAYED = array.array("d", [math.nan])


@dataclass
class AgentTally:
    games: int = 0
    searches: int = 0
    iterations: int = 0
    seconds: float = 0.0
    forfeits: collections.Counter = field(default_factory=collections.Counter)
    first_forfeit: str = ""


class GameTally:
    """The whole units of one game."""

    def __init__(self, schedule: Schedule, game: int, agents: int, has_range: bool) -> None:
        self._tables = [table for table in schedule.tables if table.game == game]
        self._first_table = schedule.tables.index(self._tables[0])
        self._unit_shape = np.shape(self._tables[0].lineups)
        self._unit_size = math.prod(self._unit_shape)
        self.scoring = Scoring(len(self._tables[0].lineups[0]), has_range)
        self.agents = [AgentTally() for _ in range(agents)]
        self.capped = 0
        self._rewards, self._digests = array.array("d"), array.array("q")

    @property
    def games(self) -> int:
        return len(self._digests)

    @property
    def openings(self) -> int:
        return len(self._rewards) // (len(self._tables) * self._unit_size)

    def keep(self, unit: Fixture, rewards: array.array) -> None:
        """The rewards are laid out by opening and table, with NaN for units still to be played."""
        row = len(self._tables) * self._unit_size
        if (lacking := (unit.opening + 1) * row - len(self._rewards)) > 0:
            self._rewards += _UNPLAYED * lacking
        start = unit.opening * row + (unit.table - self._first_table) * self._unit_size
        self._rewards[start : start + self._unit_size] = rewards

    def add(self, record: Record, lineup: Sequence[int]) -> None:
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
        rewards = self._rewards or _UNPLAYED * (len(self._tables) * self._unit_size)
        by_opening = np.array(rewards).reshape(-1, len(self._tables), *self._unit_shape)
        return Earnings(self._tables, len(self.agents), self.scoring, by_opening)


class Tally:
    """Takes records in the schedule's order. A game counts once its whole unit is there."""

    def __init__(self, schedule: Schedule, names: Sequence[str], has_range: Sequence[bool]) -> None:
        self.schedule, self.seen, self.plies, agents = schedule, 0, 0, len(names)
        self._numbers = {name: number for number, name in enumerate(names)}
        self.by_game = [GameTally(schedule, g, agents, each) for g, each in enumerate(has_range)]
        self._unit: list[Record] = []

    def add(self, record: Record) -> list[Record]:
        """Take the next record. Returns the unit that it completes, if it does."""
        fixture = self.schedule.fixture(self.seen)
        table = self.schedule.tables[fixture.table]
        self.seen, self.plies = self.seen + 1, self.plies + len(record["moves"])
        self._unit.append(record)
        if len(self._unit) < len(table.lineups):
            return []
        unit, self._unit = self._unit, []
        tally, rewards = self.by_game[table.game], array.array("d")
        for each, usual in zip(unit, table.lineups):
            lineup = tuple(self._numbers.get(name, -1) for name in each["seats"])
            if lineup != usual and sorted(lineup) != sorted(usual):
                raise InputError(f"game {each['number']} has other agents than the run gives it")
            tally.add(each, lineup)
            earned = each["rewards"]
            if each["forfeit"] is not None and not tally.scoring.has_range:
                # `within_own_range` turns these into the run's highest and lowest rewards.
                earned = [math.inf if share else -math.inf for share in earned]
            rewards.extend(_in_usual_order(earned, lineup, usual))
        tally.keep(fixture, rewards)
        return unit


def _in_usual_order(
    rewards: list[float], lineup: Sequence[int], usual: Sequence[int]
) -> list[float]:
    """As if the agents had sat as they do on the first opening."""
    if lineup == usual:
        return rewards
    left = list(zip(lineup, rewards))
    return [left.pop([a for a, _ in left].index(agent))[1] for agent in usual]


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
