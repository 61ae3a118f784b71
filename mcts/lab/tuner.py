"""Picks settings to try, fits a smooth response to their results, and recommends its peak."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.stats import qmc

from mcts.agents.loading import adjusted
from mcts.arena.results import MatchResult
from mcts.arena.run import Options
from mcts.game import Game, player_count
from mcts.lab.ranges import Choices, Space
from mcts.lab.study import Study
from mcts.specs.loading import spec_of
from mcts.specs.syntax import with_settings, write_value
from mcts.stats.intervals import Z
from mcts.stats.response import Response
from mcts.support.seeds import derive_seed

_CANDIDATES = 2048
_HOPEFUL = 1.5  # standard errors, within which a setting may still be the best
_REFIT = 1.25  # the growth in trials after which the response is fitted again


class Tuner:
    """Trials are spread evenly over the settings that may still be the best.

    What is tried next depends only on the trials so far, so more trials extend a run.
    """

    def __init__(self, agent: Any, space: Space, seed: int) -> None:
        self.agent, self.space = agent, space
        self.trials: list[dict[str, Any]] = []
        self._errors: list[float] = []
        points = qmc.Sobol(len(space), seed=np.random.default_rng(seed)).random(_CANDIDATES)
        self._candidates = [
            {key: each.value(x) for (key, each), x in zip(space.items(), point)}
            for point in points.tolist()
        ]
        self._points = self._places(self._candidates)
        self._is_hopeful, self._next = np.ones(_CANDIDATES, bool), 0
        choices = [len(each.choices) for each in space.values() if isinstance(each, Choices)]
        self._next_fit = float(max(4 + 4 * len(space), 2 * max(choices, default=0)))

    def run(
        self,
        study: Study,
        label: str,
        game: Game,
        opponent: Any,
        trials: int,
        options: Options,
        on_trial: Callable[[], object],
    ) -> None:
        """Each trial is a match on openings of its own."""
        # Alone, the score cancels the luck that both had. With others it misses shared gains.
        self.measure = "score" if player_count(game) == 1 else "mean_reward"
        for number in range(trials):
            settings = self._ask()
            tried = ",".join(f"{key}={write_value(value)}" for key, value in settings.items())
            name = f"trial {number + 1} of {options.games} games {label} {tried}"
            own = options._replace(seed=derive_seed(study.seed, "trial", number), progress=False)
            result = study.match(name, game, adjusted(self.agent, settings), opponent, own)
            self._tell(settings, result)
            on_trial()

    def _ask(self) -> dict[str, Any]:
        if len(self.trials) >= self._next_fit:
            self._next_fit = _REFIT * len(self.trials)
            values, errors = self._fit().at(self._points)
            self._is_hopeful = values + _HOPEFUL * errors >= (values - _HOPEFUL * errors).max()
        self._next += int(np.roll(self._is_hopeful, -self._next).argmax()) + 1
        return self._candidates[(self._next - 1) % _CANDIDATES]

    def _tell(self, settings: dict[str, Any], result: MatchResult) -> None:
        merit, low, high = (getattr(result, self.measure + end) for end in ("", "_low", "_high"))
        self._errors.append((high - low) / (2 * Z))
        self.trials.append(
            {"agent": self.spec(settings), "settings": settings, "score": result.score}
            | {"mean_reward": result.mean_reward, "merit": merit}
        )

    def spec(self, settings: dict[str, Any]) -> str:
        if isinstance(self.agent, str):
            return with_settings(self.agent, settings)
        return spec_of(adjusted(self.agent, settings))

    def _places(self, settings: list[dict[str, Any]]) -> np.ndarray:
        return np.array(
            [[each.place(s[key]) for key, each in self.space.items()] for s in settings]
        )

    def _fit(self) -> Response:
        points = self._places([trial["settings"] for trial in self.trials])
        values = np.array([trial["merit"] for trial in self.trials])
        is_choice = np.array([isinstance(each, Choices) for each in self.space.values()])
        return Response(points, values, np.array(self._errors[: len(values)]), is_choice)

    def recommendation(self) -> tuple[dict[str, Any], dict[str, list[dict[str, Any]]]]:
        """The settings at the fitted peak, and the response along each setting through it."""
        response = self._fit()
        best = self._candidates[int(response.at(self._points)[0].argmax())]
        for key in [*self.space] * 2:
            peak = max(self._curve(response, best, key), key=lambda point: point["fitted"])
            best = best | {key: peak["value"]}
        return best, {key: self._curve(response, best, key) for key in self.space}

    def _curve(self, response: Response, best: Mapping[str, Any], key: str) -> list[dict[str, Any]]:
        steps = self.space[key].steps()
        values, errors = response.at(self._places([{**best, key: step} for step in steps]))
        return [
            {"value": step, "fitted": value, "low": value - Z * error, "high": value + Z * error}
            for step, value, error in zip(steps, values.tolist(), errors.tolist())
        ]

    def score_near(self, settings: dict[str, Any]) -> float:
        """The score of the trial that is most like these settings."""
        tried = self._places([trial["settings"] for trial in self.trials])
        return self.trials[int(np.square(tried - self._places([settings])).sum(1).argmin())][
            "score"
        ]
