"""`tune`: fits a response to trials of an agent's settings, and tests its peak on fresh games."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcts.agents.loading import adjusted, load_agent
from mcts.arena.results import MatchResult
from mcts.arena.run import Options
from mcts.checking.ready import ready_game
from mcts.display.progress import progress_bar
from mcts.display.showing import Result, strict
from mcts.errors import InputError, require_int
from mcts.lab.ranges import MOST_TRIALS, Span, at_ends, read_space, space_for
from mcts.lab.study import match_plan, studying
from mcts.lab.tuner import Tuner
from mcts.specs.loading import spec_of
from mcts.support.files import write_rows
from mcts.support.interrupts import Interrupted, keeping
from mcts.support.seeds import derive_seed

_FILES = ("trials.csv", "response.csv", "response.png")


@dataclass
class Tuning(Result):
    """`best` is at the peak of the fitted response. Only `confirmation` measures it fairly."""

    best: str
    settings: dict[str, Any]
    trial_score: float  # of the trial that is nearest to it
    confirmation: MatchResult | None  # None if it was interrupted before any fresh game
    trials: list[dict[str, Any]]
    response: dict[str, list[dict[str, Any]]]  # along each setting, with the others at their best
    scales: dict[str, str]  # of each setting: linear, log or choice
    measure: str  # the figure that is a trial's `merit`
    notes: list[str]
    seed: int
    interrupted: bool = False

    def to_json(self) -> dict[str, Any]:
        confirmation = self.confirmation and self.confirmation.to_json()
        return strict(vars(self) | {"confirmation": confirmation})

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"trial": number, "agent": trial["agent"], **trial["settings"]}
            | {key: trial[key] for key in ("score", "mean_reward")}
            for number, trial in enumerate(self.trials, 1)
        ]


def tune(
    game: Any,
    agent: Any,
    opponent: Any,
    space: Mapping[str, Any] | Sequence[str],
    *,
    trials: int = 30,
    games: int = 200,
    confirm: int = 1000,
    seed: int | None = None,
    out: str | Path | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Tuning:
    """Find the settings with which `agent` earns most against a fixed opponent.

    `space` gives each setting a range `(low, high)` or `(low, high, "log")`, or a list of choices.
    Each trial is a match of `games`. Other options are those of `match`.
    """
    require_int("trials", trials, 1, MOST_TRIALS)
    require_int("games", games, 1)
    require_int("confirm", confirm, 1)
    if not space:
        raise InputError("name a setting to tune, such as c=0.1..2")
    game, opponent, ranges = (
        ready_game(game),
        load_agent(opponent),
        space_for(agent, read_space(space)),
    )
    shared, agents = Options.of(games=games, **options), [load_agent(agent), opponent]
    plan = {"agent": spec_of(agents[0]), "opponent": spec_of(opponent), "games": games}
    plan |= {"space": repr(ranges)} | match_plan(game, shared)
    with studying("tune", out, seed, plan, game, agents, _FILES) as study:
        tuner = Tuner(agent, ranges, study.seed)

        def so_far(final: MatchResult | None = None) -> Any:
            if not tuner.trials:
                return None
            found = _summary(tuner, final, study.seed)
            if study.folder:
                _save(found, study.folder)
            return found

        with keeping(so_far), progress_bar(trials, "trial", progress) as bar:
            tuner.run(study, "", game, opponent, trials, shared, bar.update)
            best, _ = tuner.recommendation()
        fresh = shared._replace(
            games=confirm, seed=derive_seed(study.seed, "confirm"), progress=progress
        )
        try:
            final = study.match(f"confirm {best}", game, adjusted(agent, best), opponent, fresh)
        except KeyboardInterrupt as stop:
            raise Interrupted(so_far(getattr(stop, "result", None))) from None
        return so_far(final)


def _summary(tuner: Tuner, final: MatchResult | None, seed: int) -> Tuning:
    best, response = tuner.recommendation()
    scales = {
        key: ("log" if each.is_log else "linear") if isinstance(each, Span) else "choice"
        for key, each in tuner.space.items()
    }
    return Tuning(
        tuner.spec(best),
        best,
        tuner.score_near(best),
        final,
        tuner.trials,
        response,
        scales,
        tuner.measure,
        at_ends(tuner.space, best),
        seed,
        interrupted=final is None or final.interrupted,
    )


def _save(found: Tuning, folder: Path) -> None:
    write_rows(folder / "trials.csv", found.rows())
    curves = found.response.items()
    write_rows(
        folder / "response.csv", [{"setting": key} | p for key, curve in curves for p in curve]
    )
    found.plot(folder / "response.png")
