"""`check`: a thorough test of a game's rules."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from mcts.checking.inspection import Effort, Inspection
from mcts.checking.laws import Problem
from mcts.display.showing import Shown
from mcts.errors import require_int
from mcts.game import max_plies
from mcts.game.adapter import AS_GIVEN, adapted
from mcts.lab.native_checks import compare_forms, count_lines
from mcts.native.marks import is_compiled
from mcts.specs.loading import load_game, spec_of
from mcts.support.origins import as_written, describe_fault, is_built_in
from mcts.support.seeds import resolve_seed

_FULL_SECONDS = 10.0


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


def check(game: Any, perft: int = 0, *, games: int = 200, seed: int | None = None) -> CheckResult:
    """Check the rules over random games, and count the lines of each length up to `perft`."""
    require_int("perft", perft, 0, 1000)
    require_int("games", games, 1, 10**7)
    game, seed = as_written(load_game(game)), resolve_seed(seed)
    inspection = Inspection(game, seed)
    found = list(inspection.problems(Effort(games, 0, math.inf, _FULL_SECONDS)))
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
