"""Times a game's rules, plain and compiled, by replaying random games."""

import itertools
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcts.checking.laws import RandomGame
from mcts.compile.kernels import announcing, bind
from mcts.compile.layouts import INT
from mcts.game import Game, State, player_count
from mcts.game.moves import bare
from mcts.game.sampling import stream_of
from mcts.native.arena import renewed
from mcts.native.marks import compiled
from mcts.search.rules import move_codes, rules_of

METHODS = ("play", "legal_moves", "player", "reward")
_LEGAL_MOVES, _PLAYER, _REWARD = 1, 2, 3
_PLAIN_PLIES, _ROUNDS, _SECONDS = 1000, 7, 0.05


@dataclass
class Speed:
    moves_per_second: float
    shares: dict[str, float]  # of the time, by method


@compiled
@dataclass(frozen=True)
class _Rolls:
    dice: Any
    streams: Any  # for each move


@compiled
@dataclass(frozen=True)
class _Replay:
    game: Any
    players: int
    states: Any  # the first one, and room for another
    moves: Any  # of all the games, one after another
    ends: Any  # where each game's moves end
    is_finished: Any
    rolls: Any = None  # `_Rolls`, for compiled rules that sample


def _replay(replay: _Replay, first: State, method: int) -> float:
    """Calls `play`, and one other method. The answer keeps the calls from being dropped."""
    game, total, start = replay.game, 0.0, 0
    replay.states[0] = first
    for number in range(len(replay.ends)):
        state = replay.states[0]
        for ply in range(start, replay.ends[number]):
            if method == _LEGAL_MOVES:
                total += len(game.legal_moves(state))
            elif method == _PLAYER:
                total += game.player(state)
            if replay.rolls:
                replay.rolls.dice[0].stream = replay.rolls.streams[ply]
            state = renewed(replay.states, 1, game.play(state, replay.moves[ply]))
        if method == _REWARD and replay.is_finished[number]:
            for player in range(replay.players):
                total += game.reward(state, player)
        replay.states[1], start = state, replay.ends[number]
    return total


def _lines(game: Game, sample: Sequence[RandomGame]) -> tuple[list[Any], list[int], list[bool]]:
    lines = [played.moves[: len(played.states) - 1] for played in sample]
    return (
        list(itertools.chain(*lines)),
        list(itertools.accumulate(map(len, lines))),
        [len(game.legal_moves(played.states[-1])) == 0 for played in sample],
    )


def plain_speed(game: Game, sample: Sequence[RandomGame]) -> Speed:
    plies = itertools.accumulate(len(played.moves) for played in sample)
    few = sample[: 1 + sum(so_far < _PLAIN_PLIES for so_far in plies)]
    replay = _Replay(game, player_count(game), [None, None], *_lines(game, few))
    first = game.initial_state()
    return _speed(lambda method: _replay(replay, first, method), len(replay.moves))


def compiled_speed(game: Game, sample: Sequence[RandomGame]) -> Speed:
    rules, form = rules_of(game)
    moves, ends, is_finished = _lines(game, sample)
    numbers = np.array(list(map(move_codes(rules)[0], map(bare, moves))), np.int64)
    rolls = _Rolls(rules.dice, np.array(list(map(stream_of, moves)))) if rules.is_sampled else None
    lines = numbers, np.array(ends), np.array(is_finished)
    replay = _Replay(rules.game, rules.players, form.new_states(2), *lines, rolls)
    with announcing(lambda: f"a timing of {type(game).__name__}"):
        run, first = bind(_replay, replay, form.argument, INT), form.convert(game.initial_state())
    return _speed(lambda method: run(first, method), len(moves))


def _speed(run: Callable[[int], Any], plies: int) -> Speed:
    """A method's time is what it adds to that of `play`. The least of several is the truest."""
    least, deadline = [math.inf] * len(METHODS), time.perf_counter() + _SECONDS
    for done in itertools.count(1):
        for method, best in enumerate(least):
            started = time.perf_counter()
            run(method)
            least[method] = min(best, time.perf_counter() - started)
        if time.perf_counter() > deadline and (done >= _ROUNDS or least[0] > _SECONDS):
            break
    own = [least[0], *(max(each - least[0], 0) for each in least[1:])]
    return Speed(plies / sum(own), {name: each / sum(own) for name, each in zip(METHODS, own)})
