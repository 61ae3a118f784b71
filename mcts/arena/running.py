"""`match` and `tournament`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mcts.arena.grids import entrants
from mcts.arena.results import MatchResult, TournamentResult
from mcts.arena.run import Options, Run
from mcts.arena.tournament_file import read_tournament
from mcts.game.positions import Positions
from mcts.specs.loading import as_list

# An argument also overrides what a file gives in place of it.
_ALTERNATIVES = {
    "move_time": "clock",
    "clock": "move_time",
    "moves": "openings",
    "openings": "moves",
}


def match(
    game: Any,
    a: Any,
    b: Any,
    games: int | None = None,
    *,
    seed: int | None = None,
    workers: int | None = None,
    opening_plies: int | None = None,
    openings: Positions | None = None,
    moves: str | None = None,
    move_time: float | None = None,
    clock: Any = None,
    time_margin: float | None = None,
    out: str | Path | None = None,
    sprt: Any = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    progress: bool | None = None,
) -> MatchResult:
    """Play seat-swapped pairs of games between two agents, from shared openings.

    `sprt=(elo0, elo1)` stops as soon as a sequential test decides; `games` is then the cap.
    `move_time`, or `clock=(base, increment)`, limits both agents, in seconds.
    """
    return Run("match", [game], [a, b], Options.of(**_given(locals()))).play()


def tournament(
    game: Any,
    agents: Iterable[Any] = (),
    *more_agents: Any,
    games: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    opening_plies: int | None = None,
    openings: Positions | None = None,
    moves: str | None = None,
    move_time: float | None = None,
    clock: Any = None,
    time_margin: float | None = None,
    out: str | Path | None = None,
    gauntlet: bool | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    progress: bool | None = None,
) -> TournamentResult:
    """Play a round robin, or with `gauntlet` the first agent against each other one.

    `game` is a game, a list of games, or a TOML file whose settings the arguments override.
    `games` is for each pairing.
    """
    given = _given(locals())
    options: dict[str, Any] = {"game": game, "agents": []}
    if isinstance(game, str | Path) and str(game).lower().endswith(".toml"):
        options |= read_tournament(game)
    for key in given.keys() & _ALTERNATIVES.keys():
        options.pop(_ALTERNATIVES[key], None)
    played = as_list(options.pop("game"))
    everyone = entrants(options.pop("agents") + as_list(agents, *more_agents))
    return Run("tournament", played, everyone, Options.of(**options | given)).play()


def _given(arguments: dict[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in arguments.items() if k in Options._fields and v is not None}
