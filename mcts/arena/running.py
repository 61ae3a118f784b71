"""`match` and `tournament`: set a run up, play what is missing, and sum it up."""

import contextlib
import time
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

from mcts.agents.base import Agent
from mcts.agents.loading import distinct_names, load_agent
from mcts.arena.folder import RunFolder
from mcts.arena.grids import MOST_AGENTS, entrants
from mcts.arena.openings import opening_plies_for
from mcts.arena.playing import GamesJob
from mcts.arena.refereeing import play_batch
from mcts.arena.reporting import save_boards, write_report
from mcts.arena.results import MatchResult, TournamentResult
from mcts.arena.resuming import note_files, open_run
from mcts.arena.scoreboard import Scoreboard
from mcts.arena.tournament_file import read_tournament
from mcts.checking.ready import ready_game
from mcts.display.progress import progress_bar
from mcts.errors import InputError, require_int, require_positive
from mcts.game import Game, player_count, reward_range
from mcts.game.stalls import DEFAULT_TIMEOUT, refusing_stalls
from mcts.specs.loading import as_list, load_game, spec_of
from mcts.stats.sprt import SPRT
from mcts.support.files import locked
from mcts.support.interrupts import keeping, undisturbed
from mcts.support.origins import users_parts
from mcts.support.seeds import resolve_seed
from mcts.workers.pool import Pool

DEFAULT_GAMES, DEFAULT_SPRT_GAMES = 100, 20_000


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
        entrants(options["agents"] + as_list(agents, *more_agents)),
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
        self._asked_plies = opening_plies
        self.settings: dict[str, Any] = {
            "kind": kind,
            "seed": None,
            "gauntlet": gauntlet,
            "sprt": sprt and list(astuple(sprt)),
            "games": [
                {"name": name, "spec": spec_of(game), "players": player_count(game)}
                | {"reward_range": list(map(float, reward_range(game)))}
                for game, name in zip(self.games, self.game_names)
            ],
            "agents": [{"name": n, "spec": spec_of(a)} for a, n in zip(self.agents, self.names)],
        }
        self.board = Scoreboard(self.settings)
        with self._guarded():
            self.games = [ready_game(game) for game in self.games]
            self._check()
            for entry, game in zip(self.settings["games"], self.games):
                entry["opening_plies"] = opening_plies_for(game, opening_plies)

    def _guarded(self) -> contextlib.AbstractContextManager:
        return refusing_stalls(self.games, self.timeout)

    def _check(self) -> None:
        for game, game_name in zip(self.games, self.game_names):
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
        is_timed = any(agent.time_budget() for agent in self.agents)
        pool = Pool(workers, scheduler, max(agent.cores() for agent in self.agents), is_timed)
        started, folder = time.perf_counter(), None if out is None else RunFolder(out)
        self.settings["seed"] = resolve_seed(seed)
        with locked(folder.path) if folder else contextlib.nullcontext():
            if folder:
                self._open(folder, keeps_seed=seed is None)
            with keeping(lambda: self._result(folder, started, is_interrupted=True)):
                self._play_rest(self.board.schedule.total(games), pool, folder, progress)
            return self._result(folder, started, is_interrupted=False)

    def _open(self, folder: RunFolder, keeps_seed: bool) -> None:
        if folder.has_games():  # what was left to a default stays as the run began
            stored = folder.settings()
            if keeps_seed:
                self.settings["seed"] = stored["seed"]
            for old, new in zip(stored["games"], self.settings["games"]):
                if self._asked_plies is None and new["players"] == 1:
                    new["opening_plies"] = old["opening_plies"]
        with self._guarded():
            open_run(folder, self.settings, self.games, self.agents)
        self.board.take_all(folder.records())

    def _result(self, folder: RunFolder | None, started: float, is_interrupted: bool) -> Any:
        if not self.board.has_results:
            return None
        if folder:
            with self._guarded():
                save_boards(folder, dict(zip(self.game_names, self.games)))
            result = write_report(folder, self.board)
        else:
            result = self.board.result()
        result.seconds, result.interrupted = time.perf_counter() - started, is_interrupted
        return result

    def _play_rest(self, total: int, pool: Pool, folder: RunFolder | None, progress: Any) -> None:
        board = self.board
        missing = range(board.tally.seen, total)
        if not missing or board.is_decided:
            return
        job = GamesJob(
            self.games,
            self.game_names,
            self.agents,
            self.names,
            board.schedule,
            [entry["opening_plies"] for entry in self.settings["games"]],
            self.settings["seed"],
            self.timeout,
            reports_files=folder is not None and any(map(users_parts, [*self.games, *self.agents])),
        )
        batches = pool.results(job, missing, play_batch)
        with (
            contextlib.closing(batches),
            progress_bar(total, "game", progress, missing.start) as bar,
        ):
            for records, files in batches:
                with undisturbed():
                    if folder:
                        note_files(folder, self.settings, files)
                    taken = board.take(records)
                    if folder:
                        folder.append(records[:taken])
                bar.update(taken)
                if board.is_decided:
                    break
