"""`ladder`: strength against budget, for several agents and one fixed reference."""

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mcts.agents.loading import load_agent, takes
from mcts.agents.naming import distinct_names, plain_name
from mcts.agents.tree_search import MCTS
from mcts.arena.grids import expand, within_limit
from mcts.arena.run import Options
from mcts.checking.ready import ready_game
from mcts.display.progress import progress_bar
from mcts.errors import InputError, require_int, require_positive
from mcts.lab.ranges import MOST_TRIALS, read_space, space_for
from mcts.lab.rungs import Climb, Climber, Ladder
from mcts.lab.study import match_plan, studying
from mcts.search.tree import MAX_VISITS
from mcts.specs.loading import as_list, described, spec_of
from mcts.specs.syntax import read_value
from mcts.support.files import write_rows
from mcts.support.interrupts import keeping

_FILES = ("ladder.csv", "ladder.png", "ladder.pdf")
_TIME = re.compile(r"(.*\d\.?)\s*(ms|s)", re.IGNORECASE)


def ladder(
    game: Any,
    agents: Any,
    *more_agents: Any,
    budget: Any = (100, 300, 1000, 3000, 10_000),
    reference: Any = "uct",
    games: int = 200,
    tune: Mapping[str, Any] | Sequence[str] | None = None,
    trials: int = 12,
    trial_games: int = 100,
    seed: int | None = None,
    out: str | Path | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Ladder:
    """Play each agent at each budget against one reference, whose own budget stays as it is.

    Budgets are iterations, or times such as "10ms". With `tune`, as in {"c": (0.1, 2, "log")}, each
    agent that has such a setting first gets `trials` matches at each budget to choose it.
    Other options are those of `match`.
    """
    started, game, reference = time.perf_counter(), ready_game(game), load_agent(reference)
    require_int("games", games, 1, 10**9)
    require_int("trials", trials, 1, MOST_TRIALS)
    require_int("trial_games", trial_games, 1, 10**9)
    unit, budgets = _budgets(budget)
    climbers = _climbers(as_list(agents, *more_agents), unit, read_space(tune or {}))
    for climber in climbers:  # so that a mistake shows before any game
        for each in (budgets[0], budgets[-1]):
            load_agent(climber.at(unit, each)).check(game)
    shared = Options.of(games=games, progress=False, **options)
    plan = {"reference": spec_of(reference)} | match_plan(game, shared)
    with studying("ladder", out, seed, plan, game, [reference], _FILES) as study:
        climb = Climb(study, game, reference, unit, shared, trials, trial_games)

        def so_far() -> Any:
            if not climb.rungs:
                return None
            results = climb.results([climber.name for climber in climbers])
            is_cut = len(results) < len(climbers) * len(budgets)
            notes = _notes(climbers, unit, bool(tune), trials, trial_games) + list(climb.notes)
            name, seconds = _with_its_budget(reference), time.perf_counter() - started
            found = Ladder(spec_of(game), name, unit, results, notes, study.seed, seconds, is_cut)
            if study.folder:
                write_rows(study.folder / _FILES[0], found.rows())
                for file in _FILES[1:]:
                    found.plot(study.folder / file)
            return found

        matches = len(budgets) * sum(1 + trials * bool(climber.space) for climber in climbers)
        with keeping(so_far), progress_bar(matches, "match", progress) as bar:
            for each in budgets:
                for climber in climbers:
                    climb.measure(climber, each, bar)
        return so_far()


def _with_its_budget(reference: Any) -> str:
    if isinstance(reference, MCTS) and not reference.seconds:
        reference = replace(reference, iterations=reference.iteration_budget())
    return plain_name(reference)


def _budgets(given: Any) -> tuple[str, list[Any]]:
    items = given.split(",") if isinstance(given, str) else as_list(given)
    times = [_TIME.fullmatch(item.strip()) for item in items if isinstance(item, str)]
    if len(times) == len(items) > 0 and all(times):
        seconds = [
            read_value("budget", each[1], float) / (1000 if len(each[2]) == 2 else 1)
            for each in filter(None, times)
        ]
        for each in seconds:
            require_positive("budget", each)
        return "seconds", sorted(set(seconds))
    try:
        counts = [read_value("", x.strip(), int) if isinstance(x, str) else x for x in items]
        for count in counts or [None]:
            require_int("", count, 1, MAX_VISITS)
    except InputError:
        raise InputError(
            f"budget must be iterations, as in 100,1000, or times, as in 10ms,0.1s; not {given!r}"
        ) from None
    return "iterations", sorted(set(map(int, counts)))


def _climbers(agents: Iterable[Any], unit: str, ranges: dict[str, Any]) -> list[Climber]:
    entries = within_limit(each for agent in agents for each in expand(agent))
    loaded, climbers = [load_agent(each) for each in entries], []
    if not entries:
        raise InputError("name at least one agent for the ladder")
    for entry, agent, name in zip(entries, loaded, distinct_names(loaded)):
        own = described(agent).settings
        if own.keys() & {"iterations", "seconds"}:
            raise InputError(f"ladder sets the budget, so {name} cannot have its own")
        open_ranges = {k: v for k, v in ranges.items() if k not in own and takes(agent, k)}
        climbers.append(Climber(name, entry, takes(agent, unit), space_for(entry, open_ranges)))
    if spare := ranges.keys() - {key for climber in climbers for key in climber.space}:
        raise InputError(f"no agent has a setting {min(spare)!r} that is left open to tune")
    return climbers


def _notes(
    climbers: list[Climber], unit: str, is_tuned: bool, trials: int, games: int
) -> list[str]:
    notes = []
    if unit == "iterations" and (fixed := [c.name for c in climbers if not c.has_budget]):
        notes.append(
            f"Without a setting `iterations`, and so the same at every budget: {'; '.join(fixed)}."
        )
    if is_tuned:
        notes.append(
            f"Each tuning took {trials:,} trials of {games:,} games, none of them counted here."
        )
        if untuned := [climber.name for climber in climbers if not climber.space]:
            notes.append(f"Not tuned, having none of those settings open: {'; '.join(untuned)}.")
    return notes
