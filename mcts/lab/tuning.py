"""`tune`: Optuna searches an agent's settings, and fresh games confirm the winner."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mcts.agents.loading import adjusted, load_agent
from mcts.arena.results import MatchResult
from mcts.arena.running import match
from mcts.display.progress import progress_bar
from mcts.display.showing import Shown
from mcts.errors import InputError, import_extra, require_int
from mcts.game import player_count
from mcts.specs.loading import load_game, spec_of
from mcts.specs.syntax import with_settings
from mcts.support.interrupts import Interrupted, keeping
from mcts.support.seeds import derive_seed, resolve_seed


@dataclass
class Tuning(Shown):
    """`trial_score` flatters the winner, which was picked for it; `confirmation` does not."""

    best: str
    settings: dict[str, Any]
    trial_score: float
    confirmation: MatchResult | None  # None if it was interrupted before any fresh game
    trials: list[dict[str, Any]]
    seed: int
    interrupted: bool = False

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"confirmation": self.confirmation and self.confirmation.to_json()}


def parse_range(key: str, text: str) -> Any:
    """`0.1..2.0` or `1..8` is a range, with `:log` on a log scale; `a/b/c` is a choice."""
    if ".." not in text:
        return text.split("/")
    span, _, scale = text.partition(":")
    try:
        low, high = (int(e) if e.strip("+-").isdigit() else float(e) for e in span.split(".."))
    except ValueError:
        raise InputError(f"{key}={text} should read like 0.1..2.0, 1..8 or 0.01..1:log") from None
    return (low, high, scale) if scale else (low, high)


def _distribution(optuna: Any, agent: Any, key: str, given: Any) -> Any:
    given = parse_range(key, given) if isinstance(given, str) else given
    if isinstance(given, list):
        for choice in given:
            adjusted(agent, {key: choice})
        return optuna.distributions.CategoricalDistribution(given)
    low, high, *scale = given
    if not low < high or scale not in ([], ["log"]) or (scale and low <= 0):
        raise InputError(f"{key} needs a range from low to high, above 0 if it is `log`: {given}")
    for end in (low, high):
        adjusted(agent, {key: end})
    try:  # the setting decides whether its values are whole, not how the range is written
        adjusted(agent, {key: low + min(0.5, (high - low) / 2)})
    except InputError:
        return optuna.distributions.IntDistribution(int(low), int(high), log=bool(scale))
    return optuna.distributions.FloatDistribution(low, high, log=bool(scale))


def tune(
    game: Any,
    agent: Any,
    opponent: Any,
    space: Mapping[str, Any],
    *,
    trials: int = 30,
    games: int = 200,
    confirm: int = 1000,
    seed: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Tuning:
    """Find the settings with which `agent` earns most against a fixed opponent.

    `space` gives each setting a range `(low, high)` or `(low, high, "log")`, or a list of choices.
    Each trial is a match of `games`. Other options go to `match`.
    """
    optuna = import_extra("optuna", "tune")
    for name, count in (("trials", trials), ("games", games), ("confirm", confirm)):
        require_int(name, count, 1)
    if not space:
        raise InputError("name a setting to tune, such as c=0.1..2")
    game, opponent, seed = load_game(game), load_agent(opponent), resolve_seed(seed)
    space = {key.lower().replace("-", "_"): given for key, given in space.items()}
    distributions = {key: _distribution(optuna, agent, key, given) for key, given in space.items()}
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=seed % 2**32)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    tried: list[dict[str, Any]] = []
    with (
        keeping(lambda: _so_far(tried, None, seed)),
        progress_bar(trials, "trial", progress) as bar,
    ):
        for number in range(trials):
            trial = study.ask(distributions)
            settings = {key: _short(value) for key, value in trial.params.items()}
            candidate, trial_seed = adjusted(agent, settings), derive_seed(seed, "trial", number)
            result = match(
                game, candidate, opponent, games, seed=trial_seed, progress=False, **options
            )
            # Alone, the score cancels the luck that both had. With others it misses shared gains.
            merit = result.score if player_count(game) == 1 else result.mean_reward
            study.tell(trial, merit)
            spec = with_settings(agent, settings) if isinstance(agent, str) else spec_of(candidate)
            figures = {"score": result.score, "mean_reward": result.mean_reward, "merit": merit}
            tried.append({"agent": spec, "settings": settings} | figures)
            bar.update()
    winner, fresh = adjusted(agent, _best(tried)["settings"]), derive_seed(seed, "confirm")
    try:
        final = match(game, winner, opponent, confirm, seed=fresh, progress=progress, **options)
    except KeyboardInterrupt as stop:
        raise Interrupted(_so_far(tried, getattr(stop, "result", None), seed)) from None
    return _so_far(tried, final, seed)


def _best(tried: list[dict[str, Any]]) -> dict[str, Any]:
    return max(tried, key=lambda trial: trial["merit"])


def _so_far(tried: list[dict[str, Any]], final: MatchResult | None, seed: int) -> Any:
    if not tried:
        return None
    best, is_cut = _best(tried), final is None or final.interrupted
    return Tuning(best["agent"], best["settings"], best["score"], final, tried, seed, is_cut)


def _short(value: Any) -> Any:
    return float(f"{value:.4g}") if isinstance(value, float) else value
