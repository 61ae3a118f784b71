"""`check`, and the short form of it that runs before a user's rules are first used."""

import collections
import contextlib
import functools
import math
import random
import time
import weakref
from collections.abc import Callable, Generator, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from mcts.arena.contents import Contents
from mcts.compile.bytecode import file_uses_sets, names_in, uses_sets
from mcts.compile.marks import is_compiled
from mcts.display.showing import Shown
from mcts.errors import InputError, require_int
from mcts.game import Game, max_plies
from mcts.game.adapter import AS_GIVEN, BY_NAME, BY_VALUE, Adapted, Habits, adapted
from mcts.game.conventions import misread_players, misread_rewards, unknown_player
from mcts.game.laws import Problem, RandomGame, Seen
from mcts.game.promises import Promises
from mcts.origins import as_written, describe_fault, is_built_in
from mcts.seeds import resolve_seed
from mcts.specs.loading import load_game, spec_of
from mcts.stalls import refusing_stalls


class _Effort(NamedTuple):
    strict_games: int
    light_games: int  # which skip the costly search for side effects
    plies: float  # for each of those two kinds
    seconds: float  # for each, and for the promises


_QUICK = _Effort(20, 40, 1500, 0.08)
_FULL_SECONDS = 10.0
_KEPT_GAMES, _REMEMBERED_GAMES = 200, 16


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


class _Inspection:
    def __init__(self, game: Game, seed: int) -> None:
        self.game, self._rng, self._seen = game, random.Random(seed), Seen()
        self.sample: list[RandomGame] = []
        self.games = self.unfinished = 0
        self._has_chance, self._has_loose_key = hasattr(game, "probability"), False

    def problems(self, effort: _Effort) -> Generator[str]:
        is_sound = True
        with refusing_stalls([self.game]):
            for is_strict, games in ((True, effort.strict_games), (False, effort.light_games)):
                for problem in self._play(games, is_strict, effort):
                    is_sound = False
                    yield problem
            if is_sound and (overall := self._overall_problem(effort.seconds)):
                yield overall

    def _play(self, games: int, is_strict: bool, effort: _Effort) -> Iterator[str]:
        plies, deadline = effort.plies, time.perf_counter() + effort.seconds
        for _ in range(games):
            played = RandomGame(self.game, self._rng, self._seen, is_strict)
            problem = played.play(int(min(plies, max_plies(self.game))), deadline)
            self.games += 1
            self.unfinished += len(played.moves) > max_plies(self.game)
            self._has_chance |= played.has_chance
            if played.has_unknown_player:
                yield f"{problem}; {unknown_player(self.game, self._seen)}"
                return
            if problem:
                yield problem
            elif len(self.sample) < _KEPT_GAMES:
                self.sample.append(played)
            plies -= len(played.moves) + 1
            if plies <= 0 or time.perf_counter() >= deadline or self.unfinished == 3 == self.games:
                return

    def _overall_problem(self, seconds: float) -> str | None:
        def mentions(name: str) -> bool:
            return any(name in names_in(code) for code in self._contents.functions)

        game, seen = self.game, self._seen
        if not is_built_in(game):
            if problem := misread_players(game, seen, mentions) or misread_rewards(game, seen):
                return problem
        try:
            promises = Promises(adapted(game, self.habits()))
            promises.test(self.sample, time.perf_counter() + seconds)
        except Problem as problem:
            return str(problem)
        except Exception as error:
            return describe_fault(error)
        self._has_loose_key = promises.has_loose_key
        return None

    @functools.cached_property
    def _contents(self) -> Contents:
        return Contents(self.game)

    def habits(self) -> Habits:
        seen, order = self._seen, AS_GIVEN
        if seen.needs_contents or seen.is_untidy or self._may_follow_a_set():
            order = BY_NAME if None in seen.shapes or len(seen.shapes) > 1 else BY_VALUE
        return Habits(order, self._has_chance, self._has_loose_key)

    def _may_follow_a_set(self) -> bool:
        """A set's order differs between processes and when compiled, which no game here shows."""
        if is_built_in(self.game):
            return False
        states = [state for played in self.sample[:1] for state in played.states[:2]]
        code = self._contents
        if code.holds_a_set or any(map(uses_sets, code.functions)) or Contents(states).holds_a_set:
            return True
        # As in `MOVES = list({...})`. Only numbers have the same hashes in every process.
        is_numeric = all(shape and "str" not in repr(shape) for shape in self._seen.shapes)
        return not is_numeric and any(map(file_uses_sets, {f.co_filename for f in code.functions}))


# For each class: what was seen with each of the settings that have passed.
_passed: weakref.WeakKeyDictionary[type, dict[str, Habits]] = weakref.WeakKeyDictionary()
# The latest games, by id, as they were given and as they are played.
_ready: collections.OrderedDict[int, tuple[Game, Game]] = collections.OrderedDict()


def habits_of(game: Game) -> Habits:
    """What a few random games show. Rules that break in them are refused."""
    if isinstance(game, Adapted):
        return game.habits
    known, spec = _passed.setdefault(type(game), {}), spec_of(game)
    if spec not in known:
        inspection = _Inspection(game, 0)
        effort = _Effort(0, 1, _QUICK.plies, _QUICK.seconds) if is_built_in(game) else _QUICK
        with contextlib.closing(inspection.problems(effort)) as problems:
            if problem := next(problems, None):
                raise InputError(f"{type(game).__name__}: {problem}")
        known[spec] = inspection.habits()
    return known[spec]


def ready_game(game: Any) -> Game:
    """A game or its spec, loaded, checked, and adapted if need be."""
    if isinstance(game, Adapted) or (is_built_in(game) and hasattr(game, "legal_moves")):
        return game
    if entry := _ready.get(id(game)):
        return entry[1]
    game = load_game(game)
    if is_built_in(game):
        return game
    _ready[id(game)] = _, ready = game, adapted(game, habits_of(game))
    if len(_ready) > _REMEMBERED_GAMES:
        _ready.popitem(last=False)
    return ready


def check(game: Any, perft: int = 0, *, games: int = 200, seed: int | None = None) -> CheckResult:
    """Check the rules over random games, and count the lines of each length up to `perft`."""
    from mcts.lab.native_checks import compare_forms, count_lines

    require_int("perft", perft, 0, 1000)
    require_int("games", games, 1, 10**7)
    game, seed = as_written(load_game(game)), resolve_seed(seed)
    inspection = _Inspection(game, seed)
    found = list(inspection.problems(_Effort(games, 0, math.inf, _FULL_SECONDS)))
    one_of_each_kind = list({problem[:24]: problem for problem in reversed(found)}.values())[::-1]
    result = CheckResult(spec_of(game), True, one_of_each_kind, [], inspection.games, seed)
    if inspection.unfinished:
        count = f"{inspection.unfinished} of {result.games} random games"
        # A game that sets its own cap means to be cut short.
        (result.notes if hasattr(game, "max_plies") else result.problems).append(
            f"no end: {count} did not end within {max_plies(game):,} plies (max_plies), "
            "and would be cut off"
        )
    if not found:
        habits = inspection.habits()
        ready = game if is_built_in(game) else adapted(game, habits)
        if habits.order != AS_GIVEN and ready is not game:
            result.notes.append("moves are sorted before use, so that a seed fixes the result")
        if is_compiled(game):
            _attempt(result, lambda: compare_forms(ready, inspection.sample))
        if perft:
            _attempt(result, lambda: result.perft.extend(count_lines(ready, perft)))
    result.ok = not result.problems
    return result


def _attempt(result: CheckResult, step: Callable[[], None]) -> None:
    try:
        step()
    except Exception as error:
        problem = str(error) if isinstance(error, Problem) else describe_fault(error)
        if problem not in result.problems:
            result.problems.append(problem)
