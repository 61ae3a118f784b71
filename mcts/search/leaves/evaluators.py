"""Evaluates leaves with a Python callable, such as a neural network, a batch at a time."""

import math
from dataclasses import dataclass
from typing import Any

from mcts.errors import InputError
from mcts.game import CHANCE, LARGEST_REWARD, capped_reward
from mcts.native.marks import compiled
from mcts.native.memory import offset, record
from mcts.native.python_calls import Held, call_only
from mcts.search.expansion import expand
from mcts.search.lane import Lane, Search

# The shape of an answer: values and weights for each leaf, and whether the weights are indexed by
# move rather than by a child's place.
SHAPE = record({"values": "i8", "weights": "i8", "is_by_move": "i8"})


@compiled
@dataclass(frozen=True)
class Batched:
    function: Held  # a `BatchCaller`, which fills in the rest for the lanes in `waiting`
    waiting: Any
    shape: Any
    values: Any
    weights: Any
    multiplies: bool  # the priors that parts have written are factors of the evaluator's

    def evaluate(self, search: Search, lanes: int) -> None:
        count = 0
        for number in range(lanes):
            if search.lanes[number].open:
                _settle_or_expand(search.lane(number))
                self.waiting[count] = number
                count += search.lanes[number].open
        if count:
            call_only(self.function, count)
        shape = self.shape[0]
        for place in range(count):
            lane = search.lane(self.waiting[place])
            self._take_values(lane, offset(self.values, place * shape.values))
            if search.forest.shape.has_priors:
                if shape.weights:
                    self._take_priors(lane, offset(self.weights, place * shape.weights))
            lane.row.open = 0

    def _take_values(self, lane: Lane, values: Any) -> None:
        rules, given = lane.search.rules, self.shape[0].values
        for player in range(given):
            if lane.search.rules.learns_range:
                if not abs(values[player]) <= LARGEST_REWARD or given < rules.players:
                    raise InputError(
                        "without a reward_range, an evaluator must give every player's value, as "
                        "a finite number in the game's own units"
                    )
            elif not 0 <= values[player] <= 1:
                raise InputError(
                    "an evaluator's values must be in [0, 1]; for [-1, 1], use (v + 1) / 2"
                )
            lane.row.rewards[player] = values[player]
        if given < rules.players:
            mover = rules.player(lane.search.leaves[lane.number])
            if mover == CHANCE:
                raise InputError("chance moves at a leaf, so the evaluator must value every player")
            for player in range(rules.players):
                lane.row.rewards[player] = (1 - values[0]) / (rules.players - 1)
            lane.row.rewards[mover] = values[0]

    def _take_priors(self, lane: Lane, weights: Any) -> None:
        children, total = lane.node(lane.row.depth).all_children, 0.0
        for rank in range(len(children)):
            total += self._weight(children, rank, weights)
        if not total < math.inf:
            raise InputError("an evaluator's priors must be finite and at least 0")
        for rank in range(len(children)):
            weight = self._weight(children, rank, weights)
            children[rank].row.prior = weight / total if total > 0 else 1 / len(children)

    def _weight(self, children: Any, rank: int, weights: Any) -> float:
        index = children[rank].move if self.shape[0].is_by_move else rank
        if not 0 <= index < self.shape[0].weights:
            raise InputError("a move is out of range for the game's `move_count`")
        weight = weights[index] if weights[index] >= 0 else math.nan
        return weight * children[rank].prior if self.multiplies else weight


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
