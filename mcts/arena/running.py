"""`match` and `tournament`: set a run up, play what is missing, and sum it up."""

import contextlib
import importlib.metadata
import platform
import time
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

from mcts.agents.base import Agent
from mcts.arena import identity
from mcts.arena.elo import SPRT
from mcts.arena.folder import RunFolder, require_same
from mcts.arena.grids import expand
from mcts.arena.openings import opening_plies_for
from mcts.arena.playing import GamesJob
from mcts.arena.refereeing import play_batch
from mcts.arena.reporting import Scoreboard, save_boards, write_report
from mcts.arena.results import MatchResult, TournamentResult
from mcts.arena.tournament_file import read_tournament
from mcts.display.progress import progress_bar
from mcts.errors import InputError, require_int, require_positive
from mcts.game import Game, player_count
from mcts.lab.checking import quick_check
from mcts.seeds import resolve_seed
from mcts.specs.loading import as_list, distinct_names, load_agent, load_game, spec_of
from mcts.workers.pool import Pool

DEFAULT_GAMES, DEFAULT_SPRT_GAMES = 100, 20_000
DEFAULT_TIMEOUT = 30.0
MOST_AGENTS = 1000


def match(
    game: Any,
    a: Any,
    b: Any,
    games: int | None = None,
    *,
    seed: int | None = None,
    workers: int | None = None,
    opening_plies: int | None = None,
    out: str | Path | None = None,
    sprt: Any = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    progress: bool | None = None,
) -> MatchResult:
    """Play seat-swapped pairs of games between two agents, from shared random openings.

    `sprt=(elo0, elo1)` stops as soon as a sequential test decides; `games` is then the cap.
    """
    test = None if sprt is None else SPRT.of(sprt)
    games = (DEFAULT_SPRT_GAMES if test else DEFAULT_GAMES) if games is None else games
    run = _Run("match", [game], [a, b], opening_plies, timeout, gauntlet=False, sprt=test)
    return run.play(games, seed, workers, scheduler, out, progress)


def tournament(
    game: Any,
    agents: Iterable[Any] = (),
    *more_agents: Any,
    games: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    opening_plies: int | None = None,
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
    entrants = as_list(agents, *more_agents)
    given = {
        "games": games,
        "seed": seed,
        "workers": workers,
        "opening_plies": opening_plies,
        "out": out,
        "gauntlet": gauntlet,
        "scheduler": scheduler,
        "timeout": timeout,
    }
    options: dict[str, Any] = {"game": game, "agents": [], "games": DEFAULT_GAMES}
    if isinstance(game, str | Path) and str(game).lower().endswith(".toml"):
        options |= read_tournament(game)
    options |= {key: value for key, value in given.items() if value is not None}
    run = _Run(
        "tournament",
        as_list(options["game"]),
        [each for agent in options["agents"] + entrants for each in expand(agent)],
        options.get("opening_plies"),
        options.get("timeout"),
        bool(options.get("gauntlet")),
        sprt=None,
    )
    places = [options.get(key) for key in ("games", "seed", "workers", "scheduler", "out")]
    return run.play(*places, progress)  # type: ignore[call-arg]


class _Run:
    def __init__(
        self,
        kind: str,
        games: Sequence[Any],
        agents: Sequence[Any],
        opening_plies: int | None,
        timeout: float | None,
        gauntlet: bool,
        sprt: SPRT | None,
    ) -> None:
        self.games: list[Game] = [load_game(game) for game in games]
        if not games or not 2 <= len(agents) <= MOST_AGENTS:
            raise InputError(f"a tournament needs a game and 2 to {MOST_AGENTS:,} agents")
        self.agents: list[Agent] = [load_agent(agent) for agent in agents]
        self.timeout = DEFAULT_TIMEOUT if timeout is None else timeout
        require_positive("timeout", self.timeout)
        self.names, self.game_names = distinct_names(self.agents), distinct_names(self.games)
        self._check()
        self.plies = [opening_plies_for(game, opening_plies) for game in self.games]
        self.settings: dict[str, Any] = {
            "kind": kind,
            "seed": None,
            "gauntlet": gauntlet,
            "sprt": sprt and list(astuple(sprt)),
            "games": [
                {"name": name, "spec": spec_of(game), "players": player_count(game)}
                | {"opening_plies": plies}
                for game, name, plies in zip(self.games, self.game_names, self.plies)
            ],
            "agents": [{"name": n, "spec": spec_of(a)} for a, n in zip(self.agents, self.names)],
        }

    def _check(self) -> None:
        for game, game_name in zip(self.games, self.game_names):
            quick_check(game)
            for agent, name in zip(self.agents, self.names):
                if agent.is_interactive:
                    raise InputError(f"{name} needs a terminal; use `mcts play`")
                try:
                    agent.check(game)
                except InputError as error:
                    raise InputError(f"{name} cannot play {game_name}: {error}") from None

    def play(
        self, games: Any, seed: Any, workers: Any, scheduler: Any, out: Any, progress: bool | None
    ) -> Any:
        require_int("games", games, 1, 10**9)
        pool = Pool(workers, scheduler, max(agent.cores() for agent in self.agents))
        started, folder = time.perf_counter(), None if out is None else RunFolder(out)
        self.settings["seed"] = resolve_seed(seed)
        board = Scoreboard(self.settings)
        with folder.locked() if folder else contextlib.nullcontext():
            if folder:
                self._open(folder, keeps_seed=seed is None)
                board.take(folder.records())
            self._play_rest(board, board.schedule.total(games), pool, folder, progress)
            if folder:
                save_boards(folder, dict(zip(self.game_names, self.games)))
                write_report(folder, board)
        result = board.result()
        result.seconds = time.perf_counter() - started
        return result

    def _open(self, folder: RunFolder, keeps_seed: bool) -> None:
        settings = self.settings
        for entry, thing in zip(
            settings["games"] + settings["agents"], [*self.games, *self.agents]
        ):
            entry["code"] = identity.code_digest(thing)
        for entry, game in zip(settings["games"], self.games):
            entry["behaviour"] = identity.behaviour_digest(game)
        versions = {
            name: importlib.metadata.version(name) for name in ("mcts-arena", "numba", "numpy")
        }
        settings["versions"] = [versions | {"python": platform.python_version()}]
        if folder.has_run():
            stored = folder.settings()
            if keeps_seed:
                settings["seed"] = stored["seed"]
            require_same(folder.path, stored, settings)
            if settings["versions"][0] in stored["versions"]:
                settings.update(stored)
                return
            settings.update(stored, versions=stored["versions"] + settings["versions"])
        folder.save_settings(settings)

    def _play_rest(
        self, board: Scoreboard, total: int, pool: Pool, folder: RunFolder | None, progress: Any
    ) -> None:
        missing = range(board.tally.seen, total)
        if not missing or board.is_decided:
            return
        job = GamesJob(
            self.games,
            self.game_names,
            self.agents,
            self.names,
            board.schedule,
            self.plies,
            self.settings["seed"],
            self.timeout,
        )
        batches = pool.results(job, missing, play_batch)
        with (
            contextlib.closing(batches),
            progress_bar(total, "game", progress, missing.start) as bar,
        ):
            for records in batches:
                taken = board.take(records)
                if folder:
                    folder.append(records[:taken])
                bar.update(taken)
                if board.is_decided:
                    break
