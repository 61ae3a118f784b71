"""Runs whose rewards are drawn from a model, so that the truth behind them is known."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from mcts.arena.schedule import Fixture
from mcts.arena.scoreboard import Scoreboard

Rewards = Callable[[Fixture], list[float]]
Model = Callable[[Generator], Rewards]


def plan(agents: int, players: int = 2, span: Sequence[float] = (0, 1), **more: Any) -> dict:
    """A run's settings. Two agents make a match."""
    game = {"name": "game", "players": players, "opening_plies": 2, "reward_range": list(span)}
    return {
        "kind": "match" if agents == 2 else "tournament",
        "seed": 0,
        "gauntlet": False,
        "sprt": None,
        "games": [game],
        "agents": [{"name": str(agent)} for agent in range(agents)],
    } | more


def scoreboard(settings: dict, games: int, rewards: Rewards, most: int = 10**9) -> Scoreboard:
    """After `games` for each pairing, or the `most` in all. Every game has the same moves."""
    board = Scoreboard(settings)
    idle = dict.fromkeys(("searches", "iterations", "seconds"), (0, 0, 0, 0))
    record = {"moves": ["a"], "end": "finished", "forfeit": None} | idle
    fixtures = map(board.schedule.fixture, range(min(most, board.schedule.total(games))))
    board.take(
        record | {"rewards": rewards(fixture), "seats": list(map(str, fixture.lineup))}
        for fixture in fixtures
    )
    return board


def duels(elo: Sequence[float], copies: Sequence[int] = (), draws: float = 0.0) -> Model:
    """Two players, and openings that each favour one seat.

    With `copies` the agents are deterministic, and those with one number play the same games.
    """

    def model(rng: Generator) -> Rewards:
        bias = functools.cache(lambda opening: (rng.normal(), rng.random() < draws))
        form = functools.cache(lambda opening, kind, seat: rng.gumbel())

        def rewards(fixture: Fixture) -> list[float]:
            lead, is_drawn = bias(fixture.opening)
            for seat, agent in enumerate(fixture.lineup):
                luck = form(fixture.opening, copies[agent], seat) if copies else rng.gumbel()
                lead += (1 - 2 * seat) * (elo[agent] * np.log(10) / 400 + luck)
            return [0.5, 0.5] if is_drawn else [float(lead > 0), float(lead < 0)]

        return rewards

    return model


def races(strengths: Sequence[float], prizes: Sequence[float]) -> Model:
    """Each seat finishes first with a chance in proportion to its strength, and so on down."""

    def rewards(rng: Generator, fixture: Fixture) -> list[float]:
        times = [rng.exponential() / strengths[agent] for agent in fixture.lineup]
        return [prizes[sorted(times).index(time)] for time in times]

    return lambda rng: functools.partial(rewards, rng)


def gambles(chances: Sequence[float]) -> Model:
    """Each agent earns 1 with its chance and otherwise 0.3, by the luck of the opening."""

    def model(rng: Generator) -> Rewards:
        luck = functools.cache(lambda opening, seat: rng.random())
        return lambda fixture: [
            1.0 if luck(fixture.opening, seat) < chances[agent] else 0.3
            for seat, agent in enumerate(fixture.lineup)
        ]

    return model


def chips(edges: Sequence[float]) -> Model:
    """Two players, whose graded rewards sum to 1 and never repeat."""

    def rewards(rng: Generator, fixture: Fixture) -> list[float]:
        lead = edges[fixture.lineup[0]] - edges[fixture.lineup[1]]
        share = rng.beta(4 * (0.5 + lead), 4 * (0.5 - lead))
        return [share, 1 - share]

    return lambda rng: functools.partial(rewards, rng)
