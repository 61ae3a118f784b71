"""Evaluates leaves with a Python callable, such as a neural network, a batch at a time."""

import collections
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcts.compile.state_forms import StateForm
from mcts.errors import InputError
from mcts.game import CHANCE, Game, Move, State, capped_reward, player_count, reward_range
from mcts.game.moves import move_key
from mcts.native.marks import compiled
from mcts.native.python_calls import Held, call_for_int
from mcts.search.expansion import expand
from mcts.search.lane import Lane, Search
from mcts.support.origins import as_written


@compiled
@dataclass(frozen=True)
class Batched:
    function: Held

    def evaluate(self, search: Search, lanes: int) -> None:
        waiting = 0
        for number in range(lanes):
            if search.lanes[number].open:
                _settle_or_expand(search.lane(number))
                waiting += search.lanes[number].open
        if waiting:
            call_for_int(self.function, lanes)


def _settle_or_expand(lane: Lane) -> None:
    """Score a finished game by its rules. Give any other leaf children, to hold the priors."""
    rules, state, depth = lane.search.rules, lane.search.leaves[lane.number], lane.row.depth
    is_over = rules.is_over(state)
    if is_over or (depth > 0 and lane.row.ply + depth >= rules.max_plies):
        is_over |= bool(rules.learns_range)  # the game then earns what it has so far
        for player in range(rules.players):
            drawn = capped_reward(rules.players)
            lane.row.rewards[player] = rules.reward(state, player) if is_over else drawn
        lane.row.capped += not is_over
        lane.row.open = 0
    elif len(lane.node(depth).children) == 0 and depth != lane.search.tree_depth:
        expand(lane, lane.node(depth).position, state)


class BatchCaller:
    """Passes the open leaves to the user's evaluator, and stores its answers."""

    def __init__(self, evaluator: Any, game: Game, decode: Callable[[int], Any], multiplies: bool):
        """If it `multiplies`, the priors that parts have written are factors of the evaluator's."""
        self.evaluator, self.game, self.decode, self.multiplies = (
            evaluator,
            game,
            decode,
            multiplies,
        )

    def attach(self, search: Search, form: StateForm) -> None:
        self.lanes, self.paths, self.forest = search.lanes, search.paths, search.forest
        self.path_capacity = search.path_capacity
        self.leaf = form.reader(search.leaves)

    def __call__(self, lanes: int) -> int:
        waiting = np.flatnonzero(self.lanes["open"][:lanes])
        states = [self.leaf(number) for number in waiting.tolist()]
        answer = self.evaluator(states)
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise InputError("an evaluator must return (values, priors); priors may be None")
        values, priors = answer
        self.lanes["rewards"][waiting, : player_count(self.game)] = self._rewards(states, values)
        self.lanes["open"][waiting] = 0
        if priors is not None and "prior" in self.forest.slots.dtype.names:
            if len(priors) != len(states):
                raise InputError(
                    f"the evaluator gave {len(priors)} priors for {len(states)} states"
                )
            for number, state, weights in zip(waiting.tolist(), states, priors):
                self._store_priors(number, state, weights)
        return 0

    def _rewards(self, states: list[State], values: Any) -> np.ndarray:
        values, players = np.asarray(values, float), player_count(self.game)
        if reward_range(self.game) is None:
            if not np.all(np.isfinite(values)) or (players > 1 and values.size == len(states)):
                raise InputError(
                    "without a reward_range, an evaluator must give every player's value, as a "
                    "finite number in the game's own units"
                )
        elif not np.all((values >= 0) & (values <= 1)):
            raise InputError(
                "an evaluator's values must be in [0, 1]; for [-1, 1], use (v + 1) / 2"
            )
        if values.shape == (len(states), players):
            return values
        if values.shape not in ((len(states),), (len(states), 1)):
            raise InputError(f"the evaluator gave values of shape {values.shape} for {len(states)}")
        movers = np.array([self.game.player(state) for state in states])
        if np.any(movers == CHANCE):
            raise InputError("chance moves at a leaf, so the evaluator must value every player")
        own = values.reshape(-1, 1)
        return np.where(movers[:, None] == np.arange(players), own, (1 - own) / max(players - 1, 1))

    def _store_priors(self, number: int, state: State, weights: Any) -> None:
        lane = self.lanes[number]
        tree = self.forest.tree(int(lane.tree))
        slot = int(self.paths[number * self.path_capacity + lane.depth].slot)
        children = tree.root._replace(slot=slot).all_children
        rows = tree.slots[children.first : children.first + children.width]
        moves = [self.decode(move) for move in rows["move"].tolist()]
        if not moves:
            return
        by_move = self._by_move(state, moves, weights)
        priors = np.array([by_move.get(move_key(move), 0.0) for move in moves], float)
        if not (priors.min() >= 0 and priors.sum() < np.inf):
            raise InputError("an evaluator's priors must be finite and at least 0")
        if self.multiplies:
            priors *= rows["prior"]
        rows["prior"] = priors / priors.sum() if priors.any() else 1 / len(priors)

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
