"""Plays games in a worker, many in step, so that each agent is asked for many moves at once."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, NamedTuple

from mcts.agents.base import Agent, Decision, Player
from mcts.arena import blame
from mcts.arena.live_game import LiveGame
from mcts.arena.records import Record, forfeited
from mcts.arena.schedule import Fixture, Schedule
from mcts.errors import InputError, RulesError
from mcts.game import Game, player_count
from mcts.game.notation import parse_move, position_after
from mcts.origins import describe_fault, is_built_in
from mcts.stalls import watching
from mcts.workers import files_used
from mcts.workers.stopwatch import Stopwatch

_OVERTIME_FACTOR, _OVERTIME_MARGIN = 1.5, 0.1
_CLOCK_PATIENCE = 5.0  # seconds past twice its budget, after which an agent on a clock has hung
_START_UP_PATIENCE = 600.0


class Asking(NamedTuple):
    """A user's agent is at work on the games with these numbers. `record` is the first one's."""

    numbers: list[int]
    record: Record
    seat: int


class Charge(NamedTuple):
    """A fault that costs one of these games. `record` is the first one, forfeited."""

    numbers: list[int]
    record: Record


class Fault(Exception):
    """The agent's own, with a forfeit's reason and detail."""


@dataclass
class GamesJob:
    """Everything that a worker needs to play any game of a schedule."""

    games: Sequence[Game]
    game_names: Sequence[str]
    agents: Sequence[Agent]
    names: Sequence[str]
    schedule: Schedule
    plies: Sequence[int]
    seed: int
    timeout: float
    reports_files: bool  # as a dict, after each batch
    _players: dict[tuple[int, int], Player] = field(default_factory=dict)
    _started: set[Player] = field(default_factory=set)

    def __post_init__(self) -> None:
        # A game on a clock runs alone.
        self.in_step = [min(agent.lanes(game) for agent in self.agents) for game in self.games]

    def run(self, line: Any, indices: Sequence[int]) -> tuple[list[Record], float]:
        """The games that end. A fault in a search of several at once leaves those unplayed.

        Each fault is also reported at once as a `Charge`, in case the worker is lost later.
        """
        fixtures = [self.schedule.fixture(index) for index in indices]
        if self.reports_files:
            files_used.listen()
        self._prepare(line, fixtures)
        started, records = time.perf_counter(), []
        for game in sorted({fixture.game for fixture in fixtures}):
            with self._watched(line, self.games[game]):
                records += self._play_in_step(line, [f for f in fixtures[::-1] if f.game == game])
        if self.reports_files:
            line.report(files_used.files_used())
        return records, time.perf_counter() - started

    def try_rules(self, line: Any, record: Record) -> None:
        """Search a game's last position without its agents."""
        game = self.games[self.game_names.index(record["game"])]
        if not is_built_in(game):
            with self._watched(line, game):
                self._try_rules(line, game, record)

    def retrace(self, line: Any, record: Record) -> None:
        """Ask for a game's next move again, remarking on each call of the rules."""
        fixture = self.schedule.fixture(record["number"] - 1)
        if is_built_in(self.games[fixture.game]):
            return
        self._prepare(line, [fixture])
        live = self._start(fixture, 0)
        while (ply := len(live.history)) < len(record["moves"]):
            live.accept(Decision(parse_move(live.game, live.state, record["moves"][ply]), 0), 0)
        line.expect(self.timeout + 1)
        with blame.Trace(live.game, live.state, line.remark).following():
            self._players[fixture.game, fixture.lineup[live.seat]].choose([live.turn()])

    def _try_rules(self, line: Any, game: Game, record: Record) -> None:
        line.expect(None)
        blame.TRIAL.player(game)  # compiles
        self._expect_ourselves(line, game)
        blame.TRIAL.search(game, position_after(game, record["moves"]), seed=0)

    @contextlib.contextmanager
    def _watched(self, line: Any, game: Game) -> Iterator[None]:
        """Tell the supervisor of a call of the rules that lasts, before its patience ends."""

        def report(call: FrameType, seconds: float) -> bool:
            if seconds < (line.patience or self.timeout) / 3:
                return False
            line.remark(blame.place_of(call))
            return True

        self._expect_ourselves(line, game)
        with watching([game], report):
            yield

    def _expect_ourselves(self, line: Any, game: Game) -> None:
        line.expect(None if is_built_in(game) else self.timeout)

    def _prepare(self, line: Any, fixtures: Sequence[Fixture]) -> None:
        """Compile before any clock starts."""
        line.expect(None)
        for game, agent in {(each.game, agent) for each in fixtures for agent in each.lineup}:
            if (game, agent) not in self._players:
                slots = self.in_step[game] * self._seats_each(game)
                self._players[game, agent] = self.agents[agent].player(self.games[game], slots)

    def _seats_each(self, game: int) -> int:
        return -(-player_count(self.games[game]) // len(self.agents))

    def _start(self, fixture: Fixture, place: int) -> LiveGame:
        game, seats = fixture.game, [self.names[agent] for agent in fixture.lineup]
        live = LiveGame(
            self.games[game], fixture, self.seed, self.plies[game], self.game_names[game], seats
        )
        for seat, agent in enumerate(fixture.lineup):
            live.slots[seat] = place * self._seats_each(game) + fixture.lineup[:seat].count(agent)
            self._players[game, agent].new_game(live.slots[seat])
        return live

    def _play_in_step(self, line: Any, waiting: list[Fixture]) -> list[Record]:
        records, free = [], list(range(self.in_step[waiting[0].game]))
        live: dict[int, LiveGame] = {}
        while waiting or live:
            while waiting and free:
                place = free.pop()
                self._expect_ourselves(line, self.games[waiting[-1].game])
                live[place] = self._start(waiting.pop(), place)
            turns: dict[int, list[LiveGame]] = {}
            for place, game in list(live.items()):
                if not game.record["end"]:
                    turns.setdefault(game.fixture.lineup[game.seat], []).append(game)
                    continue
                if game.record["rewards"]:
                    records.append(game.record)
                del live[place]
                free.append(place)
            if turns:
                # Serving the longest queue keeps the lanes full.
                agent = max(turns, key=lambda agent: len(turns[agent]))
                player = self._players[turns[agent][0].fixture.game, agent]
                groups = [turns[agent]] if player.searches_in_step else [[g] for g in turns[agent]]
                for group in groups:
                    self._move(line, self.agents[agent], player, group)
        return records

    def _move(self, line: Any, agent: Agent, player: Player, games: list[LiveGame]) -> None:
        try:
            decisions, seconds = self._decide(line, agent, player, games)
        except Fault as fault:
            lost = forfeited(games[0].record, games[0].seat, *fault.args)
            line.report(Charge([game.fixture.number for game in games], lost))
            for game in games:
                game.record["end"] = "charged"
            return
        for game, decision in zip(games, decisions):
            game.accept(decision, seconds / len(games))
            if game.record["forfeit"] is not None:
                line.report(Charge([game.fixture.number], game.record))

    def _decide(
        self, line: Any, agent: Agent, player: Player, games: list[LiveGame]
    ) -> tuple[list[Decision], float]:
        """The agent's moves, and the seconds that they took."""
        first, turns = games[0], [game.turn() for game in games]
        if not agent.has_users_code:  # it keeps to its clock as well as the rules let it
            self._expect_ourselves(line, first.game)
            started = time.perf_counter()
            return player.choose(turns), time.perf_counter() - started
        asking = Asking([game.fixture.number for game in games], first.record, first.seat)
        budget = agent.time_budget() or 0
        try:
            if player not in self._started:
                self._start_up(line, player, first, asking, budget)
            patience = min(_CLOCK_PATIENCE, self.timeout) if budget else self.timeout
            line.expect(2 * budget + patience, asking)
            stopwatch, started = Stopwatch() if budget else None, time.perf_counter()
            decisions, seconds = player.choose(turns), time.perf_counter() - started
        except (Exception, SystemExit) as error:
            if self._is_rules_fault(line, error, player, games):
                raise  # no result would mean anything
            raise Fault("error", describe_fault(error)) from error
        if not is_built_in(first.game) and not all(game.has_same_moves() for game in games):
            raise InputError(
                f"{first.record['seats'][first.seat]} changed the list that legal_moves() gave it, "
                "and with that the rules; let legal_moves() return a copy or a tuple"
            )
        if stopwatch and stopwatch.own_seconds() > _OVERTIME_FACTOR * budget + _OVERTIME_MARGIN:
            raise Fault("overtime", f"it took {seconds:.3g} s of a budget of {budget:g} s")
        return decisions, seconds

    def _is_rules_fault(
        self, line: Any, error: BaseException, player: Player, games: list[LiveGame]
    ) -> bool:
        first = games[0]
        if (call := blame.failed_call(error, first.game)) is None:
            return isinstance(error, RulesError)
        if blame.is_from_us(call):
            return True
        trace = blame.Trace(first.game, first.state, lambda _: line.beat())
        with trace.following():
            player.choose([game.turn() for game in games])
        if trace.has_failed:
            is_fair = trace.is_last_fair
        else:  # it did not happen again, or it happened in compiled code
            is_fair = blame.looks_fair(call, first.game, lambda s: type(s) is type(first.state))
        if not is_fair:
            self._try_rules(line, first.game, first.record)
        return is_fair

    def _start_up(
        self, line: Any, player: Player, game: LiveGame, asking: Asking, budget: float
    ) -> None:
        """Let an agent load what it needs, off the clock."""
        line.expect(max(_START_UP_PATIENCE, self.timeout), asking)
        player.start_up()
        self._started.add(player)
        if budget:  # it may load things on first use instead
            line.expect(2 * budget + self.timeout, asking)
            player.choose([game.turn()])
            player.new_game(game.turn().slot)
