"""Counts finished games, in memory that does not grow with their number."""

import collections
import hashlib
import itertools
import struct
import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mcts.arena.elo import SPRT
from mcts.arena.playing import Record
from mcts.arena.ratings import Evidence
from mcts.arena.schedule import Schedule, Table

_SIGHTING = np.dtype([("kind", "<i8"), ("digest", "<i8")])


@dataclass
class AgentTally:
    games: int = 0
    searches: int = 0
    iterations: int = 0
    seconds: float = 0.0
    forfeits: collections.Counter = field(default_factory=collections.Counter)
    first_forfeit: str = ""


class TableTally:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.pairs = list(itertools.combinations(table.agents, 2))
        self.units: collections.Counter = collections.Counter()  # by the points of each pair
        self.results = [[0, 0, 0] for _ in self.pairs]  # each pair's wins, draws and losses
        self.distinct_units = 0
        # Each pair's comparisons in a unit, grouped by game: (game, seat, other game, other seat).
        games = range(len(table.lineups))
        meetings = [(0, 1)] if len(table.lineups[0]) == 1 else list(zip(games, games))
        self._comparisons = [
            [
                [
                    (one, seat, other, rival)
                    for seat, agent in enumerate(table.lineups[one])
                    for rival, opponent in enumerate(table.lineups[other])
                    if (agent, opponent) == pair
                ]
                for one, other in meetings
            ]
            for pair in self.pairs
        ]
        self.comparisons = [sum(map(len, groups)) for groups in self._comparisons]

    def add(self, rewards: Sequence[Sequence[float]]) -> None:
        points = []
        for groups, results in zip(self._comparisons, self.results):
            total = 0
            for group in groups:
                lead = 0
                for one, seat, other, rival in group:
                    own, theirs = rewards[one][seat], rewards[other][rival]
                    lead += (own > theirs) - (own < theirs)
                results[1 - (lead > 0) + (lead < 0)] += 1
                total += lead + len(group)
            points.append(total / 2)
        self.units[tuple(points)] += 1

    def scores(self) -> dict[float, float]:
        """The first pair's sample of unit scores."""
        return {points[0] / self.comparisons[0]: count for points, count in self.units.items()}

    def evidence(self) -> Evidence:
        counts = np.array(list(self.units.values()), float)
        repetition = counts.sum() / self.distinct_units
        points = np.array(list(self.units), float)
        return Evidence(self.pairs, np.array(self.comparisons), points, counts, repetition)


class Tally:
    """Takes records in the schedule's order. A game counts once its whole unit is there."""

    def __init__(self, schedule: Schedule, agents: int) -> None:
        self.schedule = schedule
        self.tables = [TableTally(table) for table in schedule.tables]
        games = range(schedule.tables[-1].game + 1)
        self.agents = [[AgentTally() for _ in range(agents)] for _ in games]
        self.capped = [0 for _ in games]
        self.distinct_games = [0 for _ in games]
        self.seen = 0
        self.last_unit = b""
        self._unit: list[Record] = []
        self._sightings = tempfile.SpooledTemporaryFile(2**20)  # noqa: SIM115
        weakref.finalize(self, self._sightings.close)

    def add(self, record: Record) -> bool:
        """Take the next record, and say whether it completes a unit."""
        index = self.schedule.fixture(self.seen).table
        table = self.schedule.tables[index]
        self.seen += 1
        self._unit.append(record)
        if len(self._unit) < len(table.lineups):
            return False
        unit, self._unit = self._unit, []
        self.tables[index].add([each["rewards"] for each in unit])
        digests = [_digest("\n".join(each["moves"]).encode()) for each in unit]
        self.last_unit = _digest(b"".join(digests))
        self._sightings.write(struct.pack("<q8s", index, self.last_unit))
        for each, lineup, digest in zip(unit, table.lineups, digests):
            self._sightings.write(struct.pack("<q8s", -1 - table.game, digest))
            self._count(each, table.game, lineup)
        return True

    def _count(self, record: Record, game: int, lineup: tuple[int, ...]) -> None:
        self.capped[game] += record["end"] == "length cap"
        for seat, agent in enumerate(lineup):
            tally = self.agents[game][agent]
            tally.games += lineup.index(agent) == seat
            tally.searches += record["searches"][seat]
            tally.iterations += record["iterations"][seat]
            tally.seconds += record["seconds"][seat]
            if record["forfeit"] == seat:
                tally.forfeits[record["end"]] += 1
                tally.first_forfeit = (
                    tally.first_forfeit or f"game {record['number']}, {record['detail']}"
                )

    def count_distinct(self) -> None:
        """Fill in `distinct_games`, and each table's `distinct_units`."""
        self._sightings.seek(0)
        sightings = np.frombuffer(self._sightings.read(), _SIGHTING)
        _, first = np.unique(sightings["digest"] + sightings["kind"], return_index=True)
        kinds, counts = np.unique(sightings["kind"][first], return_counts=True)
        for kind, count in zip(kinds.tolist(), counts.tolist()):
            if kind < 0:
                self.distinct_games[-1 - kind] = count
            else:
                self.tables[kind].distinct_units = count


def _digest(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=8).digest()


class SequentialTest:
    """Follows a match unit by unit. Units that repeat each other's moves count as one."""

    def __init__(self, sprt: SPRT) -> None:
        self.sprt, self.ratio, self.verdict = sprt, 0.0, "undecided"
        self._distinct: set[bytes] = set()

    def update(self, tally: Tally) -> None:
        self._distinct.add(tally.last_unit)
        scores = tally.tables[0].scores()
        share = len(self._distinct) / sum(scores.values())
        self.ratio = self.sprt.log_likelihood_ratio({s: n * share for s, n in scores.items()})
        self.verdict = self.sprt.verdict(self.ratio)
