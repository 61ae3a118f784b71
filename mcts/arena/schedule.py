"""Who plays whom, from which seat and opening. Every game has a number that never changes."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from mcts.errors import InputError

MOST_TABLES = 100_000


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


def _reordered(lineup: tuple[int, ...], turn: int, opening: int) -> tuple[int, ...]:
    """Rotations alone would give each agent one neighbour for good, so openings vary the order."""
    first, *others = lineup[-turn:] + lineup[:-turn]
    orders = list(itertools.permutations(others))
    seating = (first, *orders[opening % len(orders)])
    return seating[turn:] + seating[:turn]


class Schedule:
    """Rounds in which every table plays the same number of games, from the same openings."""

    def __init__(self, players_by_game: Sequence[int], agents: int, gauntlet: bool) -> None:
        self.tables: list[Table] = []
        for game, players in enumerate(players_by_game):
            size = min(max(players, 2), agents)
            if math.comb(agents - gauntlet, size - gauntlet) > MOST_TABLES:
                raise InputError(f"{agents} agents make over {MOST_TABLES:,} pairings, the limit")
            for others in itertools.combinations(range(gauntlet, agents), size - gauntlet):
                group = (0, *others) if gauntlet else others
                self.tables.append(Table(game, group, _lineups(group, players)))
        self.games_per_table = math.lcm(*(len(table.lineups) for table in self.tables))

    def total(self, games: int) -> int:
        """The games in all, when each table plays at least `games`."""
        return -(-games // self.games_per_table) * self.games_per_table * len(self.tables)

    def fixture(self, index: int) -> Fixture:
        turn, place = divmod(index, self.games_per_table)
        round_number, table = divmod(turn, len(self.tables))
        game, agents, lineups = self.tables[table]
        opening, rotation = divmod(round_number * self.games_per_table + place, len(lineups))
        lineup = lineups[rotation]
        if len(agents) > 2:
            lineup = _reordered(lineup, rotation % len(lineup), opening)
        return Fixture(index + 1, table, opening, game, lineup)
