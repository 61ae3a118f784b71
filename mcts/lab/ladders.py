"""`ladder`: strength against budget, for several agents and one fixed reference."""

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from mcts.agents.loading import adjusted, load_agent, takes
from mcts.agents.naming import distinct_names, plain_name
from mcts.agents.tree_search import MCTS
from mcts.arena.grids import expand, within_limit
from mcts.arena.results import MatchResult
from mcts.arena.run import Options
from mcts.checking.ready import ready_game
from mcts.display.progress import progress_bar
from mcts.display.showing import Result, strict
from mcts.errors import InputError, require_int, require_positive
from mcts.game import Game
from mcts.lab.ranges import Space, at_ends, read_space, space_for
from mcts.lab.study import Study, match_plan, studying
from mcts.lab.tuner import MOST_TRIALS, Tuner
from mcts.search.tree import MAX_VISITS
from mcts.specs.loading import as_list, described, spec_of
from mcts.specs.syntax import read_value
from mcts.support.files import write_rows
from mcts.support.interrupts import keeping
from mcts.support.seeds import derive_seed

_FILES = ("ladder.csv", "ladder.png", "ladder.pdf")
_TIME = re.compile(r"(.*\d\.?)\s*(ms|s)", re.IGNORECASE)
_FIGURES = [name + end for name in ("elo", "score", "mean_reward") for end in ("", "_low", "_high")]


@dataclass
class Rung:
    """One agent at one budget, against the reference. Intervals are 95%."""

    agent: str
    budget: float
    elo: float
    elo_low: float
    elo_high: float
    score: float
    score_low: float
    score_high: float
    mean_reward: float
    mean_reward_low: float
    mean_reward_high: float
    games: int
    forfeits: int  # by either side
    seconds_per_move: float
    tuned: dict[str, Any]
    settings: dict[str, Any]  # the agent's kind, and each setting that any agent sets or tunes


@dataclass
class Ladder(Result):
    game: str
    reference: str
    unit: str  # of the budgets: iterations or seconds
    results: list[Rung]
    notes: list[str]
    seed: int
    seconds: float
    interrupted: bool

    def to_json(self) -> dict[str, Any]:
        return strict(asdict(self))

    def rows(self) -> list[dict[str, Any]]:
        keys = list(dict.fromkeys(key for rung in self.results for key in rung.settings))
        rows = []
        for rung in self.results:
            figures = {k: v for k, v in vars(rung).items() if not isinstance(v, dict)}
            settings = {"setting." * (k in figures) + k: rung.settings.get(k) for k in keys}
            rows.append({"agent": rung.agent, "budget": rung.budget} | settings | figures)
        return rows


class _Climber(NamedTuple):
    name: str
    agent: Any  # a spec or an object
    has_budget: bool  # whether it has the setting that the ladder varies
    space: Space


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
            load_agent(_at(climber, unit, each)).check(game)
    shared = Options.of(games=games, progress=False, **options)
    plan = {"reference": spec_of(reference)} | match_plan(game, shared)
    with studying("ladder", out, seed, plan, game, [reference], _FILES) as study:
        climb = _Climb(study, game, reference, unit, shared, trials, trial_games)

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


class _Climb:
    def __init__(
        self,
        study: Study,
        game: Game,
        reference: Any,
        unit: str,
        options: Options,
        trials: int,
        trial_games: int,
    ) -> None:
        self._study, self._game, self._reference, self._unit = study, game, reference, unit
        self._options, self._trials, self._trial_games = options, trials, trial_games
        self._given_keys: set[str] = set()
        self.rungs: list[Rung] = []
        self.notes: dict[str, None] = {}

    def measure(self, climber: _Climber, budget: float, bar: Any) -> None:
        study, agent, options = self._study, _at(climber, self._unit, budget), self._options
        label, tuned = climber.name, dict[str, Any]()
        if climber.has_budget or self._unit == "seconds":
            label += f" at {budget} {self._unit}"
        if not climber.has_budget and self._unit == "seconds":
            options = options._replace(held_to={0: budget})
        if climber.space:
            tuner, trial = (
                Tuner(agent, climber.space, study.seed),
                options._replace(games=self._trial_games),
            )
            tuner.run(study, label, self._game, self._reference, self._trials, trial, bar.update)
            tuned, _ = tuner.recommendation()
            agent, label = adjusted(agent, tuned), f"{label} {tuned}"
        # Every rung has the same openings, and no trial had them.
        fresh = options._replace(seed=derive_seed(study.seed, "ladder"))
        result = study.match(label, self._game, agent, self._reference, fresh)
        self._given_keys.update(described(load_agent(climber.agent)).settings)
        self.rungs.append(_rung(climber.name, budget, load_agent(agent), tuned, result))
        self.notes |= dict.fromkeys(
            f"{climber.name} at {budget:,}: {each}"
            for each in [*_warnings(result), *at_ends(climber.space, tuned)]
        )
        bar.update()

    def results(self, order: list[str]) -> list[Rung]:
        shown = {"kind", *self._given_keys, *(key for rung in self.rungs for key in rung.tuned)}
        return [
            replace(rung, settings={k: v for k, v in rung.settings.items() if k in shown})
            for rung in sorted(self.rungs, key=lambda rung: order.index(rung.agent))
        ]


def _with_its_budget(reference: Any) -> str:
    if isinstance(reference, MCTS) and not reference.seconds:
        reference = replace(reference, iterations=reference.iteration_budget())
    return plain_name(reference)


def _rung(name: str, budget: float, agent: Any, tuned: dict, result: MatchResult) -> Rung:
    kind, texts = described(agent, with_defaults=True)
    settings = {k: None if v == "none" else read_value(k, v, Any) for k, v in texts.items()}
    return Rung(
        name,
        budget,
        **{key: getattr(result, key) for key in _FIGURES},
        games=result.games,
        forfeits=sum(sum(reasons.values()) for reasons in result.forfeits.values()),
        seconds_per_move=result.seconds_per_move[0],
        tuned=tuned,
        settings={"kind": kind} | settings,
    )


def _warnings(result: MatchResult) -> list[str]:
    lost = [f"{agent} forfeited, first in {how}" for agent, how in result.forfeit_details.items()]
    return lost + result.notes


def _at(climber: _Climber, unit: str, budget: float) -> Any:
    return adjusted(climber.agent, {unit: budget}) if climber.has_budget else climber.agent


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


def _climbers(agents: Iterable[Any], unit: str, ranges: dict[str, Any]) -> list[_Climber]:
    entries = within_limit(each for agent in agents for each in expand(agent))
    loaded, climbers = [load_agent(each) for each in entries], []
    if not entries:
        raise InputError("name at least one agent for the ladder")
    for entry, agent, name in zip(entries, loaded, distinct_names(loaded)):
        own = described(agent).settings
        if own.keys() & {"iterations", "seconds"}:
            raise InputError(f"ladder sets the budget, so {name} cannot have its own")
        open_ranges = {k: v for k, v in ranges.items() if k not in own and takes(agent, k)}
        climbers.append(_Climber(name, entry, takes(agent, unit), space_for(entry, open_ranges)))
    if spare := ranges.keys() - {key for climber in climbers for key in climber.space}:
        raise InputError(f"no agent has a setting {min(spare)!r} that is left open to tune")
    return climbers


def _notes(
    climbers: list[_Climber], unit: str, is_tuned: bool, trials: int, games: int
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
