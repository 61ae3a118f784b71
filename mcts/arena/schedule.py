"""Who plays whom, from which seat and opening. Every game has a number that never changes."""

import bisect
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from mcts.errors import InputError
from mcts.support.seeds import derive_seed

MOST_TABLES = 100_000
_MOST_IN_EVERY_ORDER = 3  # neighbours; more have too many orders for a run to get through


class Table(NamedTuple):
    """Agents that meet in one game. An opening is played once in each lineup: that is a unit."""

    game: int
    agents: tuple[int, ...]
    lineups: tuple[tuple[int, ...], ...]  # the agent in each seat, on the first opening


class Fixture(NamedTuple):
    number: int  # from 1
    table: int
    opening: int
    game: int
    lineup: tuple[int, ...]


def _lineups(agents: tuple[int, ...], players: int) -> tuple[tuple[int, ...], ...]:
    if players == 1:
        return tuple((agent,) for agent in agents)
    # With fewer agents than seats, each agent in turn takes the spare ones.
    starts = range(1 if players % len(agents) == 0 else len(agents))
    seatings = [[agents[(s + seat) % len(agents)] for seat in range(players)] for s in starts]
    rotations = [tuple(each[turn:] + each[:turn]) for each in seatings for turn in range(players)]
    return tuple(dict.fromkeys(rotations))


def _shuffled_places(count: int, opening: int) -> list[int]:
    return sorted(range(count), key=lambda place: derive_seed(opening, place))


def _reordered(lineup: tuple[int, ...], turn: int, opening: int) -> tuple[int, ...]:
    """Rotations alone would give each agent one neighbour for good, so openings vary the order."""
    first, *others = lineup[-turn:] + lineup[:-turn]
    if len(others) > _MOST_IN_EVERY_ORDER:
        others = [others[place] for place in _shuffled_places(len(others), opening)]
    else:
        orders = list(itertools.permutations(others))
        others = list(orders[opening % len(orders)])
    seating = (first, *others)
    return seating[turn:] + seating[:turn]


class _Stretch(NamedTuple):
    """Rounds in which the same tables play. A turn is one table's games in one round."""

    first_turn: int
    first_round: int
    tables: Sequence[int]


def table_size(players: int, agents: int) -> int:
    return min(max(players, 2), agents)


class Schedule:
    """Rounds in which every table plays the same number of games, from the same openings.

    `joined` says how many games had been played when each agent entered. The tables of a late
    entrant catch up before the others go on.
    """

    def __init__(
        self, players_by_game: Sequence[int], joined: Sequence[int], gauntlet: bool
    ) -> None:
        self.tables: list[Table] = []
        agents = len(joined)
        for game, players in enumerate(players_by_game):
            size = table_size(players, agents)
            if math.comb(agents - gauntlet, size - gauntlet) > MOST_TABLES:
                raise InputError(f"{agents} agents make over {MOST_TABLES:,} pairings, the limit")
            for others in itertools.combinations(range(gauntlet, agents), size - gauntlet):
                group = (0, *others) if gauntlet else others
                self.tables.append(Table(game, group, _lineups(group, players)))
        self.games_per_table = math.lcm(*(len(table.lineups) for table in self.tables))
        self._stretches: list[_Stretch] = []
        self._rounds_before_entry = 0
        first_turns = [-(-games // self.games_per_table) for games in joined]
        self._plan([max(first_turns[agent] for agent in table.agents) for table in self.tables])
        self._first_turns = [stretch.first_turn for stretch in self._stretches]

    def _plan(self, entries: list[int]) -> None:
        """`entries` has the turn from which each table exists."""
        rounds, starts = [0] * len(entries), sorted(set(entries))
        for turn, end in zip(starts, [*starts[1:], math.inf]):
            present = [table for table, entry in enumerate(entries) if entry <= turn]
            self._rounds_before_entry = max(rounds)
            levels = sorted({rounds[table] for table in present})
            for level, next_level in zip(levels, [*levels[1:], math.inf]):
                behind = [table for table in present if rounds[table] == level]
                turns = min(end - turn, (next_level - level) * len(behind))
                if turns > 0:
                    self._stretches.append(_Stretch(turn, level, behind))
                if turns == math.inf:
                    return
                turn += int(turns)
                for place, table in enumerate(behind):
                    rounds[table] += (int(turns) + len(behind) - 1 - place) // len(behind)

    def total(self, games: int, played: int = 0) -> int:
        """The games in all, when each table plays `games`, or as many as any has begun."""
        begun = self._place((played - 1) // self.games_per_table)[0] + 1 if played else 0
        rounds = max(-(-games // self.games_per_table), begun, self._rounds_before_entry)
        return rounds * self.games_per_table * len(self.tables)

    def _place(self, turn: int) -> tuple[int, int]:
        """The round and the table."""
        first_turn, first_round, tables = self._stretches[
            bisect.bisect(self._first_turns, turn) - 1
        ]
        rounds, place = divmod(turn - first_turn, len(tables))
        return first_round + rounds, tables[place]

    def fixture(self, index: int) -> Fixture:
        turn, place = divmod(index, self.games_per_table)
        round_number, table = self._place(turn)
        game, agents, lineups = self.tables[table]
        opening, rotation = divmod(round_number * self.games_per_table + place, len(lineups))
        lineup = lineups[rotation]
        if len(agents) > 2:
            lineup = _reordered(lineup, rotation % len(lineup), opening)
        return Fixture(index + 1, table, opening, game, lineup)
