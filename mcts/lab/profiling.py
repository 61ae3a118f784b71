"""`profile`: what search says about how a game plays."""

import itertools
import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mcts.agents.base import Decision
from mcts.agents.tree_search import MCTS
from mcts.arena.openings import opening_plies_for
from mcts.arena.playing import GamesJob, LiveGame
from mcts.arena.running import DEFAULT_TIMEOUT, match
from mcts.arena.schedule import Fixture, Schedule
from mcts.display.progress import progress_bar
from mcts.display.showing import Shown
from mcts.errors import InputError, require_int
from mcts.files import make_folder, write_csv
from mcts.game import Game, player_count
from mcts.intervals import Estimate, bounded_mean, proportion, unbounded_mean
from mcts.lab.checking import quick_check
from mcts.seeds import derive_seed, resolve_seed
from mcts.specs.loading import load_agent, load_game, spec_of
from mcts.workers.pool import Pool

_CLEAR_LEAD = 0.05  # how far from even a value must be to count as a lead
MEASURES = {
    "first_player_score": "First player's score",
    "draw_rate": "Draw rate",
    "length": "Length in plies",
    "branching": "Moves at each choice",
    "lead_changes": "Lead changes in a game",
    "elo_per_doubling": "Elo per doubling of iterations",
}


@dataclass
class Profile(Shown):
    """Each figure is an `Estimate`: a value with its 95% interval."""

    game: str
    agent: str
    games: int
    seed: int
    first_player_score: Estimate
    draw_rate: Estimate
    length: Estimate
    branching: Estimate
    lead_changes: Estimate
    elo_per_doubling: Estimate
    doublings: dict[int, Estimate]  # the Elo of these iterations against half as many
    capped_games: int
    lengths: list[int]
    first_player_values: list[list[float]]  # over the first few games

    def to_json(self) -> dict[str, Any]:
        figures = {name: getattr(self, name)._asdict() for name in MEASURES}
        steps = [{"iterations": count} | elo._asdict() for count, elo in self.doublings.items()]
        plain = {key: value for key, value in asdict(self).items() if not isinstance(value, list)}
        return plain | figures | {"doublings": steps}


@dataclass
class SelfPlay:
    """The arena's games with one agent in every seat, keeping each search's value."""

    arena: GamesJob

    def run(self, line: Any, numbers: range) -> tuple[list[dict[str, Any]], float]:
        self.arena.agents[0].player(self.arena.games[0])  # compiles
        started = time.perf_counter()
        return [self._game(number) for number in numbers], time.perf_counter() - started

    def _game(self, number: int) -> dict[str, Any]:
        game, agent = self.arena.games[0], self.arena.agents[0]
        players = player_count(game)
        live = LiveGame(self.arena, Fixture(number + 1, 0, number, 0, (0,) * players))
        live.slots, values, widths = [0] * players, [], []
        while not live.record["end"]:
            turn, seat = live.turn(), live.seat
            result = agent.search(game, turn.state, turn.seed)
            widths.append(len(live.legal))
            if result.value is not None:
                values.append((seat, result.value))
            live.accept(Decision(result.move, result.iterations), 0.0)
        rewards = live.record["rewards"]
        return {
            "score": rewards[0],
            "is_draw": players > 1 and rewards.count(max(rewards)) > 1,
            "is_capped": live.record["end"] != "finished",
            "length": len(live.history),
            "branching": float(np.mean(widths or [1])),
            "lead_changes": _lead_changes(values, players),
            "values": [
                v if seat == 0 else 1 - v for seat, v in values if seat == 0 or players == 2
            ],
        }


def _lead_changes(values: Sequence[tuple[int, float]], players: int) -> int:
    """How often another player comes to be expected to win."""
    leaders = []
    for seat, value in values:
        if value > 0.5 + _CLEAR_LEAD:
            leaders.append(seat)
        elif value < 0.5 - _CLEAR_LEAD and players == 2:
            leaders.append(1 - seat)
    return sum(before != after for before, after in itertools.pairwise(leaders))


def profile(
    game: Any,
    agent: Any = "uct",
    *,
    games: int = 200,
    doublings: int = 4,
    opening_plies: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    progress: bool | None = None,
) -> Profile:
    """Profile a game by `games` of self-play, and a match for each halving of the iterations."""
    game, seed = load_game(game), resolve_seed(seed)
    agent = load_agent(agent).for_game(game)
    require_int("games", games, 2, 10**6)
    require_int("doublings", doublings, 1, 30)
    if not isinstance(agent, MCTS) or agent.seconds:
        raise InputError("profile needs an MCTS agent with a budget in iterations")
    budgets = [(agent.iteration_budget() or 0) >> halvings for halvings in range(doublings + 1)]
    if budgets[-1] < 1:
        raise InputError(f"{budgets[0]} iterations cannot be halved {doublings} times")
    quick_check(game)
    agent.check(game)
    if out is not None:
        make_folder(out)
    # The start itself is what gives the first player an advantage or not.
    plies = opening_plies_for(game, opening_plies or 0)
    played = _self_play(
        game, agent, games, plies, seed, Pool(workers, scheduler, agent.cores()), progress
    )
    steps = {}
    for more, fewer in reversed(list(itertools.pairwise(budgets))):
        sides = (
            replace(agent, iterations=more, name=None),
            replace(agent, iterations=fewer, name=None),
        )
        options: dict[str, Any] = {
            "workers": workers,
            "scheduler": scheduler,
            "opening_plies": opening_plies,
        }
        result = match(
            game, *sides, games, seed=derive_seed(seed, more), progress=progress, **options
        )
        steps[more] = Estimate(result.elo, result.elo_low, result.elo_high)

    def moments(key: str) -> tuple[int, float, float]:
        values = [each[key] for each in played]
        return games, float(np.mean(values)), float(np.var(values))

    found = Profile(
        spec_of(game),
        spec_of(agent),
        games,
        seed,
        first_player_score=bounded_mean(*moments("score")),
        draw_rate=proportion(sum(each["is_draw"] for each in played), games),
        length=unbounded_mean(*moments("length")),
        branching=unbounded_mean(*moments("branching")),
        lead_changes=unbounded_mean(*moments("lead_changes")),
        elo_per_doubling=_average(list(steps.values())),
        doublings=steps,
        capped_games=sum(each["is_capped"] for each in played),
        lengths=[each["length"] for each in played],
        first_player_values=[each["values"] for each in played[:12]],
    )
    if out is not None:
        from mcts.display.plots import save_profile

        rows = [(name, *getattr(found, name)) for name in MEASURES]
        write_csv(Path(out) / "profile.csv", ("measure", "value", "low", "high"), rows)
        save_profile(found, Path(out))
    return found


def _self_play(
    game: Game, agent: MCTS, games: int, plies: int, seed: int, pool: Pool, progress: bool | None
) -> list[dict[str, Any]]:
    schedule = Schedule([player_count(game)], 2, gauntlet=False)
    arena = GamesJob([game], ["game"], [agent], ["agent"], schedule, [plies], seed, DEFAULT_TIMEOUT)
    played: list[dict[str, Any]] = []
    with progress_bar(games, "game", progress) as bar:
        for batch in pool.results(SelfPlay(arena), range(games)):
            played += batch
            bar.update(len(batch))
    return played


def _average(estimates: Sequence[Estimate]) -> Estimate:
    """The mean of independent estimates, whose margins add in quadrature."""
    count, mean = len(estimates), sum(each.value for each in estimates) / len(estimates)
    if not math.isfinite(mean):
        return Estimate(*(sum(column) / count for column in zip(*estimates)))
    below = math.hypot(*(each.value - each.low for each in estimates)) / count
    above = math.hypot(*(each.high - each.value for each in estimates)) / count
    return Estimate(mean, mean - below, mean + above)
