"""The rungs of a ladder: each agent at each budget, tuned if need be, and then measured."""

from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from mcts.agents.loading import adjusted, load_agent
from mcts.arena.results import MatchResult
from mcts.arena.run import Options
from mcts.display.showing import Result, strict
from mcts.game import Game
from mcts.lab.ranges import Space, at_ends
from mcts.lab.study import Study
from mcts.specs.loading import described
from mcts.specs.syntax import read_value
from mcts.support.seeds import derive_seed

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


class Climber(NamedTuple):
    name: str
    agent: Any  # a spec or an object
    has_budget: bool  # whether it has the setting that the ladder varies
    space: Space

    def at(self, unit: str, budget: float) -> Any:
        return adjusted(self.agent, {unit: budget}) if self.has_budget else self.agent


class Climb:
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

    def measure(self, climber: Climber, budget: float, bar: Any) -> None:
        study, agent, options = self._study, climber.at(self._unit, budget), self._options
        label, tuned = climber.name, dict[str, Any]()
        if climber.has_budget or self._unit == "seconds":
            label += f" at {budget} {self._unit}"
        if not climber.has_budget and self._unit == "seconds":
            options = options._replace(held_to={0: budget})
        if climber.space:
            from mcts.lab.tuner import Tuner  # whose SciPy takes most of a second to import

            tuner = Tuner(agent, climber.space, study.seed)
            trial = options._replace(games=self._trial_games)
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
