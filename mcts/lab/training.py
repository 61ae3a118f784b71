"""`train`: teaches a small model to value a game's positions, from its rules alone."""

import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from mcts.agents.learned import Learned
from mcts.agents.loading import load_agent
from mcts.arena.run import Options, Run
from mcts.checking.ready import ready_game
from mcts.display.progress import progress_bar
from mcts.display.showing import Result, strict
from mcts.errors import InputError, require_int, require_positive
from mcts.game import Game
from mcts.learning.model import Model
from mcts.learning.trainer import Trainer
from mcts.support.files import make_folder, require_absent
from mcts.support.interrupts import keeping, undisturbed
from mcts.support.seeds import derive_seed, resolve_seed
from mcts.workers.places import core_count

DEFAULT_WIDTH = 128
REFERENCE, ITERATIONS = "uct:c=0.7,iterations=1000", 50  # the curve's opponent, and our budget
_MEASURED_AT = (0.02, 0.06, 0.12, 0.25, 0.5, 0.75, 1.0)  # shares of the time
_MEASURING_SHARE = 0.004  # of the time, for each of those
_FEWEST_GAMES, _MOST_GAMES = 10, 1000
_ROUND_SECONDS, _SAVE_SECONDS = 0.25, 30.0


class Point(NamedTuple):
    seconds: float
    games: int  # of practice by then
    score: float
    score_low: float
    score_high: float


@dataclass
class Training(Result):
    """`Learned(model=training.model)` plays with it."""

    game: str
    file: str | None
    seconds: float
    games: int
    seed: int
    curve: list[Point]
    interrupted: bool
    model: Model = field(repr=False)

    reference, iterations = REFERENCE, ITERATIONS

    def to_json(self) -> dict[str, Any]:
        own = {key: value for key, value in vars(self).items() if key != "model"}
        return strict(
            own | {"curve": self.rows(), "reference": REFERENCE, "iterations": ITERATIONS}
        )

    def rows(self) -> list[dict[str, Any]]:
        return [point._asdict() for point in self.curve]


def train(
    game: Any,
    seconds: float = 300,
    *,
    out: str | Path | None = None,
    width: int | None = None,
    workers: int | None = None,
    seed: int | None = None,
    progress: bool | None = None,
) -> Training:
    """Train a model with `width` hidden units by self-play, until it has had `seconds` in all.

    If `out` holds a model already, training goes on from there.
    """
    game = ready_game(game)
    require_positive("seconds", seconds)
    require_int("workers", workers := core_count() if workers is None else workers, 1, 1024)
    model = _model(game, out, width, seed)
    run = _Run(game, model, seconds, out, workers)
    if model.seconds < seconds:
        with progress_bar(round(seconds), "s", progress, int(model.seconds)) as bar:
            run.go(bar)
    return run.result()


def _model(game: Game, out: str | Path | None, width: int | None, seed: int | None) -> Model:
    if width is not None:
        require_int("width", width, 1, 4096)
    if out is None or not os.path.lexists(out):
        model = Model.untrained(game, width or DEFAULT_WIDTH, resolve_seed(seed))
        if out is not None:
            require_absent(make_folder(Path(out).parent), [f"{Path(out).name}.png"])
        return model
    (model := Model.load(out)).require_for(game)
    for key, given, own in (("width", width, model.weights.shape[1]), ("seed", seed, model.seed)):
        if given not in (None, own):
            raise InputError(f"{out} has {key}={own}, not {given}; leave that out, or name another")
    return model


class _Run:
    def __init__(
        self, game: Game, model: Model, seconds: float, out: str | Path | None, workers: int
    ) -> None:
        self._game, self._model, self._seconds, self._out, self._workers = (
            game,
            model,
            seconds,
            out,
            workers,
        )
        self._match_games = _FEWEST_GAMES

    def go(self, bar: Any) -> None:
        model = self._model
        trainer = Trainer(self._game, model, self._workers, derive_seed(model.seed, model.games))
        for agent in (self._student(), load_agent(REFERENCE)):
            agent.player(self._game)  # compiles, off the clock
        self._save()  # so that a file which cannot be written costs no training
        began, games, saved = time.perf_counter() - model.seconds, model.games, model.seconds
        with keeping(lambda: self._finish(is_interrupted=True)):
            for share in _MEASURED_AT:
                if share * self._seconds <= model.seconds:
                    continue
                while (left := share * self._seconds - model.seconds) > 0:
                    with undisturbed():
                        trainer.round(min(left, _ROUND_SECONDS), model.seconds / self._seconds)
                        model.seconds, model.games = (
                            time.perf_counter() - began,
                            games + trainer.games(),
                        )
                    bar.update(min(int(model.seconds), bar.total) - bar.n)
                    if model.seconds > saved + _SAVE_SECONDS:
                        saved = model.seconds
                        self._save()
                bar.set_postfix_str(f"scores {self._measure():.0%}")
        self._finish(is_interrupted=False)

    def _student(self) -> Learned:
        return Learned(self._model, iterations=ITERATIONS, name="learned")

    def _measure(self) -> float:
        model = self._model
        options = Options(self._match_games, model.seed, self._workers, progress=False)
        match = Run("match", [self._game], [self._student(), REFERENCE], options).play()
        affordable = match.games * _MEASURING_SHARE * self._seconds / match.seconds
        self._match_games = int(min(max(affordable, _FEWEST_GAMES), _MOST_GAMES))
        model.curve.append(
            [model.seconds, model.games, match.score, match.score_low, match.score_high]
        )
        return match.score

    def _save(self) -> None:
        if self._out is not None:
            self._model.save(self._out)

    def _finish(self, is_interrupted: bool) -> Training:
        self._save()
        result = self.result(is_interrupted)
        if self._out is not None and result.curve:
            result.plot(f"{self._out}.png")
        return result

    def result(self, is_interrupted: bool = False) -> Training:
        model, file = self._model, None if self._out is None else str(self._out)
        curve = [Point._make(point) for point in model.curve]
        return Training(
            model.game, file, model.seconds, model.games, model.seed, curve, is_interrupted, model
        )
