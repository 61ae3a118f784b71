"""Trains a model on several threads. Each practises on a copy, and the copies are averaged."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from mcts.compile.kernels import announcing, bind
from mcts.compile.layouts import INT
from mcts.errors import InputError
from mcts.game import Game
from mcts.learning.model import Model
from mcts.learning.practice import Practice, practise
from mcts.search.rules import rules_of
from mcts.support.seeds import derive_seed

_SLICE_SECONDS = 0.02
_HIDDEN_RATE, _OUTPUT_RATE = 0.4, 0.002  # the first is shared out among a state's inputs
_LAST_SHARE = 0.02  # of those rates, at the end


class Trainer:
    def __init__(self, game: Game, model: Model, threads: int, seed: int) -> None:
        rules, form = rules_of(game)
        self._model, self._first = model, form.convert(game.initial_state())
        self._practices = [
            Practice.of(rules, form, model.network(form.layout), derive_seed(seed, thread))
            for thread in range(threads)
        ]
        with announcing(lambda: f"training for {model.game}"):
            self._kernels = [bind(practise, each, form.argument, INT) for each in self._practices]
        self._positions = [1] * threads  # in a slice

    def games(self) -> int:
        return sum(int(each.totals[0].games) for each in self._practices)

    def round(self, seconds: float, progress: float) -> None:
        """Practise for a while, and update the model. Steps shrink as `progress` goes to 1."""
        share = _LAST_SHARE + (1 - _LAST_SHARE) * (1 - progress)
        for each in self._practices:
            each.rates[:] = share * _HIDDEN_RATE / self._model.energy, share * _OUTPUT_RATE
        deadlines = [time.perf_counter() + seconds] * len(self._kernels)
        with ThreadPoolExecutor(len(self._kernels)) as threads:
            list(threads.map(self._practise, range(len(self._kernels)), deadlines))
        for name in ("weights", "outputs"):
            copies = [np.asarray(getattr(each.network, name)) for each in self._practices]
            mean = sum(copies[1:], copies[0]) / len(copies)
            if not np.isfinite(mean).all():
                raise InputError("training diverged; keep the game's features near 1 in size")
            for layer in (*copies, getattr(self._model, name).reshape(-1)):
                layer[:] = mean

    def _practise(self, thread: int, deadline: float) -> None:
        while (started := time.perf_counter()) < deadline:
            self._kernels[thread](self._first, self._positions[thread])
            factor = _SLICE_SECONDS / (time.perf_counter() - started + 1e-6)
            self._positions[thread] = int(self._positions[thread] * min(factor, 8)) + 1
