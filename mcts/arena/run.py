"""A run: sets it up, plays the games that are missing, and sums them up."""

import contextlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any, NamedTuple

from mcts.agents.base import Agent
from mcts.agents.loading import load_agent
from mcts.agents.naming import distinct_names, numbered, plain_name, unnamed_source
from mcts.agents.time_control import TimeControl
from mcts.arena.entering import keep_names, stored_order
from mcts.arena.folder import RunFolder
from mcts.arena.game_lists import KeptGames, StoredGames
from mcts.arena.grids import MOST_AGENTS
from mcts.arena.openings import Openings
from mcts.arena.playing import GamesJob
from mcts.arena.refereeing import play_batch
from mcts.arena.reporting import write_report
from mcts.arena.resuming import note_files, open_run
from mcts.arena.scoreboard import Scoreboard
from mcts.checking.ready import ready_game
from mcts.display.progress import progress_bar
from mcts.errors import InputError, require_int, require_positive, unknown
from mcts.game import Game, player_count, reward_range
from mcts.game.positions import Positions
from mcts.game.stalls import DEFAULT_TIMEOUT, refusing_stalls
from mcts.specs.loading import load_game, spec_of
from mcts.stats.sprt import SPRT
from mcts.support.files import locked
from mcts.support.interrupts import keeping, undisturbed
from mcts.support.origins import users_parts
from mcts.support.seeds import resolve_seed
from mcts.workers.pool import Pool

DEFAULT_GAMES, DEFAULT_SPRT_GAMES = 100, 20_000


class Options(NamedTuple):
    """Most are the arguments of `match` and `tournament`."""

    games: int | None = None
    seed: int | None = None
    workers: int | None = None
    opening_plies: int | None = None
    openings: Positions | None = None
    moves: str | None = None
    move_time: float | None = None
    clock: Any = None
    time_margin: float | None = None
    out: str | Path | None = None
    gauntlet: bool = False
    sprt: Any = None
    scheduler: str | None = None
    timeout: float = DEFAULT_TIMEOUT
    progress: bool | None = None
    held_to: Mapping[int, float] = {}  # a move time for some agents, by their place in the list
    writes_reports: bool = True

    @staticmethod
    def of(**given: Any) -> "Options":
        """None stands for the default."""
        for key in given.keys() - Options._fields:
            raise unknown("option", key, Options._fields)
        options = Options(**{key: value for key, value in given.items() if value is not None})
        lines = options.openings
        is_iterable = not (lines is None or isinstance(lines, str | Path))
        return options._replace(openings=list(lines)) if is_iterable else options  # type: ignore[arg-type]


class Run:
    def __init__(
        self, kind: str, games: Sequence[Any], agents: Sequence[Any], options: Options
    ) -> None:
        self.options = options
        test = None if options.sprt is None else SPRT.of(options.sprt)
        usual = DEFAULT_SPRT_GAMES if test else DEFAULT_GAMES
        self._games_each = usual if options.games is None else options.games
        require_int("games", self._games_each, 1, 10**9)
        require_positive("timeout", options.timeout)
        self._control = TimeControl.of(options.move_time, options.clock, options.time_margin)
        self.games: list[Game] = [load_game(game) for game in games]
        if not games or not 2 <= len(agents) <= MOST_AGENTS:
            raise InputError(f"a tournament needs a game and 2 to {MOST_AGENTS:,} agents")
        self.agents: list[Agent] = [load_agent(agent) for agent in agents]
        if test and not all(map(reward_range, self.games)):
            raise InputError("sprt needs the game's reward_range, or one game could outweigh all")
        self.settings = self._settings(kind, test)
        self.board = Scoreboard(self.settings)
        with self._guarded():
            self.games = [ready_game(game) for game in self.games]
            self._check()
            self._openings = self._read_openings()

    def _settings(self, kind: str, test: SPRT | None) -> dict[str, Any]:
        held_to = {} if self._control else self.options.held_to
        return {
            "kind": kind,
            "seed": None,
            "gauntlet": bool(self.options.gauntlet),
            "sprt": test and list(astuple(test)),
            "time_control": self._control and self._control._asdict(),
            "games": [
                {"name": name, "spec": spec_of(game), "players": player_count(game)}
                | {"reward_range": (span := reward_range(game)) and list(map(float, span))}
                for game, name in zip(self.games, distinct_names(self.games))
            ],
            "agents": [
                {"name": name, "spec": spec_of(agent), "joined": 0, "move_time": held_to.get(place)}
                | {"source": unnamed_source(agent)}
                for place, (agent, name) in enumerate(zip(self.agents, distinct_names(self.agents)))
            ],
        }

    def _names(self, group: str) -> list[str]:
        return [entry["name"] for entry in self.settings[group]]

    def _seed_names(self) -> list[str]:
        """Names that depend neither on where a file lies nor on who else has entered."""
        pairs = [(plain_name(agent), unnamed_source(agent)) for agent in self.agents]
        copies = numbered(f"{source}\n{name}" for name, source in pairs)
        return [each.rpartition("\n")[2] for each in copies]

    def _controls(self) -> list[TimeControl | None]:
        entries = self.settings["agents"]
        return [self._control or TimeControl.of(each["move_time"], None) for each in entries]

    def _guarded(self) -> contextlib.AbstractContextManager:
        return refusing_stalls(self.games, self.options.timeout)

    def _check(self) -> None:
        for game, game_name in zip(self.games, self._names("games")):
            for agent, name, control in zip(self.agents, self._names("agents"), self._controls()):
                if agent.is_interactive:
                    raise InputError(f"{name} needs a terminal; use `mcts play`")
                try:
                    (agent.on_clock() if control else agent).check(game)
                except InputError as error:
                    raise InputError(f"{name} cannot play {game_name}: {error}") from None

    def _read_openings(self) -> list[Openings]:
        options, found = self.options, []
        for game, entry in zip(self.games, self.settings["games"]):
            try:
                found.append(
                    Openings.of(game, options.opening_plies, options.moves, options.openings)
                )
            except InputError as error:
                raise InputError(
                    f"{entry['name']}: " * (len(self.games) > 1) + str(error)
                ) from None
            entry.update(found[-1].entry(game))
        return found

    def play(self) -> Any:
        options = self.options
        is_timed = any(self._controls()) or any(agent.time_budget() for agent in self.agents)
        cores = max(agent.cores() for agent in self.agents)
        self._pool = Pool(options.workers, options.scheduler, cores, is_timed)
        self._started, self._kept = time.perf_counter(), KeptGames(self.settings)
        self._folder = folder = None if options.out is None else RunFolder(options.out)
        self.settings["seed"] = resolve_seed(options.seed)
        with locked(folder.path) if folder else contextlib.nullcontext():
            if folder:
                self._open(folder)
            with keeping(lambda: self._result(is_interrupted=True)):
                self._play_rest()
            return self._result(is_interrupted=False)

    def _open(self, folder: RunFolder) -> None:
        if folder.has_games():
            self._keep_as_begun(folder.settings())
        with self._guarded():
            open_run(folder, self.settings, self.games, self.agents)
        self.board = Scoreboard(self.settings)
        self.board.take_all(folder.records())

    def _keep_as_begun(self, stored: dict[str, Any]) -> None:
        """What was left to a default, and the order of the agents."""
        if self.options.seed is None:
            self.settings["seed"] = stored["seed"]
        for game, (old, new) in enumerate(zip(stored["games"], self.settings["games"])):
            if self.options.opening_plies is None and new["players"] == 1:
                new["opening_plies"] = old["opening_plies"]
                self._openings[game] = Openings(old["opening_plies"], self._openings[game].given)
        keep_names(stored, self.settings)
        order = stored_order(stored, self.settings)
        self.agents = [self.agents[place] for place in order]
        self.settings["agents"] = [self.settings["agents"][place] for place in order]

    def _result(self, is_interrupted: bool) -> Any:
        if not self.board.has_results:
            return None
        if self._folder and self.options.writes_reports:
            rules = dict(zip(self._names("games"), self.games))
            pool = None if is_interrupted else self._pool
            result = write_report(self._folder, self.board, rules, pool, self.options.timeout)
        else:
            result = self.board.result()
        result.records = StoredGames(self._folder, self.board) if self._folder else self._kept
        result.seconds, result.interrupted = time.perf_counter() - self._started, is_interrupted
        return result

    def _play_rest(self) -> None:
        board, folder = self.board, self._folder
        missing = range(board.tally.seen, board.schedule.total(self._games_each, board.tally.seen))
        if not missing or board.is_decided:
            return
        job = GamesJob(
            self.games,
            self._names("games"),
            self.agents,
            self._names("agents"),
            board.schedule,
            self._openings,
            self._controls(),
            self.settings["seed"],
            seed_names=self._seed_names() if self.settings["kind"] == "tournament" else (),
            timeout=self.options.timeout,
            reports_files=folder is not None and any(map(users_parts, [*self.games, *self.agents])),
        )
        batches = self._pool.results(job, missing, play_batch)
        with (
            contextlib.closing(batches),
            progress_bar(missing.stop, "game", self.options.progress, missing.start) as bar,
        ):
            for records, files in batches:
                with undisturbed():
                    if folder:
                        note_files(folder, self.settings, files)
                    taken = board.take(records)
                    (folder.journal if folder else self._kept).append(records[:taken])
                bar.update(taken)
                if board.is_decided:
                    break
