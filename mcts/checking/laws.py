"""The laws that hold at every state of a game, checked along one random game."""

import inspect
import math
import numbers
import random
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from mcts.compile.inference import too_big_in
from mcts.game import (
    CHANCE,
    LARGEST_REWARD,
    Chance,
    Game,
    Move,
    State,
    max_plies,
    move_name,
    player_count,
    player_names,
    reward_range,
)
from mcts.game.adapter import distinct_moves
from mcts.game.moves import Rolled, move_key, shape_of
from mcts.game.sampling import played, rolled
from mcts.native.marks import is_compiled
from mcts.support.origins import describe_fault, place_of
from mcts.support.snapshots import has_changed, snapshot

_SHOWN_MOVES = 12
_MOST_MOVES = 10**6
_SURE_ENDS = re.compile(r"(is|check)?(terminal(test|state)?|game(is)?over)")
_LIKELY_ENDS = re.compile(r"(is|has|check)?(game)?(is)?(over|done|finished|ended|end)(state)?")


class Problem(Exception):
    """A broken law of the game protocol."""


@dataclass
class Seen:
    """What random games have shown so far."""

    players: dict[Any, None] = field(default_factory=dict)  # as `player` gave them, in order
    endings: list[list[float]] = field(default_factory=list)  # scaled rewards
    has_met_chance_itself: bool = False  # and not just a -1
    is_untidy: bool = False  # moves came in another order, twice, or not as a list
    shapes: set[Any] = field(default_factory=set)  # of the moves
    needs_contents: bool = False  # moves cannot be hashed, or are not equal to their copies
    moves: dict[Any, Move] = field(default_factory=dict)


def _differ(first: Any, second: Any) -> bool:
    return has_changed(snapshot(first), snapshot(second))


def place_after(names: list[str]) -> str:
    if not names:
        return "at the start"
    shown = ["..."] * (len(names) > _SHOWN_MOVES) + names[-_SHOWN_MOVES:]
    return f"after {len(names)} moves: {' '.join(shown)}"


class RandomGame:
    """Plays the game as its author wrote it. Only if `is_strict` does it look for side effects."""

    def __init__(self, game: Game, rng: random.Random, seen: Seen, is_strict: bool) -> None:
        self.game: Any = game
        self._rng, self._seen, self._is_strict = rng, seen, is_strict
        self._players = player_names(game) or tuple(range(player_count(game)))
        self._chance = getattr(game, "chance_player", CHANCE)
        self._end_tests = list(_end_tests(game))
        self.moves: list[Move] = []
        self.names: list[str] = []
        self.states: list[State] = []
        self.is_finished = self.has_chance = self.has_unknown_player = False

    def play(self, most_plies: int, deadline: float = math.inf) -> str | None:
        """Returns the first problem, with the moves that lead to it."""
        try:
            self._play(most_plies, deadline)
        except Problem as problem:
            return f"{problem} ({place_after(self.names)})"
        except (Exception, SystemExit) as error:
            kind = "an index is out of range: " if isinstance(error, IndexError) else ""
            return f"{kind}{describe_fault(error)} ({place_after(self.names)})"
        return None

    def _play(self, most_plies: int, deadline: float) -> None:
        game, state = self.game, self.game.initial_state()
        if self._is_strict and _differ(state, game.initial_state()):
            raise Problem(
                "the rules are not deterministic: initial_state() differs between calls; "
                "deal or roll in moves of mcts.CHANCE"
            )
        _text(game, "render", state)
        while len(self.moves) <= most_plies and time.perf_counter() < deadline:
            self.states.append(state)
            self._state, self._snapshot = state, snapshot(state) if self._is_strict else None
            if is_compiled(game) and (number := too_big_in(state)):
                maker = game.play if self.moves else game.initial_state
                raise Problem(
                    f"{place_of(maker)}this state cannot be compiled: {number:#x} does not fit "
                    "a signed 64-bit integer; see mcts.bits, or use two"
                )
            moves = self._legal_moves()
            self._check_end_tests(is_over=not moves)
            if not moves:
                self._check_end()
                self.is_finished = True
                return
            if len(self.moves) == max_plies(game) and reward_range(game) is None:
                self._check_end()  # a game that is cut off earns what it has so far
            name, move = self._choose(moves)
            if type(move := rolled(game, state, move, self._rng)) is Rolled:
                name = move_name(game, state, move)
            state = self._call("play", move)
            if state is None:
                raise Problem("play() returned None; it must return the next state")
            self.moves.append(move)
            self.names.append(name)

    def _answers(self, method: str, *arguments: Any) -> list[Any]:
        """What a method gives, twice if strict. It must leave the state alone."""
        answers = []
        ask = partial(played, self.game) if method == "play" else getattr(self.game, method)
        for _ in range(1 + self._is_strict):
            answer = ask(self._state, *arguments)
            answers.append(self._listed(answer) if method == "legal_moves" else answer)
            if self._is_strict and has_changed(self._snapshot, snapshot(self._state)):
                raise Problem(f"{method}() mutated the state it was given; it must change a copy")
        return answers

    def _call(self, method: str, *arguments: Any) -> Any:
        first, *again = self._answers(method, *arguments)
        if again and _differ(first, *again):
            raise _not_deterministic(method)
        return first

    def _listed(self, moves: Any) -> list[Move]:
        if isinstance(moves, Mapping) or not isinstance(moves, Iterable):
            raise Problem(
                f"legal_moves() must return the moves, as a list for example, not {moves!r:.60}"
            )
        self._seen.is_untidy |= not (hasattr(moves, "__len__") and hasattr(moves, "__getitem__"))
        listed = [move for move, _ in zip(moves, range(_MOST_MOVES))]
        if len(listed) == _MOST_MOVES:
            raise Problem(f"legal_moves() gave over {_MOST_MOVES:,} moves")
        return listed

    def _legal_moves(self) -> list[Move]:
        (moves, *again), seen = self._answers("legal_moves"), self._seen
        keys = list(map(move_key, moves))
        if again and (other_keys := list(map(move_key, *again))) != keys:
            if set(other_keys) != set(keys):
                is_anonymous = any(type(key).__eq__ is object.__eq__ for key in keys)
                raise Problem(_ANONYMOUS) if is_anonymous else _not_deterministic("legal_moves")
            seen.is_untidy = True
        for key, move in zip(keys, moves):
            if key not in seen.moves:
                self._meet(key, move)
            known = seen.moves[key]
            if type(known) is not type(move) and not isinstance(move, numbers.Number):
                raise Problem(f"the moves {known!r} and {move!r} are equal, and would be confused")
        if any(key is not move for key, move in zip(keys, moves)):
            self._look_at_objects(moves, again)
            keys = keys if seen.needs_contents else moves
        self._distinct = len(set(keys))
        return moves

    def _look_at_objects(self, moves: list[Move], again: list[list[Move]]) -> None:
        """Moves that stay the same objects, even through `play`, are told apart as Python does."""
        game, state = self.game, self._state
        try:
            copies = [set(game.legal_moves(played(game, state, moves[0]))) for _ in range(2)]
            is_stable = all(set(moves) == set(each) for each in again) and copies[0] == copies[1]
        except TypeError:
            is_stable = False
        self._seen.needs_contents |= not is_stable
        if self._seen.needs_contents:
            distinct_moves(game, state, moves)

    def _meet(self, key: Any, move: Move) -> None:
        seen, limit = self._seen, getattr(self.game, "move_count", None)
        seen.moves[key] = move
        seen.shapes.add(shape_of(move))
        if is_compiled(self.game) and isinstance(move, numbers.Integral):
            if limit is not None and not 0 <= int(move) < limit:
                raise Problem(f"the move {move} is out of range for move_count = {limit}")

    def _choose(self, moves: list[Move]) -> tuple[str, Move]:
        game, state, player = self.game, self._state, self._call("player")
        self._seen.players[player.item() if isinstance(player, np.generic) else player] = None
        self._seen.has_met_chance_itself |= isinstance(player, Chance)
        is_chance = player not in self._players
        if is_chance and player != self._chance:
            self.has_unknown_player = True
            raise Problem(f"player() gave {player!r}")
        named = [
            (_text(game, "move_name", state, m) or move_name(game, state, m), m) for m in moves
        ]
        named.sort(key=lambda pair: pair[0])  # so that every process checks the same games
        if len({name for name, _ in named}) < self._distinct:
            raise Problem("two legal moves have the same name; give the game a move_name method")
        self._seen.is_untidy |= not is_chance and self._distinct < len(moves)
        self.has_chance |= is_chance
        for viewer in self._players if self._is_strict and hasattr(game, "heuristic") else ():
            _require_within(
                "heuristic", game.heuristic(state, viewer), reward_range(game) and (0, 1)
            )
        if not (is_chance and hasattr(game, "probability")):
            return self._rng.choice(named)
        chances = [game.probability(state, move) for _, move in named]
        if not (min(chances) >= 0 and abs(sum(chances) - 1) <= 1e-6):
            twice = "; an outcome that is listed twice counts twice" * (self._distinct < len(moves))
            raise Problem(
                f"probabilities must be at least 0 and sum to 1, not {chances!r:.99}{twice}"
            )
        return self._rng.choices(named, chances)[0]

    def _check_end_tests(self, is_over: bool) -> None:
        answers = {
            f"{name}()": _answer(getattr(self.game, name), self._state) for name in self._end_tests
        }
        if not is_over and self._is_strict:  # a game may end sooner than its state's class would
            names = [name for name in dir(type(self._state)) if _SURE_ENDS.fullmatch(_bare(name))]
            answers |= {f"state.{n}()": _answer(getattr(self._state, n)) for n in names}
        for test, answer in answers.items():
            is_sure = not is_over or _SURE_ENDS.fullmatch(_bare(test.removesuffix("()")))
            if answer is not None and answer != is_over and is_sure:
                raise Problem(_GOES_ON.format(test) if is_over else _IS_OVER.format(test))

    def _check_end(self) -> None:
        game, span, ending = self.game, reward_range(self.game), []
        low, high = span or (0, 1)
        for player in self._players:
            reward = self._call("reward", player)
            _require_within("reward", reward, span, _OTHER_RANGE)
            ending.append((float(reward) - low) / (high - low))
            if span and hasattr(game, "score") and len(self._players) == 2:
                score = self._call("score", player)
                if score != int(score) or ending[-1] != 0.5 + 0.5 * np.sign(score):
                    raise Problem(
                        f"score() gave {score!r} with a reward of {ending[-1]:g}; it must be a "
                        "whole margin, positive for a win, 0 for a draw and negative for a loss"
                    )
        is_zero_sum = span and getattr(game, "zero_sum", False)
        if is_zero_sum and len(ending) == 2 and abs(sum(ending) - 1) > 1e-9:
            rewards = " and ".join(f"{low + each * (high - low):g}" for each in ending)
            raise Problem(
                f"zero_sum is set, but the rewards {rewards} do not add up to {low + high:g}; "
                "remove it, or correct reward()"
            )
        self._seen.endings.append(ending)


_OTHER_RANGE = " (set `reward_range` to another range, or to None if it is unknown)"
_ANONYMOUS = "moves must equal their copies: use tuples, or define __eq__ and __hash__"
_IS_OVER = (
    "{} says that the game is over, but legal_moves() gives moves, and only they decide; "
    "make legal_moves() return [] when the game is over"
)
_GOES_ON = (
    "{} says that the game goes on, but legal_moves() gives no move, which ends it; "
    "return a move that passes, or correct or rename that method"
)


def _not_deterministic(method: str) -> Problem:
    return Problem(
        f"the rules are not deterministic: {method}() gave two answers for one state; "
        "make randomness a move of mcts.CHANCE, or draw it from `rng` in play(state, move, rng)"
    )


def _bare(name: str) -> str:
    return name.lower().replace("_", "")


def _end_tests(game: Game) -> Iterator[str]:
    """The methods, such as is_terminal, by which other libraries would end this game."""

    def parameters(name: str) -> list[str]:
        method = getattr(game, name, None)
        return list(inspect.signature(method).parameters) if inspect.isroutine(method) else []

    used = getattr(getattr(game.legal_moves, "__code__", None), "co_names", ())
    for name in dir(type(game)):
        is_sure = _SURE_ENDS.fullmatch(_bare(name))
        if (is_sure or _LIKELY_ENDS.fullmatch(_bare(name))) and not name.startswith("_"):
            # One with another parameter may be a helper that takes only a part of the state.
            takes_state = parameters(name) in (["state"], parameters("legal_moves"))
            if takes_state or (is_sure and len(parameters(name)) == 1 and name not in used):
                yield name


def _answer(test: Any, *arguments: Any) -> bool | None:
    """None if the test turns out to be of another kind."""
    try:
        answer = test(*arguments) if callable(test) else test
    except Exception:
        return None
    return bool(answer) if isinstance(answer, int | str | np.generic) else None


def _text(game: Game, method: str, *arguments: Any) -> str | None:
    """What an optional method that makes text gives."""
    if not hasattr(game, method):
        return None
    if not isinstance(text := getattr(game, method)(*arguments), str):
        raise Problem(f"{method}() must return a string, not {text!r}")
    return text


def _require_within(method: str, value: Any, span: Any, hint: str = "") -> None:
    low, high = span or (-LARGEST_REWARD, LARGEST_REWARD)
    if not isinstance(value, numbers.Real | np.bool_) or not low <= float(value) <= high:
        shown = "NaN" if isinstance(value, float) and value != value else f"{value!r:.60}"
        raise Problem(
            f"{method}() gave {shown}; it must be a number from {low:g} to {high:g}"
            + hint * bool(span)
        )
