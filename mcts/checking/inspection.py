"""Plays random games, to find a game's faults and its author's habits."""

import functools
import random
import time
from collections.abc import Generator, Iterator
from typing import NamedTuple

from mcts.checking.contents import Contents
from mcts.checking.conventions import misread_players, misread_rewards, unknown_player
from mcts.checking.laws import Problem, RandomGame, Seen
from mcts.checking.promises import Promises
from mcts.checking.secrets import Secrets
from mcts.compile.bytecode import file_uses_sets, names_in, uses_sets
from mcts.game import Game, max_plies
from mcts.game.adapter import AS_GIVEN, BY_NAME, BY_PARTS, BY_VALUE, Habits, adapted
from mcts.game.hiding import is_hidden
from mcts.game.moves import has_parts_in_order
from mcts.game.stalls import refusing_stalls
from mcts.support.origins import describe_fault, is_built_in

_KEPT_GAMES = 200
_SECRETS_SECONDS = 3.0


class Effort(NamedTuple):
    strict_games: int
    light_games: int  # which skip the costly search for side effects
    plies: float  # for each of those two kinds
    seconds: float  # for each, and for the promises
    is_thorough: bool = False  # also with tests that might blame sound rules


class Inspection:
    def __init__(self, game: Game, seed: int) -> None:
        self.game, self._rng, self._seen = game, random.Random(seed), Seen()
        self.sample: list[RandomGame] = []
        self.games = self.unfinished = 0
        self._has_chance, self._has_loose_key = hasattr(game, "probability"), False

    def problems(self, effort: Effort) -> Generator[str]:
        is_sound = True
        with refusing_stalls([self.game]):
            for is_strict, games in ((True, effort.strict_games), (False, effort.light_games)):
                for problem in self._play(games, is_strict, effort):
                    is_sound = False
                    yield problem
            if is_sound and (overall := self._overall_problem(effort)):
                yield overall

    def _play(self, games: int, is_strict: bool, effort: Effort) -> Iterator[str]:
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

    def _overall_problem(self, effort: Effort) -> str | None:
        def mentions(name: str) -> bool:
            return any(name in names_in(code) for code in self._contents.functions)

        game, seen, seconds = self.game, self._seen, effort.seconds
        if not is_built_in(game):
            if problem := misread_players(game, seen, mentions) or misread_rewards(game, seen):
                return problem
        try:
            promises = Promises(ready := adapted(game, self.habits()))
            if is_hidden(game):
                secrets = Secrets(ready, self._rng, effort.is_thorough)
                secrets.test(self.sample, time.perf_counter() + min(seconds, _SECRETS_SECONDS))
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
            if None not in seen.shapes and len(seen.shapes) < 2:
                order = BY_VALUE
            elif not seen.needs_contents and all(map(has_parts_in_order, seen.moves.values())):
                order = BY_PARTS
            else:
                order = BY_NAME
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
