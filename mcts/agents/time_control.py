"""Time controls, and advice on how to spread a game clock over the moves."""

import math
import random
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from mcts.errors import InputError, require_number, require_positive
from mcts.game import CHANCE, Game, is_over, max_plies, player_count, random_move
from mcts.search.turns import Clock

DEFAULT_MARGIN = 0.025
_MOST_SECONDS = 10**7
_SAMPLE_GAMES, _SAMPLE_PLIES, _SAMPLE_SECONDS = 40, 1000, 0.3
_FEWEST_MOVES, _MOST_MOVES = 4, 30
_DECISIVE = 0.6  # the share of a game's remaining moves that are likely to matter
_RESERVE = 0.02  # seconds that stay on the clock


class TimeControl(NamedTuple):
    """Either `move_time`, or a clock that starts at `base` and gains `increment` with each move."""

    move_time: float | None = None
    base: float | None = None
    increment: float = 0.0
    margin: float = DEFAULT_MARGIN  # by which an agent may pass its limit

    @staticmethod
    def of(move_time: Any, clock: Any, margin: Any = None) -> "TimeControl | None":
        """`clock` is a number, a pair, or text such as "10+0.1"."""
        if move_time is not None and clock is not None:
            raise InputError("give either a move time or a clock, not both")
        if move_time is None and clock is None:
            if margin is not None:
                raise InputError("a time margin needs a move time or a clock")
            return None
        margin = DEFAULT_MARGIN if margin is None else margin
        require_number("time_margin", margin, 0, _MOST_SECONDS)
        base, increment = (move_time, 0.0) if clock is None else _base_and_increment(clock)
        name = "move_time" if clock is None else "the clock's base"
        require_positive(name, base)
        require_number(name, base, 0, _MOST_SECONDS)
        require_number("the clock's increment", increment, 0, _MOST_SECONDS)
        if clock is None:
            return TimeControl(float(base), margin=float(margin))
        return TimeControl(None, float(base), float(increment), float(margin))


def _base_and_increment(clock: Any) -> tuple[Any, Any]:
    parts = clock.split("+") if isinstance(clock, str) else clock
    parts = parts if isinstance(parts, tuple | list) else [parts]
    try:
        base, increment = [*parts, 0] if len(parts) == 1 else parts
        return float(base), float(increment)
    except (TypeError, ValueError):
        raise InputError(
            f"a clock is BASE+INCREMENT in seconds, such as 10+0.1, not {clock!r}"
        ) from None


class Advice:
    """Learns from some random games how many choices a player has left at each ply."""

    def __init__(self, game: Game) -> None:
        rng, deadline = random.Random(0), time.perf_counter() + _SAMPLE_SECONDS
        left: list[list[float]] = []
        for _ in range(_SAMPLE_GAMES):
            choices = _choices_in_a_game(game, rng, deadline)
            left += [[] for _ in choices[len(left) :]]
            to_come = sum(choices)
            for ply, is_choice in enumerate(choices):
                left[ply].append(to_come / player_count(game))
                to_come -= is_choice
            if time.perf_counter() > deadline:
                break
        self._moves_left = [sum(each) / len(each) for each in left]

    def clock(
        self, seats: Sequence[float], seat: int, increment: float, ply: int, margin: float = 0.0
    ) -> Clock:
        # A game that outlasts every random one may go on for as long again.
        expected = self._moves_left[ply] if ply < len(self._moves_left) else math.inf
        moves = min(max(_DECISIVE * expected, _FEWEST_MOVES), _MOST_MOVES)
        left = seats[seat]
        spare = max(left - _RESERVE, left / 8, 1e-6)
        seconds = min(spare / moves + 0.9 * increment, spare / 2)
        return Clock(seconds, left, increment, tuple(seats), margin)


def _choices_in_a_game(game: Game, rng: random.Random, deadline: float) -> list[bool]:
    """For each ply, whether a player had a choice. A game that is cut short counts as long."""
    state = game.initial_state()
    choices: list[bool] = []
    while not is_over(game, state) and len(choices) < max_plies(game):
        if len(choices) >= _SAMPLE_PLIES or time.perf_counter() > deadline + _SAMPLE_SECONDS:
            return choices + [True] * _SAMPLE_PLIES
        choices.append(game.player(state) != CHANCE and len(game.legal_moves(state)) > 1)
        state = game.play(state, random_move(game, state, rng))
    return choices
