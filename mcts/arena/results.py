"""The results of matches and tournaments, worked out from a tally."""

import collections
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from mcts.arena import ratings
from mcts.arena.elo import elo, superiority
from mcts.arena.tally import SequentialTest, Tally
from mcts.display.showing import Shown
from mcts.intervals import bounded_mean, moments


@dataclass
class Standing:
    agent: str
    games: int
    score: float
    elo: float
    elo_low: float
    elo_high: float
    superiority: float | None  # the likelihood of being stronger than the next in the standings
    iterations_per_move: float
    seconds_per_move: float
    iterations_per_second: float
    forfeits: dict[str, int]


@dataclass
class Meeting:
    """One cell of the crosstable, from `agent`'s side."""

    agent: str
    opponent: str
    wins: int
    draws: int
    losses: int
    score: float
    superiority: float


@dataclass
class TournamentResult(Shown):
    """Ratings have mean 0. Intervals are 95%. `by_game` is filled when there are several games."""

    game: str
    games: int
    distinct_games: int
    capped_games: int
    forfeits: int
    forfeit_details: dict[str, str]  # what happened in each agent's first forfeit
    iterations: int
    standings: list[Standing]
    crosstable: list[Meeting]
    seed: int
    seconds: float = 0.0
    by_game: list["TournamentResult"] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass
class MatchResult(Shown):
    """From the first agent's side. Intervals are 95%, with the seat-swapped pair as the unit."""

    game: str
    agents: list[str]
    games: int
    wins: int
    draws: int
    losses: int
    score: float
    score_low: float
    score_high: float
    elo: float
    elo_low: float
    elo_high: float
    superiority: float
    distinct_games: int
    capped_games: int
    forfeits: dict[str, dict[str, int]]
    forfeit_details: dict[str, str]  # what happened in each agent's first forfeit
    iterations: int
    seed: int
    seconds: float = 0.0
    sprt: dict[str, Any] | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def tournament_result(settings: dict[str, Any], tally: Tally) -> TournamentResult:
    games = range(len(settings["games"]))
    result = _standings(settings, tally, games)
    if len(games) > 1:
        result.by_game = [_standings(settings, tally, [game]) for game in games]
    return result


def _standings(settings: dict[str, Any], tally: Tally, games: Sequence[int]) -> TournamentResult:
    names = [agent["name"] for agent in settings["agents"]]
    tables = [each for each in tally.tables if each.table.game in games and each.units]
    fitted = ratings.fit(len(names), [table.evidence() for table in tables])
    # For each ordered pair: wins, draws, losses, points and comparisons.
    met: dict[tuple[int, int], list[Any]] = collections.defaultdict(lambda: [0] * 5)
    for table in tables:
        for rank, (first, second) in enumerate(table.pairs):
            points = sum(each[rank] * count for each, count in table.units.items())
            compared = table.comparisons[rank] * table.units.total()
            results = table.results[rank]
            _add(met[first, second], [*results, points, compared])
            _add(met[second, first], [*results[::-1], compared - points, compared])
    totals = [[0.0, 0.0] for _ in names]
    for (agent, _), cell in met.items():
        _add(totals[agent], cell[3:])

    order = sorted(range(len(names)), key=lambda agent: -round(fitted.elo[agent], 6))
    standings, margins = [], fitted.margins()
    for agent, below in zip(order, [*order[1:], None]):
        work = [tally.agents[game][agent] for game in games]
        searches = max(sum(each.searches for each in work), 1)
        iterations, seconds = (
            sum(each.iterations for each in work),
            sum(each.seconds for each in work),
        )
        standings.append(
            Standing(
                names[agent],
                games=sum(each.games for each in work),
                score=totals[agent][0] / totals[agent][1] if totals[agent][1] else 0.5,
                elo=float(fitted.elo[agent]),
                elo_low=float(fitted.elo[agent] - margins[agent]),
                elo_high=float(fitted.elo[agent] + margins[agent]),
                superiority=None if below is None else fitted.superiority(agent, below),
                iterations_per_move=iterations / searches,
                seconds_per_move=seconds / searches,
                iterations_per_second=iterations / seconds if seconds else 0.0,
                forfeits=dict(sum((each.forfeits for each in work), collections.Counter())),
            )
        )
    return TournamentResult(
        ", ".join(settings["games"][game]["name"] for game in games),
        games=sum(table.units.total() * len(table.table.lineups) for table in tables),
        distinct_games=sum(tally.distinct_games[game] for game in games),
        capped_games=sum(tally.capped[game] for game in games),
        forfeits=sum(sum(standing.forfeits.values()) for standing in standings),
        forfeit_details=_forfeit_details(names, tally, games),
        iterations=sum(each.iterations for game in games for each in tally.agents[game]),
        standings=standings,
        crosstable=[
            Meeting(names[a], names[b], w, d, lost, points / compared, fitted.superiority(a, b))
            for (a, b), (w, d, lost, points, compared) in sorted(met.items())
        ],
        seed=settings["seed"],
    )


def _forfeit_details(names: list[str], tally: Tally, games: Sequence[int]) -> dict[str, str]:
    pairs = [pair for game in reversed(games) for pair in zip(names, tally.agents[game])]
    return {name: each.first_forfeit for name, each in pairs if each.first_forfeit}


def _add(totals: list[Any], more: Sequence[Any]) -> None:
    totals[:] = [total + extra for total, extra in zip(totals, more)]


def match_result(
    settings: dict[str, Any], tally: Tally, test: SequentialTest | None
) -> MatchResult:
    table, names = tally.tables[0], [agent["name"] for agent in settings["agents"]]
    units, mean, variance = moments(table.scores())
    # Pairs that repeat each other's moves add no certainty.
    score = bounded_mean(table.distinct_units, mean, variance)
    wins, draws, losses = table.results[0]
    return MatchResult(
        settings["games"][0]["name"],
        names,
        games=int(units) * len(table.table.lineups),
        wins=wins,
        draws=draws,
        losses=losses,
        score=mean,
        score_low=score.low,
        score_high=score.high,
        elo=elo(mean),
        elo_low=elo(score.low),
        elo_high=elo(score.high),
        superiority=superiority(table.distinct_units, mean, variance),
        distinct_games=tally.distinct_games[0],
        capped_games=tally.capped[0],
        forfeits={
            n: dict(each.forfeits) for n, each in zip(names, tally.agents[0]) if each.forfeits
        },
        forfeit_details=_forfeit_details(names, tally, [0]),
        iterations=sum(each.iterations for each in tally.agents[0]),
        seed=settings["seed"],
        sprt=None
        if test is None
        else asdict(test.sprt)
        | {"verdict": test.verdict, "llr": test.ratio, "bounds": test.sprt.bounds},
    )
