"""`profile`: what search says about how a game plays."""

import contextlib
import itertools
import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mcts.agents.loading import load_agent
from mcts.agents.tree_search import MCTS
from mcts.arena.earnings import Scoring
from mcts.arena.formats import fits
from mcts.arena.live_game import LiveGame
from mcts.arena.openings import Openings
from mcts.arena.records import CAPPED
from mcts.arena.run import Options
from mcts.arena.schedule import Fixture
from mcts.checking.ready import ready_game
from mcts.display.progress import progress_bar
from mcts.display.showing import Result, strict
from mcts.errors import InputError, require_int
from mcts.game import Game, player_count, reward_range
from mcts.lab.study import Study, studying
from mcts.search.turns import Decision
from mcts.specs.loading import spec_of
from mcts.stats.intervals import UNKNOWN, Estimate, Sample, proportion, ratios, unbounded_mean
from mcts.support.files import write_rows
from mcts.support.interrupts import keeping, undisturbed
from mcts.support.journal import parsed
from mcts.support.seeds import derive_seed
from mcts.workers.pool import Pool

_FILES = ("profile.csv", "profile.png")
_PLAYED = dict.fromkeys(("is_draw", "is_capped", "length", "lead_changes"), int) | {
    "rewards": [float],
    "branching": float,
    "values": [float],
}
_CLEAR_LEAD = 0.05  # how far from even a value must be to count as a lead
MEASURES = {
    "first_player_score": "First player's score",
    "mean_reward": "First player's mean reward",
    "draw_rate": "Draw rate",
    "length": "Length in plies",
    "branching": "Moves at each choice",
    "lead_changes": "Lead changes in a game",
    "elo_per_doubling": "Elo per doubling of iterations",
}


@dataclass
class Profile(Result):
    """Each figure is an `Estimate`: a value with its 95% interval."""

    game: str
    agent: str
    games: int
    seed: int
    first_player_score: Estimate
    mean_reward: Estimate  # the first player's, in the game's own units
    draw_rate: Estimate
    length: Estimate
    branching: Estimate
    lead_changes: Estimate
    elo_per_doubling: Estimate
    doublings: dict[int, Estimate]  # the Elo of these iterations against half as many
    capped_games: int
    lengths: list[int]
    first_player_values: list[list[float]]  # over the first few games
    players: int
    interrupted: bool

    MEASURES = MEASURES

    def to_json(self) -> dict[str, Any]:
        figures = {name: getattr(self, name)._asdict() for name in MEASURES}
        steps = [{"iterations": count} | elo._asdict() for count, elo in self.doublings.items()]
        plain = {key: value for key, value in asdict(self).items() if not isinstance(value, list)}
        return strict(plain | figures | {"doublings": steps})

    def rows(self) -> list[dict[str, Any]]:
        return [{"measure": name} | getattr(self, name)._asdict() for name in MEASURES]


@dataclass
class SelfPlay:
    """The arena's games with one agent in every seat, keeping each search's value."""

    game: Game
    agent: MCTS
    openings: Openings
    seed: int

    def run(self, line: Any, numbers: range) -> tuple[list[dict[str, Any]], float]:
        self.agent.player(self.game)  # compiles
        started = time.perf_counter()
        return [self._game(number) for number in numbers], time.perf_counter() - started

    def _game(self, number: int) -> dict[str, Any]:
        game, agent, players = self.game, self.agent, player_count(self.game)
        fixture, seats = Fixture(number + 1, 0, number, 0, (0,) * players), ["agent"] * players
        live, values, widths = (
            LiveGame(game, fixture, self.seed, self.openings, "game", seats),
            [],
            [],
        )
        while not live.record["end"]:
            turn, seat = live.turn(), live.seat
            result = agent.search(game, turn.state, turn.seed)
            widths.append(len(live.legal))
            if result.value is not None:
                values.append((seat, result.value))
            live.accept(Decision(result.move, result.iterations), 0.0)
        rewards = live.record["rewards"]
        return {
            "rewards": rewards,
            "is_draw": players > 1 and rewards.count(max(rewards)) > 1,
            "is_capped": live.record["end"] == CAPPED,
            "length": len(live.history),
            "branching": float(np.mean(widths or [1])),
            "lead_changes": _lead_changes(values, players),
            "values": [
                round(v if seat == 0 else 1 - v, 4)
                for seat, v in values
                if seat == 0 or players == 2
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
    game = ready_game(game)
    agent = load_agent(agent).for_game(game)
    require_int("games", games, 2, 10**6)
    require_int("doublings", doublings, 1, 30)
    if reward_range(game) is None:
        raise InputError("profile needs the game's reward_range, to tell who is in the lead")
    if not isinstance(agent, MCTS) or agent.seconds:
        raise InputError("profile needs an MCTS agent with a budget in iterations")
    budgets = [(agent.iteration_budget() or 0) >> halvings for halvings in range(doublings + 1)]
    if budgets[-1] < 1:
        raise InputError(f"{budgets[0]} iterations cannot be halved {doublings} times")
    agent.check(game)
    # The start itself is what gives the first player an advantage or not.
    openings, pool = Openings.of(game, opening_plies or 0), Pool(workers, scheduler, agent.cores())
    options = Options(games, None, workers, opening_plies, scheduler=scheduler, progress=progress)
    plan = {"agent": spec_of(agent), "opening_plies": opening_plies}
    steps: dict[int, Estimate] = {}
    with studying("profile", out, seed, plan, game, [agent], _FILES) as study:
        job, played = SelfPlay(game, agent, openings, study.seed), _played_before(study)

        def so_far() -> Any:
            found = _summary(job, played, steps, len(steps) < doublings) if played else None
            if found and study.folder:
                write_rows(study.folder / _FILES[0], found.rows())
                found.plot(study.folder / _FILES[1])
            return found

        with keeping(so_far):
            batches = pool.results(job, range(len(played), games))
            with (
                contextlib.closing(batches),
                progress_bar(games, "game", progress, len(played)) as bar,
            ):
                for batch in batches:
                    with undisturbed():
                        played += batch
                        if study.journal:
                            study.journal.append(batch)
                    bar.update(len(batch))
            for more, fewer in reversed(list(itertools.pairwise(budgets))):
                a, b = (replace(agent, iterations=count, name=None) for count in (more, fewer))
                own = options._replace(seed=derive_seed(study.seed, more), games=len(played))
                result = study.match(f"{more} against {fewer}", game, a, b, own)
                steps[more] = Estimate(result.elo, result.elo_low, result.elo_high)
        return so_far()


def _played_before(study: Study) -> list[dict[str, Any]]:
    if study.journal is None:
        return []
    played = list(map(parsed, study.journal.lines()))
    for number, each in enumerate(played, 1):
        if not fits(each, _PLAYED):
            raise study.journal.damaged(number)
    return played


def _summary(
    job: SelfPlay, played: list[dict[str, Any]], steps: dict[int, Estimate], is_interrupted: bool
) -> Profile:
    def moments(key: str) -> tuple[int, float, float]:
        values = [each[key] for each in played]
        return len(played), float(np.mean(values)), float(np.var(values))

    rewards = np.array([each["rewards"] for each in played])
    earned = Sample(len(played), float(rewards[:, 0].mean()), float(rewards[:, 0].var())).interval()
    return Profile(
        spec_of(job.game),
        spec_of(job.agent),
        len(played),
        job.seed,
        first_player_score=_first_players_score(rewards) if rewards.shape[1] > 1 else earned,
        mean_reward=earned.stretched(*reward_range(job.game) or ()),
        draw_rate=proportion(sum(each["is_draw"] for each in played), len(played)),
        length=unbounded_mean(*moments("length")),
        branching=unbounded_mean(*moments("branching")),
        lead_changes=Estimate(*(max(x, 0.0) for x in unbounded_mean(*moments("lead_changes")))),
        elo_per_doubling=_average(list(steps.values())) if steps else UNKNOWN,
        doublings=steps,
        capped_games=sum(each["is_capped"] for each in played),
        lengths=[each["length"] for each in played],
        first_player_values=[each["values"] for each in played[:12]],
        players=player_count(job.game),
        interrupted=is_interrupted,
    )


def _first_players_score(rewards: np.ndarray) -> Estimate:
    """As a match would score the first seat against the others."""
    scoring = Scoring(rewards.shape[1])
    for each in rewards.tolist():
        scoring.see(each)
    if scoring.players == 2:
        points, _ = scoring.contest(rewards[:, :1], rewards[:, 1:], 1)
        return ratios(points, np.ones_like(points))[0].interval()
    points = scoring.above_floor(rewards, 1)
    return ratios(points[:, :1], points.sum(axis=1, keepdims=True))[0].interval()


def _average(estimates: Sequence[Estimate]) -> Estimate:
    """The mean of independent estimates, whose margins add in quadrature."""
    count, mean = len(estimates), sum(each.value for each in estimates) / len(estimates)
    if not math.isfinite(mean):
        return Estimate(*(sum(column) / count for column in zip(*estimates)))
    below = math.hypot(*(each.value - each.low for each in estimates)) / count
    above = math.hypot(*(each.high - each.value for each in estimates)) / count
    return Estimate(mean, mean - below, mean + above)
