"""Teaches a network by TD(lambda) (Sutton 1988), in games where it looks one move ahead."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mcts.compile.state_forms import StateForm
from mcts.game import CHANCE, MAX_PLAYERS, State, capped_reward
from mcts.learning.inputs import INPUT
from mcts.learning.network import ROWS_AT_ONCE, Network
from mcts.native.arena import renewed
from mcts.native.marks import compiled
from mcts.native.memory import offset, record, zeros
from mcts.native.rng import STREAM, Rng, stream_for
from mcts.search.rules import Rules

_LAMBDA = 0.8  # the weight of the rest of the game, against the next estimate
_EXPLORATION, _LONGEST_OPENING = 0.06, 8  # the share of random moves, and the plies that all are
_MOST_PLIES = 2000  # a longer game is learnt in parts
_PLY = record({"inputs": "i8", "mover": "i8", "is_greedy": "i8", "values": ("f8", MAX_PLAYERS)})
_TOTALS = record({"games": "i8", "positions": "i8", "ply": "i8", "opening": "i8"})


@compiled
@dataclass(frozen=True)
class Practice:
    """One thread's games."""

    rules: Rules
    network: Network
    states: Any  # the first, and the present one
    plies: Any
    inputs: Any  # `stride` for each ply
    stride: int
    targets: Any
    rates: Any  # of the two layers
    stream: Any
    totals: Any

    @staticmethod
    def of(rules: Rules, form: StateForm, network: Network, seed: int) -> "Practice":
        stride, stream = network.encoder.size + ROWS_AT_ONCE, zeros(1, STREAM)
        stream["stream"] = stream_for(seed, 0)
        history = zeros(_MOST_PLIES, _PLY), zeros(_MOST_PLIES * stride, INPUT), stride
        buffers = zeros(MAX_PLAYERS, np.float64), zeros(2, np.float64), stream, zeros(1, _TOTALS)
        return Practice(rules, network, form.new_states(2), *history, *buffers)


def practise(practice: Practice, first: State, positions: int) -> None:
    """Play on until so many more positions have been learnt."""
    practice.states[0] = first
    totals = practice.totals[0]
    enough = totals.positions + positions
    while totals.positions < enough:
        if totals.ply == 0:
            practice.states[1] = practice.states[0]
            totals.opening = Rng(practice.stream[0]).below(_LONGEST_OPENING + 1)
        plies = _play(practice)
        _learn(practice, plies)
        totals.positions += plies


def _play(practice: Practice) -> int:
    """Fills `plies`, and `targets` with what follows the last of them."""
    rules, network, totals = practice.rules, practice.network, practice.totals[0]
    state, rng = practice.states[1], Rng(practice.stream[0])
    for count in range(_MOST_PLIES):
        state = renewed(practice.states, 1, state)
        moves = rules.game.legal_moves(state)
        if len(moves) == 0 or totals.ply >= rules.max_plies:
            for head in range(network.heads):
                drawn = capped_reward(rules.players)
                practice.targets[head] = drawn if len(moves) else rules.reward(state, head)
            totals.games, totals.ply = totals.games + 1, 0
            return count
        ply, inputs = practice.plies[count], offset(practice.inputs, count * practice.stride)
        ply.inputs, ply.mover = network.encode(rules.game, state, inputs), rules.player(state)
        rank, ply.is_greedy = _choose(practice, state, moves, ply, rng)
        state, totals.ply = rules.game.play(state, moves[rank]), totals.ply + 1
    _value(practice, state, 0)
    _keep_values(practice, state, practice.targets)
    practice.states[1] = state
    return _MOST_PLIES


def _choose(practice: Practice, state: State, moves: Any, ply: Any, rng: Rng) -> tuple[int, bool]:
    """A move's place, and whether it is the best. `ply.values` become those after the best."""
    game, mover = practice.rules.game, ply.mover
    if mover == CHANCE:
        rank = practice.rules.chance_rank(state, moves, rng)
        after = game.play(state, moves[rank])
        _value(practice, after, 0)
        _keep_values(practice, after, ply.values)
        return rank, True
    best, top = 0, -1.0
    for rank in range(len(moves)):
        after = game.play(state, moves[rank])
        value = _value(practice, after, mover)
        if value > top:
            best, top = rank, value
            _keep_values(practice, after, ply.values)
    is_opening = practice.totals[0].ply < practice.totals[0].opening
    rank = rng.below(len(moves)) if is_opening or rng.random() < _EXPLORATION else best
    return rank, rank == best


def _value(practice: Practice, state: State, player: int) -> float:
    rules = practice.rules
    if rules.is_over(state):
        return rules.reward(state, player)
    return practice.network.value(rules.game, state, rules.player(state), player)


def _keep_values(practice: Practice, state: State, values: Any) -> None:
    """Each head's, of the state that was valued last."""
    rules, network = practice.rules, practice.network
    is_over = rules.is_over(state)
    for head in range(network.heads):
        values[head] = (
            rules.reward(state, head) if is_over else network.output(rules.player(state), head)
        )


def _learn(practice: Practice, plies: int) -> None:
    """From the end backwards. What follows a move that only explored says nothing of the best."""
    network, targets = practice.network, practice.targets
    for count in range(plies - 1, -1, -1):
        ply = practice.plies[count]
        later = _LAMBDA * ply.is_greedy
        for head in range(network.heads):
            targets[head] = later * targets[head] + (1 - later) * ply.values[head]
        inputs = offset(practice.inputs, count * practice.stride)
        network.learn(inputs, ply.inputs, ply.mover, targets, practice.rates)
