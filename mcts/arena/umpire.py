"""Asks agents for their moves in a worker: off the clock at first, and knowing whom to blame."""

import contextlib
import time
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple

from mcts.agents.base import Agent, Player
from mcts.arena import blame
from mcts.arena.live_game import LiveGame
from mcts.arena.records import Record, forfeited
from mcts.errors import InputError, RulesError
from mcts.game import Game
from mcts.game.notation import position_after
from mcts.game.stalls import watching
from mcts.search.turns import Decision
from mcts.support.origins import describe_fault, is_built_in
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


class _Fault(Exception):
    """The agent's own, with a forfeit's reason and detail."""


class Umpire:
    """For one game's rules. `started` holds the players that have started up in this process."""

    def __init__(self, line: Any, game: Game, timeout: float, started: set[Player]) -> None:
        self._line, self._game, self._timeout, self._started = line, game, timeout, started
        self._is_users_game = not is_built_in(game)

    def expect_no_agent(self) -> None:
        """From now on only our code and the rules run."""
        self._line.expect(self._timeout if self._is_users_game else None)

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Tell the supervisor of a call of the rules that lasts, before its patience ends."""

        def report(call: FrameType, seconds: float) -> bool:
            if is_long := seconds > (self._line.patience or self._timeout) / 3:
                self._line.remark(blame.place_of(call))
            return is_long

        with watching([self._game], report):
            yield

    def move(self, agent: Agent, player: Player, games: list[LiveGame]) -> None:
        """One move in each game. A fault is reported at once, in case the worker is lost later."""
        try:
            decisions, seconds = self._decide(agent, player, games)
        except _Fault as fault:
            lost = forfeited(games[0].record, games[0].seat, *fault.args)
            self._line.report(Charge([game.fixture.number for game in games], lost))
            for game in games:
                game.record["end"] = "charged"
            return
        for game, decision in zip(games, decisions):
            game.accept(decision, seconds / len(games))
            if game.record["forfeit"] is not None:
                self._line.report(Charge([game.fixture.number], game.record))

    def _decide(
        self, agent: Agent, player: Player, games: list[LiveGame]
    ) -> tuple[list[Decision], float]:
        """The agent's moves, and the seconds that they took."""
        first, turns = games[0], [game.turn() for game in games]
        if not agent.has_users_code:  # it keeps to its clock as well as the rules let it
            self.expect_no_agent()
            started = time.perf_counter()
            return player.choose(turns), time.perf_counter() - started
        asking = Asking([game.fixture.number for game in games], first.record, first.seat)
        budget = agent.time_budget() or 0
        try:
            if player not in self._started:
                self._start_up(player, first, asking, budget)
            patience = min(_CLOCK_PATIENCE, self._timeout) if budget else self._timeout
            self._line.expect(2 * budget + patience, asking)
            stopwatch, started = Stopwatch() if budget else None, time.perf_counter()
            decisions, seconds = player.choose(turns), time.perf_counter() - started
        except (Exception, SystemExit) as error:
            if self._is_rules_fault(error, player, games):
                raise  # no result would mean anything
            raise _Fault("error", describe_fault(error)) from error
        if stopwatch and stopwatch.own_seconds() > _OVERTIME_FACTOR * budget + _OVERTIME_MARGIN:
            raise _Fault("overtime", f"it took {seconds:.3g} s of a budget of {budget:g} s")
        if self._is_users_game and not all(game.has_same_moves() for game in games):
            raise InputError(
                f"{first.record['seats'][first.seat]} changed the list that legal_moves() gave it, "
                "and with that the rules; let legal_moves() return a copy or a tuple"
            )
        return decisions, seconds

    def _start_up(self, player: Player, game: LiveGame, asking: Asking, budget: float) -> None:
        self._line.expect(max(_START_UP_PATIENCE, self._timeout), asking)
        player.start_up()
        self._started.add(player)
        if budget:  # it may load things on first use instead
            self._line.expect(2 * budget + self._timeout, asking)
            player.choose([game.turn()])
            player.new_game(game.turn().slot)

    def _is_rules_fault(self, error: BaseException, player: Player, games: list[LiveGame]) -> bool:
        state = games[0].state
        if (call := blame.failed_call(error, self._game)) is None:
            return isinstance(error, RulesError)
        if blame.is_from_us(call):
            return True
        trace = blame.Trace(self._game, state, lambda _: self._line.beat())
        with trace.following():
            player.choose([game.turn() for game in games])
        if trace.has_failed:
            is_fair = trace.is_last_fair
        else:  # it did not happen again
            is_fair = blame.looks_fair(call, self._game, lambda each: type(each) is type(state))
        if not is_fair:
            self.try_rules(games[0].record)
        return is_fair

    def retrace(self, player: Player, game: LiveGame) -> None:
        """Ask for a move again, remarking on each fair call of the rules."""
        self._line.expect(self._timeout + 1)
        with blame.Trace(self._game, game.state, self._line.remark).following():
            player.choose([game.turn()])

    def try_rules(self, record: Record) -> None:
        """Search a game's last position without its agents."""
        self._line.expect(None)
        blame.TRIAL.player(self._game)  # compiles
        self.expect_no_agent()
        blame.TRIAL.search(self._game, position_after(self._game, record["moves"]), seed=0)
