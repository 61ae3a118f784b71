"""Asks agents for their moves in a worker: off the clock at first, and knowing whom to blame."""

import contextlib
import time
from collections.abc import Collection, Iterator
from types import FrameType
from typing import Any, NamedTuple

from mcts.agents.base import Agent, Player
from mcts.arena import blame
from mcts.arena.live_game import LiveGame
from mcts.arena.records import Record, forfeited
from mcts.errors import Forfeit, InputError, RulesError
from mcts.game import Game, reward_range, unscaled
from mcts.game.notation import position_after
from mcts.game.stalls import watching
from mcts.search.turns import Clock, Decision
from mcts.support.origins import describe_fault, is_built_in
from mcts.workers.stopwatch import Stopwatch

_OVERTIME_FACTOR, _OVERTIME_MARGIN = 1.5, 0.1
_BUDGET_PATIENCE = 5.0  # seconds past twice its own budget, after which an agent has hung
_CLOCK_FACTOR, _CLOCK_GRACE = 1.25, 2.0  # when an agent that is past its clock is stopped
_WARM_UP_SECONDS = 0.05
_START_UP_PATIENCE = 600.0


class Asking(NamedTuple):
    """A user's agent is at work on the games with these numbers. `record` is the first one's."""

    numbers: list[int]
    record: Record
    seat: int
    silence: str = "hang"  # the forfeit's reason, if the worker has to be stopped
    is_for_a_move: bool = True
    is_starting_up: bool = False


class Charge(NamedTuple):
    """A fault that costs one of these games. `record` is the first one, forfeited."""

    numbers: list[int]
    record: Record


class Umpire:
    """For one game's rules. `started` holds the players that have started up in this process.

    The agents named in `stuck` have hung while they started up, and get no allowance for it again.
    """

    def __init__(
        self, line: Any, game: Game, timeout: float, started: set[Player], stuck: Collection[str]
    ) -> None:
        self._line, self._game, self._timeout, self._started = line, game, timeout, started
        self._stuck = stuck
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
        """One move in each game."""
        try:
            decisions, seconds = self._decide(agent, player, games)
        except Forfeit as fault:
            self._charge(games, games[0].seat, fault)
            return
        for game, decision in zip(games, decisions):
            game.accept(decision, seconds / len(games))
            if game.record["forfeit"] is not None:
                self._line.report(Charge([game.fixture.number], game.record))

    def greet(self, agent: Agent, player: Player, game: LiveGame, seat: int) -> None:
        """Tell a player that follows games of the start of one."""
        with self._off_the_clock(agent, game, seat) as asking:
            if agent.has_users_code and player not in self._started:
                self._load(player, asking)
                self._line.expect(self._timeout, asking)
            player.start_game(game.slots[seat], seat)
            game.greeted.append(seat)

    def take_leave(self, agent: Agent, player: Player, game: LiveGame, seat: int) -> None:
        rewards = unscaled(game.record["rewards"], reward_range(self._game))
        state = game.state_for(seat)
        with self._off_the_clock(agent, game, seat):
            player.end_game(game.slots[seat], state, rewards)

    @contextlib.contextmanager
    def _off_the_clock(self, agent: Agent, game: LiveGame, seat: int) -> Iterator[Asking]:
        asking = Asking([game.fixture.number], game.record, seat, is_for_a_move=False)
        try:
            if agent.has_users_code:
                self._line.expect(self._timeout, asking)
            yield asking
        except Forfeit as fault:
            self._charge([game], seat, fault)
        except (Exception, SystemExit) as error:
            if not agent.has_users_code:
                raise
            self._charge([game], seat, Forfeit("error", describe_fault(error)))
        self.expect_no_agent()

    def _charge(self, games: list[LiveGame], seat: int, fault: Forfeit) -> None:
        """It is reported at once, in case the worker is lost later. A game's first fault counts."""
        if games[0].record["forfeit"] is not None:
            return
        lost = forfeited(games[0].record, seat, fault.reason, fault.detail)
        self._line.report(Charge([game.fixture.number for game in games], lost))
        for game in games:
            game.record = lost if len(games) == 1 else game.record | {"end": "charged"}

    def _decide(
        self, agent: Agent, player: Player, games: list[LiveGame]
    ) -> tuple[list[Decision], float]:
        """The agent's moves, and the seconds that they took."""
        first, turns = games[0], [game.turn() for game in games]
        clock = turns[0].clock
        # Our own searches keep to their budgets as well as the rules let them.
        budget = (agent.has_users_code or agent.is_program) and agent.time_budget()
        try:
            if player not in self._started:
                self._start_up(agent, player, games)
            self._expect_move(agent, games, clock)
            stopwatch, started = Stopwatch() if clock or budget else None, time.perf_counter()
            decisions, seconds = player.choose(turns), time.perf_counter() - started
        except (Exception, SystemExit) as error:
            if isinstance(error, Forfeit) or not agent.has_users_code:
                raise
            if self._is_rules_fault(error, player, games):
                raise  # no result would mean anything
            raise Forfeit("error", describe_fault(error)) from error
        if stopwatch:
            own = stopwatch.own(decisions[0].seconds or seconds)
            if clock and first.clocks:
                first.clocks.charge(first.seat, own)
            elif budget and own > _OVERTIME_FACTOR * budget + _OVERTIME_MARGIN:
                raise Forfeit("overtime", f"it took {seconds:.3g} s of a budget of {budget:g} s")
        if agent.has_users_code and self._is_users_game:
            if not all(game.has_same_moves() for game in games):
                raise InputError(
                    f"{first.record['seats'][first.seat]} changed the list that legal_moves() gave "
                    "it, and with that the rules; let legal_moves() return a copy or a tuple"
                )
        return decisions, seconds

    def _expect_move(self, agent: Agent, games: list[LiveGame], clock: Clock | None) -> None:
        if not agent.has_users_code:
            self.expect_no_agent()
        elif clock:
            patience = _CLOCK_FACTOR * (max(clock.left, 0) + clock.margin) + _CLOCK_GRACE
            self._line.expect(patience, _asking(games, "overtime"), is_strict=True)
        elif budget := agent.time_budget():
            self._line.expect(2 * budget + min(_BUDGET_PATIENCE, self._timeout), _asking(games))
        else:
            self._line.expect(self._timeout, _asking(games))

    def _load(self, player: Player, asking: Asking) -> None:
        is_stuck = asking.record["seats"][asking.seat] in self._stuck
        patience = self._timeout if is_stuck else max(_START_UP_PATIENCE, self._timeout)
        self._line.expect(patience, asking._replace(is_starting_up=True))
        player.start_up()
        self._started.add(player)

    def _start_up(self, agent: Agent, player: Player, games: list[LiveGame]) -> None:
        """A timed agent also gets a search to warm up with: it may load things on first use."""
        turn, asking = games[0].turn(), _asking(games)._replace(is_starting_up=True)
        if agent.has_users_code:
            self._load(player, asking)
        self._started.add(player)
        is_timed = turn.clock or (agent.has_users_code and agent.time_budget())
        if (
            not is_timed
            or player.follows_games
            or asking.record["seats"][asking.seat] in self._stuck
        ):
            return
        if turn.clock:
            seconds = min(turn.clock.seconds, _WARM_UP_SECONDS)
            turn = turn._replace(clock=turn.clock._replace(seconds=seconds))
            asking = asking._replace(silence="overtime")
        if agent.has_users_code:
            patience = 2 * (turn.seconds(agent.time_budget()) or 0) + self._timeout
            self._line.expect(patience, asking, is_strict=turn.clock is not None)
        player.choose([turn])
        player.new_game(turn.slot)

    def _is_rules_fault(self, error: BaseException, player: Player, games: list[LiveGame]) -> bool:
        state = games[0].turn().state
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
        with blame.Trace(self._game, game.turn().state, self._line.remark).following():
            player.choose([game.turn()])

    def try_rules(self, record: Record) -> None:
        """Search a game's last position without its agents."""
        self._line.expect(None)
        blame.TRIAL.player(self._game)  # compiles
        self.expect_no_agent()
        blame.TRIAL.search(self._game, position_after(self._game, record["moves"]), seed=0)


def _asking(games: list[LiveGame], silence: str = "hang") -> Asking:
    return Asking([game.fixture.number for game in games], games[0].record, games[0].seat, silence)
