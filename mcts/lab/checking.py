"""`check`: plays random games in the interpreter, and explains what is wrong with the rules."""

import math
import numbers
import random
import time
import weakref
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from mcts.compile.marks import is_compiled
from mcts.display.showing import Shown
from mcts.errors import InputError, require_int
from mcts.game import (
    CHANCE,
    Game,
    Move,
    State,
    max_plies,
    move_name,
    player_count,
    random_move,
    reward_range,
)
from mcts.origins import describe_fault, is_built_in
from mcts.seeds import resolve_seed
from mcts.snapshots import has_changed, snapshot
from mcts.specs.loading import load_game, spec_of
from mcts.stalls import refusing_stalls

_QUICK_GAMES, _QUICK_PLIES, _QUICK_SECONDS = 20, 1500, 0.5
_FULL_SECONDS = 20.0
_SHOWN_MOVES = 12


class Problem(Exception):
    """A broken law of the game protocol."""


@dataclass
class CheckResult(Shown):
    game: str
    ok: bool
    problems: list[str]
    perft: list[int]
    games: int
    seed: int
    notes: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def _differ(first: Any, second: Any) -> bool:
    return has_changed(snapshot(first), snapshot(second))


class RandomGame:
    """One random game, with every law checked at every state."""

    def __init__(self, game: Game, rng: random.Random, known_moves: dict[Move, Move]) -> None:
        self.game, self.rng, self._known_moves = game, rng, known_moves
        self.moves: list[Move] = []
        self.names: list[str] = []
        self.states: list[State] = []
        self.is_finished = self.has_chance = False

    def play(self, most_plies: int, deadline: float = math.inf) -> str | None:
        """Returns the first problem, with the moves that lead to it."""
        try:
            self._play(most_plies, deadline)
        except Problem as problem:
            return f"{problem} ({self._place()})"
        except Exception as error:
            kind = "an index is out of range: " if isinstance(error, IndexError) else ""
            return f"{kind}{describe_fault(error)} ({self._place()})"
        return None

    def _place(self) -> str:
        if not self.names:
            return "at the start"
        shown = ["..."] * (len(self.names) > _SHOWN_MOVES) + self.names[-_SHOWN_MOVES:]
        return f"after {len(self.names)} moves: {' '.join(shown)}"

    def _play(self, most_plies: int, deadline: float) -> None:
        game, state = self.game, self.game.initial_state()
        if _differ(state, game.initial_state()):
            raise Problem("the rules are not deterministic: initial_state() differs between calls")
        _text(game, "render", state)
        while len(self.moves) <= most_plies and time.perf_counter() < deadline:
            self.states.append(state)
            self._state, self._snapshot = state, snapshot(state)
            moves = self._legal_moves()
            if not moves:
                self._check_end()
                self.is_finished = True
                return
            self._check_turn(moves)
            move = random_move(game, state, self.rng)
            name, state = move_name(game, state, move), self._call("play", move)
            if state is None:
                raise Problem("play() returned None; it must return the next state")
            self.moves.append(move)
            self.names.append(name)

    def _call(self, method: str, *arguments: Any) -> Any:
        """Call a method twice: it must answer the same, and leave the state alone."""
        answers = []
        for _ in range(2):
            answers.append(getattr(self.game, method)(self._state, *arguments))
            if has_changed(self._snapshot, snapshot(self._state)):
                raise Problem(f"{method}() mutated the state it was given; it must change a copy")
        if _differ(*answers):
            raise Problem(
                f"the rules are not deterministic: {method}() gave two answers for one state; "
                "make randomness a move of mcts.CHANCE"
            )
        return answers[0]

    def _legal_moves(self) -> list[Move]:
        moves = self._call("legal_moves")
        if isinstance(moves, dict) or not (
            hasattr(moves, "__len__") and hasattr(moves, "__getitem__")
        ):
            raise Problem(f"legal_moves() must return a list or tuple, not {type(moves).__name__}")
        moves = list(moves)
        try:
            if len(set(moves)) < len(moves):
                raise Problem(f"legal_moves() lists a move twice: {moves!r:.100}")
        except TypeError:
            raise Problem(f"moves must be hashable, such as tuples, not {moves[0]!r:.60}") from None
        if moves != list(self.game.legal_moves(self._state)):
            raise Problem(
                "moves must equal their copies: use tuples, or define __eq__ and __hash__"
            )
        for move in moves:
            known = self._known_moves.setdefault(move, move)
            if type(known) is not type(move) and not isinstance(move, numbers.Number):
                raise Problem(
                    f"the moves {known!r} and {move!r} are equal, so they would be confused"
                )
        if is_compiled(self.game):
            limit = getattr(self.game, "move_count", None)
            for move in moves:
                if not isinstance(move, numbers.Integral):
                    raise Problem(f"a compiled game's moves must be integers, not {move!r}")
                if limit is not None and not 0 <= int(move) < limit:
                    raise Problem(f"the move {move} is out of range for move_count = {limit}")
        return moves

    def _check_turn(self, moves: list[Move]) -> None:
        game, players, player = self.game, player_count(self.game), self._call("player")
        if (
            not isinstance(player, numbers.Integral | np.bool_)
            or not CHANCE <= int(player) < players
        ):
            raise Problem(
                f"player() gave {player!r}; players count from 0, and this game has {players} "
                "(set `players` for another number)"
            )
        names = {_text(game, "move_name", self._state, move) or str(move) for move in moves}
        if len(names) < len(moves):
            raise Problem("two legal moves have the same name")
        if player == CHANCE:
            self.has_chance = True
            if len(moves) and hasattr(game, "probability"):
                chances = [game.probability(self._state, move) for move in moves]
                if not (min(chances) >= 0 and abs(sum(chances) - 1) <= 1e-6):
                    raise Problem(
                        f"probabilities must be at least 0 and sum to 1, not {chances!r:.99}"
                    )
        if hasattr(game, "heuristic"):
            for viewer in range(players):
                _require_within("heuristic", game.heuristic(self._state, viewer), 0, 1)

    def _check_end(self) -> None:
        game, (low, high) = self.game, reward_range(self.game)
        for player in range(player_count(game)):
            reward = self._call("reward", player)
            _require_within("reward", reward, low, high, " (set `reward_range` for another range)")
            if hasattr(game, "score") and player_count(game) == 2:
                self._check_score(player, (reward - low) / (high - low))

    def _check_score(self, player: int, reward: float) -> None:
        game: Any = self.game
        score = self._call("score", player)
        if score != int(score) or reward != 0.5 + 0.5 * np.sign(score):
            raise Problem(
                f"score() gave {score!r} with a reward of {reward:g}; it must be a whole margin "
                "that is positive for a win, 0 for a draw and negative for a loss"
            )
        for state in self.states if hasattr(game, "score_bounds") else ():
            least, most = game.score_bounds(state, player)
            if not least <= score <= most:
                raise Problem(
                    f"score_bounds() gave {least} to {most}, but the score became {score}"
                )


def _text(game: Game, method: str, *arguments: Any) -> str | None:
    """What an optional method that makes text gives."""
    if not hasattr(game, method):
        return None
    try:
        text = getattr(game, method)(*arguments)
    except TypeError as error:
        raise Problem(f"{method}() cannot take {len(arguments)} argument(s): {error}") from None
    if not isinstance(text, str):
        raise Problem(f"{method}() must return a string, not {text!r}")
    return text


def _require_within(method: str, value: Any, low: float, high: float, hint: str = "") -> None:
    if not isinstance(value, numbers.Real | np.bool_) or not low <= float(value) <= high:
        shown = "NaN" if value != value else repr(value)
        raise Problem(
            f"{method}() gave {shown}; it must be a number from {low:g} to {high:g}{hint}"
        )


def _random_games(game: Game, seed: int, games: int, plies: float, seconds: float) -> Any:
    """Yield each game, and its problem or None, while games, plies and time last."""
    rng, deadline = random.Random(seed), time.perf_counter() + seconds
    known_moves: dict[Move, Move] = {}
    for _ in range(games):
        played = RandomGame(game, rng, known_moves)
        with refusing_stalls([game]):
            problem = played.play(int(min(plies, max_plies(game))), deadline)
        yield played, problem
        plies -= len(played.moves) + 1
        if plies <= 0 or time.perf_counter() >= deadline:
            return


# For each class: the settings that have passed, with whether chance was seen.
_passed: weakref.WeakKeyDictionary[type, dict[str, bool]] = weakref.WeakKeyDictionary()


def meets_chance(game: Game) -> bool:
    """Whether chance moves in a few random games. They are checked too, once for each game."""
    known, spec = _passed.setdefault(type(game), {}), spec_of(game)
    if spec not in known:
        has_chance = hasattr(game, "probability")
        games = 1 if is_built_in(game) else _QUICK_GAMES
        for played, problem in _random_games(game, 0, games, _QUICK_PLIES, _QUICK_SECONDS):
            if problem:
                raise InputError(f"{type(game).__name__}: {problem}")
            has_chance |= played.has_chance
        known[spec] = has_chance
    return known[spec]


def quick_check(game: Game) -> None:
    """Refuse a user's game whose rules break in a few random games."""
    if not is_built_in(game):
        meets_chance(game)


def check(game: Any, perft: int = 0, *, games: int = 200, seed: int | None = None) -> CheckResult:
    """Check the rules over random games, and count the lines of each length up to `perft`."""
    from mcts.lab.native_checks import compare_forms, count_lines

    require_int("perft", perft, 0, 1000)
    require_int("games", games, 1, 10**7)
    game, seed = load_game(game), resolve_seed(seed)
    result = CheckResult(spec_of(game), True, [], [], 0, seed)
    kinds, unfinished = set(), 0
    sample: list[RandomGame] = []
    for played, problem in _random_games(game, seed, games, math.inf, _FULL_SECONDS):
        result.games += 1
        unfinished += len(played.moves) > max_plies(game)
        if problem is None and len(sample) < 200:
            sample.append(played)
        elif problem and problem[:24] not in kinds:
            kinds.add(problem[:24])
            result.problems.append(problem)
        if unfinished == 3 == result.games:
            break
    if unfinished:
        message = (
            f"{unfinished} of {result.games} random games did not end within {max_plies(game):,}"
        )
        # A game that sets its own cap means to be cut short.
        found = result.notes if hasattr(game, "max_plies") else result.problems
        found.append(f"no end: {message} plies (max_plies), and would be cut off")
    if is_compiled(game) and not kinds:
        _attempt(result, lambda: compare_forms(game, sample))
    if perft and not kinds:
        _attempt(result, lambda: result.perft.extend(count_lines(game, perft)))
    result.ok = not result.problems
    return result


def _attempt(result: CheckResult, step: Callable[[], None]) -> None:
    try:
        step()
    except (Problem, InputError) as problem:
        if str(problem) not in result.problems:
            result.problems.append(str(problem))
    except Exception as error:
        result.problems.append(describe_fault(error))
