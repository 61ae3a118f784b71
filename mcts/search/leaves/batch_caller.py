"""Passes a batch of leaves to the user's evaluator, and lays its answer out for compiled code."""

import collections
import contextlib
import inspect
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mcts.compile.state_forms import StateForm
from mcts.errors import InputError
from mcts.game import MAX_PLAYERS, Game, Move, State, player_count
from mcts.game.moves import move_key
from mcts.native.memory import LANES, live_rows, zeros
from mcts.native.python_calls import Held
from mcts.search.features import Features
from mcts.search.lane import Search
from mcts.search.leaves.evaluators import SHAPE, Batched
from mcts.search.tree import MAX_CHILDREN
from mcts.support.origins import as_written


def takes_features(evaluator: Any) -> bool:
    """Whether it asks for an array of features, and not for states, by its parameter's name."""
    with contextlib.suppress(TypeError, ValueError):  # it has no signature
        return list(inspect.signature(evaluator).parameters)[:1] == ["features"]
    return False


class BatchCaller:
    def __init__(self, evaluator: Any, game: Game, decode: Callable[[int], Any], multiplies: bool):
        self.evaluator, self.game, self.decode = evaluator, game, decode
        self.seconds = 0.0  # spent in the evaluator
        buffers = zeros(LANES * MAX_PLAYERS, np.float64), zeros(LANES * MAX_CHILDREN, np.float64)
        self.batched = Batched(
            Held(self), zeros(LANES, np.int64), zeros(1, SHAPE), *buffers, multiplies
        )
        self._waiting, self._shape = (
            np.asarray(self.batched.waiting),
            live_rows(self.batched.shape)[0],
        )
        self._values, self._weights = map(np.asarray, buffers)
        self._players = player_count(game)
        # Compiled code can index by move only where it holds the moves themselves.
        count = getattr(game, "move_count", 0)
        self._native_width = count if decode is int and count <= MAX_CHILDREN else 0

    def attach(self, search: Search, form: StateForm) -> None:
        self._lanes, self._paths, self._forest = search.lanes, search.paths, search.forest
        self._path_capacity = search.path_capacity
        self._leaf, self._features = form.reader(search.leaves), None
        if takes_features(self.evaluator):
            self._features = Features(self.game).reader(search.leaves, form)

    def __call__(self, count: int) -> None:
        waiting = self._waiting[:count]
        given = (
            self._features(waiting) if self._features else list(map(self._leaf, waiting.tolist()))
        )
        started = time.perf_counter()
        answer = self.evaluator(given)
        self.seconds += time.perf_counter() - started
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise InputError("an evaluator must return (values, priors); priors may be None")
        values, priors = np.asarray(answer[0], float), answer[1]
        if values.shape not in ((count,), (count, 1), (count, self._players)):
            raise InputError(f"the evaluator gave values of shape {values.shape} for {count}")
        self._values[: values.size], self._shape.values = values.ravel(), values.size // count
        self._shape.weights = 0
        if priors is not None and self._forest.shape.has_priors:
            self._lay_out_priors(waiting, priors)

    def _lay_out_priors(self, waiting: np.ndarray, priors: Any) -> None:
        if len(priors) != len(waiting):
            raise InputError(f"the evaluator gave {len(priors)} priors for {len(waiting)} states")
        is_table = getattr(priors, "shape", ())[1:] == (getattr(self.game, "move_count", None),)
        self._shape.is_by_move = is_table and self._native_width > 0
        if self._shape.is_by_move:
            self._shape.weights = self._native_width
            self._weights[: len(waiting) * self._native_width] = np.asarray(priors).ravel()
            return
        rows = [
            self._by_place(n, weights, is_table) for n, weights in zip(waiting.tolist(), priors)
        ]
        self._shape.weights = width = max(map(len, rows))
        for place, row in enumerate(rows):
            self._weights[place * width : place * width + len(row)] = row

    def _by_place(self, number: int, weights: Any, is_by_move: bool) -> list[float]:
        """In the order of the leaf's children."""
        lane = self._lanes[number]
        tree = self._forest.tree(int(lane.tree))
        slot = int(self._paths[number * self._path_capacity + lane.depth].slot)
        children = tree.root._replace(slot=slot).all_children
        codes = tree.slots["move"][children.first : children.first + children.width]
        moves = list(map(self.decode, codes.tolist()))
        if is_by_move or not moves:
            return [weights[move] for move in moves]
        by_move = self._by_move(self._leaf(number), moves, weights)
        return [by_move.get(move_key(move), 0.0) for move in moves]

    def _by_move(self, state: State, moves: list[Move], weights: Any) -> Mapping[Any, float]:
        if isinstance(weights, Mapping):
            return weights
        listed = list(as_written(self.game).legal_moves(state))
        if len(weights) == len(listed):
            summed: collections.Counter = collections.Counter()
            for move, weight in zip(listed, weights):
                summed[move_key(move)] += weight
            return summed
        if len(weights) == getattr(self.game, "move_count", None):
            return {move: weights[move] for move in moves}
        raise InputError(
            f"the evaluator gave {len(weights)} priors for {len(listed)} moves; if they are "
            "indexed by move, there must be as many as the game's `move_count`"
        )
