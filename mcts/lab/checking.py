"""`check`: a thorough test of a game's rules."""

import math
import types
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from mcts.checking.inspection import Effort, Inspection
from mcts.checking.laws import Problem
from mcts.checking.ready import ready_game
from mcts.compile.explain import CompileError
from mcts.compile.inference import attributes_of
from mcts.display.showing import Result
from mcts.errors import InputError, require_int
from mcts.game import max_plies
from mcts.game.adapter import AS_GIVEN, adapted
from mcts.game.sampling import is_sampled
from mcts.lab.native_checks import compare_forms, count_lines
from mcts.lab.rule_speeds import Speed, compiled_speed, plain_speed
from mcts.native.marks import compiled, is_compiled
from mcts.specs.loading import load_game, spec_of
from mcts.support.origins import as_written, describe_fault, is_built_in
from mcts.support.seeds import resolve_seed

_FULL_SECONDS = 10.0


@dataclass
class CheckResult(Result):
    game: str
    ok: bool
    problems: list[str]
    perft: list[int]
    games: int
    seed: int
    notes: list[str] = field(default_factory=list)
    compiles: bool | None = None  # None if that was not tried
    obstacles: list[str] = field(default_factory=list)  # to compiling a plain game
    speeds: dict[str, Speed] = field(default_factory=dict)  # "plain" and "compiled"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> list[dict[str, Any]]:
        said = {"problem": self.problems, "note": self.notes, "obstacle": self.obstacles}
        rows: list[tuple] = [("verdict", "ok" if self.ok else "not ok", self.games)]
        rows += [(kind, line, None) for kind, lines in said.items() for line in lines]
        rows += [("speed", form, each.moves_per_second) for form, each in self.speeds.items()]
        rows += [("perft", str(depth), lines) for depth, lines in enumerate(self.perft, 1)]
        return [dict(zip(("kind", "about", "figure"), row)) for row in rows]


def check(
    game: Any, perft: int = 0, *, games: int = 200, seed: int | None = None, speed: bool = True
) -> CheckResult:
    """Check the rules over random games, and count the lines of each length up to `perft`.

    With `speed`, also try to compile a plain game, and time the rules in each form.
    """
    require_int("perft", perft, 0, 1000)
    require_int("games", games, 1, 10**7)
    game, seed = as_written(load_game(game)), resolve_seed(seed)
    if perft and is_sampled(game):
        raise InputError("perft cannot count the outcomes of a game that samples them")
    inspection = Inspection(game, seed)
    found = list(inspection.problems(Effort(games, 0, math.inf, _FULL_SECONDS, is_thorough=True)))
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
        habits, sample = inspection.habits(), inspection.sample
        ready = ready_game(game) if is_built_in(game) else adapted(game, habits)
        if habits.order != AS_GIVEN and not is_built_in(game):
            result.notes.append("moves are sorted before use, so that a seed fixes the result")
        if is_compiled(game):
            result.compiles = _attempt(result.problems, lambda: compare_forms(ready, sample))
        elif speed and not is_built_in(game):
            ready_twin = adapted(compiled_twin(game), habits)
            result.compiles = _attempt(result.obstacles, lambda: compare_forms(ready_twin, sample))
        if speed and sample:
            result.speeds["plain"] = plain_speed(ready, sample)
            if result.compiles:
                native = ready if is_compiled(game) else ready_twin
                result.speeds["compiled"] = compiled_speed(native, sample)
        if perft:
            _attempt(result.problems, lambda: result.perft.extend(count_lines(ready, perft)))
    result.ok = not result.problems
    return result


def compiled_twin(game: Any) -> Any:
    """The same game, as it would be with `@mcts.compiled` on its class."""
    own = type(game)
    members = {"__slots__": (), "__module__": own.__module__, "__qualname__": own.__qualname__}
    cls = compiled(types.new_class(own.__name__, (own,), {}, lambda space: space.update(members)))
    twin: Any = tuple.__new__(cls, game) if isinstance(game, tuple) else object.__new__(cls)
    if hasattr(game, "__dict__"):
        vars(twin).update(vars(game))
    for name in attributes_of(game).keys() - attributes_of(twin).keys():  # slots
        object.__setattr__(twin, name, getattr(game, name))
    return twin


def _attempt(failures: list[str], step: Callable[[], None]) -> bool:
    try:
        step()
    except CompileError as error:
        found = error.faults
    except Exception as error:
        found = [str(error) if isinstance(error, Problem) else describe_fault(error)]
    else:
        return True
    failures += [each for each in found if each not in failures]
    return False
