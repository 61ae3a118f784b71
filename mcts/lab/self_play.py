"""`selfplay`: one agent plays itself, and each of its searches becomes a row of training data."""

import contextlib
import functools
import numbers
import time
from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mcts.agents.base import Agent
from mcts.agents.loading import load_agent
from mcts.arena.live_game import LiveGame
from mcts.arena.openings import Openings
from mcts.arena.schedule import Fixture
from mcts.checking.ready import ready_game
from mcts.display.progress import progress_bar
from mcts.errors import InputError, require_int
from mcts.game import Game, State, move_count, player_count
from mcts.lab.study import studying
from mcts.lab.training_data import FIRST_FILE, Arrays, Shelf, TrainingData
from mcts.native.memory import LANES
from mcts.search.features import Features
from mcts.search.turns import Lesson
from mcts.specs.loading import spec_of
from mcts.support.interrupts import keeping, undisturbed
from mcts.workers.pool import Pool

_BLOCKS_AT_HOME = 8  # that this process plays before it stores them


@dataclass
class _Played:
    live: LiveGame
    rows: list[tuple[State, int, Lesson]] = field(default_factory=list)  # with the seat


@dataclass
class SelfPlayJob:
    """Its pieces of work are blocks of games, enough to fill an evaluator's batch."""

    game: Game
    agent: Agent
    openings: Openings
    seed: int
    numbers: range
    _player: Any = None

    def run(self, line: Any, blocks: range) -> tuple[tuple[Arrays, int, float, float], float]:
        """The arrays, the number of games, and the seconds in the evaluator and in all."""
        if self._player is None:
            self._in_step = self.agent.lanes(self.game)
            self._player = self.agent.player(self.game, self._in_step * player_count(self.game))
            self._features = Features(self.game).of_states()
            self._player.start_up()
        started, before = time.perf_counter(), self._player.evaluator_seconds()
        games = self._play(self.numbers[blocks.start * LANES : blocks.stop * LANES])
        arrays, seconds = self._arrays(games), time.perf_counter() - started
        return (arrays, len(games), self._player.evaluator_seconds() - before, seconds), seconds

    def _play(self, numbers: range) -> list[_Played]:
        games: list[_Played] = []
        places: list[_Played | None] = [None] * self._in_step
        while True:
            for place, game in enumerate(places):
                while (game is None or game.live.record["end"]) and len(games) < len(numbers):
                    games.append(game := self._start(numbers[len(games)], place))
                places[place] = game
            if not (active := [game for game in places if game and not game.live.record["end"]]):
                return games
            turns = [game.live.turn() for game in active]
            for game, turn, lesson in zip(active, turns, self._player.lessons(turns)):
                game.rows.append((turn.state, game.live.seat, lesson))
                game.live.accept(lesson.decision, 0.0)
                if game.live.record["forfeit"] is not None:
                    raise InputError(f"the agent's move is not legal: {game.live.record['detail']}")

    def _start(self, number: int, place: int) -> _Played:
        players = player_count(self.game)
        fixture = Fixture(number + 1, 0, number, 0, (0,) * players)
        live = LiveGame(self.game, fixture, self.seed, self.openings, "", [""] * players)
        live.slots = list(range(place * players, (place + 1) * players))
        for slot in live.slots:
            self._player.new_game(slot)
        return _Played(live)

    def _arrays(self, games: list[_Played]) -> Arrays:
        rows = [row for game in games for row in game.rows]
        lessons, counts = [lesson for *_, lesson in rows], [len(game.rows) for game in games]
        seats, width = np.array([seat for _, seat, _ in rows], np.int8), move_count(self.game)
        endings = np.array([game.live.record["rewards"] for game in games], np.float32)
        rewards, masks = endings.repeat(counts, axis=0), np.zeros((len(rows), width), bool)
        policies = masks.astype(np.float32)
        cells = (
            np.arange(len(rows)).repeat([len(lesson.policy) for lesson in lessons]),
            _columns([move for lesson in lessons for move in lesson.policy], width),
        )
        masks[cells], policies[cells] = True, [p for each in lessons for p in each.policy.values()]
        return {
            "features": self._features([state for state, *_ in rows]),
            "masks": masks,
            "policies": policies,
            "outcomes": rewards[np.arange(len(rows)), seats],
            "rewards": rewards,
            "players": seats,
            "moves": np.array([lesson.decision.move for lesson in lessons], np.int32),
            "values": np.array([lesson.decision.value for lesson in lessons], np.float32),
            "games": np.array([game.live.fixture.number for game in games]).repeat(counts),
        }


_NEEDS_NUMBERS = (
    "selfplay gives each move a column, so the game needs a `move_count`, and its moves must be "
    "integers from 0 to one less"
)


def _columns(moves: list[Any], width: int) -> np.ndarray:
    columns = np.array(moves, np.int64)
    if columns.size and not 0 <= columns.min() <= columns.max() < width:
        raise InputError(_NEEDS_NUMBERS)
    return columns


def selfplay(
    game: Any,
    agent: Any,
    games: int = 100,
    *,
    out: str | Path | None = None,
    opening_plies: int = 0,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> TrainingData:
    """Play games with the agent in every seat, and keep arrays to train a network on.

    With `workers=1` they are played in this process, so a network need not be copied.
    """
    started, game = time.perf_counter(), ready_game(game)
    agent = load_agent(agent).for_game(game)
    require_int("games", games, 1, 10**9)
    _check(game, agent)
    openings = Openings.of(game, opening_plies)
    pool = Pool(workers, scheduler, agent.cores(), bool(agent.time_budget()))
    plan = {"agent": spec_of(agent), "opening_plies": opening_plies}
    with studying("selfplay", out, seed, plan, game, [agent], [FIRST_FILE]) as study:
        shelf = Shelf(study)
        job = SelfPlayJob(game, agent, openings, study.seed, range(shelf.games, games))
        blocks, seconds = range(-(-len(job.numbers) // LANES)), np.zeros(2)

        def so_far() -> Any:
            shelf.flush()
            share = seconds[0] / seconds[1] if seconds[0] else None
            spent, is_cut = time.perf_counter() - started, shelf.games < games
            names = spec_of(game), spec_of(agent)
            data = TrainingData(*names, shelf.games, study.seed, spent, share, is_cut, shelf)
            return data if shelf.games else None

        is_at_home = workers == 1 and scheduler is None
        batches = _played_here(job, blocks) if is_at_home else pool.results(job, blocks)
        with (
            keeping(so_far),
            contextlib.closing(batches),
            progress_bar(games, "game", progress, min(shelf.games, games)) as bar,
        ):
            for arrays, count, *times in batches:
                with undisturbed():
                    shelf.add(arrays, count)
                seconds += times
                bar.update(count)
        return so_far()


def _check(game: Game, agent: Agent) -> None:
    if agent.is_interactive or agent.is_program or agent.follower() is not None:
        raise InputError("selfplay takes no person, engine, or agent that follows whole games")
    agent.check(game)
    Features(game)
    moves = game.legal_moves(
        functools.reduce(game.play, Openings(0).moves(game, 0, 0), game.initial_state())
    )
    if not (hasattr(game, "move_count") and all(isinstance(m, numbers.Integral) for m in moves)):
        raise InputError(_NEEDS_NUMBERS)


def _played_here(job: SelfPlayJob, blocks: range) -> Generator[Any]:
    for first in blocks[::_BLOCKS_AT_HOME]:
        yield job.run(None, blocks[first : first + _BLOCKS_AT_HOME])[0]
