"""Plays games in a worker, many in step, so that each agent is asked for many moves at once."""

import random
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from mcts.agents.base import Agent, Decision, Player, Turn
from mcts.agents.tree_search import MCTS
from mcts.arena.openings import opening
from mcts.arena.schedule import Fixture, Schedule
from mcts.game import (
    CHANCE,
    Game,
    Move,
    drawn_reward,
    max_plies,
    move_name,
    player_count,
    random_move,
    scaled_rewards,
)
from mcts.origins import describe_fault, is_built_in, is_ours
from mcts.seeds import derive_seed

Record = dict[str, Any]  # one game, as docs/tournaments.md describes it

FORFEITS = ("error", "illegal move", "overtime", "hang", "crash")
_OVERTIME_FACTOR, _OVERTIME_MARGIN = 1.5, 0.1
_CLOCK_PATIENCE = 5.0  # seconds past twice its budget, after which an agent on a clock has hung


class Fault(Exception):
    """An agent did something that forfeits its game, if it happens again with the game alone."""

    def __init__(self, reason: str, detail: str) -> None:
        self.reason, self.detail = reason, detail


def forfeited(record: Record, seat: int, reason: str, detail: str) -> Record:
    seats = len(record["seats"])
    rewards = [0.0 if other == seat else 1 / (seats - 1) for other in range(seats)]
    return record | {"rewards": rewards, "end": reason, "forfeit": seat, "detail": detail[:500]}


class LiveGame:
    def __init__(self, job: "GamesJob", fixture: Fixture) -> None:
        self.fixture, self.game = fixture, job.games[fixture.game]
        # The arena checks moves itself.
        play = getattr(type(self.game), "play", None)
        self._play: Callable[..., Any] = getattr(play, "native_form", None) or _ordinary_play
        self._max_plies = max_plies(self.game)
        self._seed = derive_seed(job.seed, "game", fixture.number) >> 1
        self._dice_seed = derive_seed(job.seed, "chance", fixture.opening)
        self._dice: random.Random | None = None
        self.state = self.game.initial_state()
        self.history: list[Move] = []
        self.slots: list[int] = []
        seats = len(fixture.lineup)
        self.record: Record = {
            "number": fixture.number,
            "game": job.game_names[fixture.game],
            "opening": fixture.opening,
            "seats": [job.names[agent] for agent in fixture.lineup],
            "rewards": None,
            "end": None,
            "forfeit": None,
            "detail": None,
            "searches": [0] * seats,
            "iterations": [0] * seats,
            "seconds": [0.0] * seats,
            "opening_plies": 0,
            "moves": [],
        }
        for move in opening(self.game, job.plies[fixture.game], job.seed, fixture.opening):
            self._make(move)
        self.record["opening_plies"] = len(self.history)
        self._go_to_next_choice()

    def _make(self, move: Move) -> None:
        self.record["moves"].append(move_name(self.game, self.state, move))
        self.history.append(move)
        self.state = self._play(self.game, self.state, move)

    def _go_to_next_choice(self) -> None:
        """Make the moves of chance and forced moves, up to a real choice or the end."""
        while True:
            self.legal = list(self.game.legal_moves(self.state))
            if not self.legal:
                self.record.update(rewards=scaled_rewards(self.game, self.state), end="finished")
                return
            if len(self.history) >= self._max_plies:
                seats = player_count(self.game)
                self.record.update(rewards=[drawn_reward(seats)] * seats, end="length cap")
                return
            self.seat = self.game.player(self.state)
            if self.seat == CHANCE:
                self._dice = self._dice or random.Random(self._dice_seed)
                self._make(random_move(self.game, self.state, self._dice))
            elif len(self.legal) == 1:
                self._make(self.legal[0])
            else:
                return

    def turn(self) -> Turn:
        return Turn(self.slots[self.seat], self.state, self._seed + len(self.history), self.history)

    def accept(self, decision: Decision, seconds: float) -> None:
        try:
            move = self.legal[self.legal.index(decision.move)]
        except ValueError:
            raise Fault("illegal move", f"it chose {decision.move!r}") from None
        self.record["searches"][self.seat] += 1
        self.record["iterations"][self.seat] += int(decision.iterations)
        self.record["seconds"][self.seat] += seconds
        self._make(move)
        self._go_to_next_choice()


def _ordinary_play(game: Game, state: Any, move: Move) -> Any:
    return game.play(state, move)


class GamesJob:
    """Everything that a worker needs to play any game of a schedule."""

    def __init__(
        self,
        games: Sequence[Game],
        game_names: Sequence[str],
        agents: Sequence[Agent],
        names: Sequence[str],
        schedule: Schedule,
        plies: Sequence[int],
        seed: int,
        timeout: float,
    ) -> None:
        self.games, self.game_names, self.agents, self.names = games, game_names, agents, names
        self.schedule, self.plies, self.seed, self.timeout = schedule, plies, seed, timeout
        # A game on a clock runs alone.
        self.in_step = [min(agent.lanes(game) for agent in agents) for game in games]
        self._players: dict[tuple[int, int], Player] = {}

    def run(self, line: Any, indices: Sequence[int]) -> tuple[list[Record | None], float]:
        """Play games in step. Those in which an agent is at fault come back as None."""
        fixtures = [self.schedule.fixture(index) for index in indices]
        self._prepare(line, fixtures)
        started = time.perf_counter()
        records: dict[int, Record] = {}
        line.expect(max(self._patience(agent) for agent in self.agents) + 1)
        for game in sorted({fixture.game for fixture in fixtures}):
            waiting = [fixture for fixture in reversed(fixtures) if fixture.game == game]
            records |= self._play_in_step(line, waiting, self.in_step[game])
        return [records.get(fixture.number) for fixture in fixtures], time.perf_counter() - started

    def run_alone(self, line: Any, index: int) -> Record:
        """Play one game, and say before each move who is to blame if the worker is lost."""
        fixture = self.schedule.fixture(index)
        self._prepare(line, [fixture])
        live = self._start(fixture, 0)
        while not live.record["end"]:
            agent = fixture.lineup[live.seat]
            line.expect(self._patience(self.agents[agent]), (live.record, live.seat))
            try:
                self._move(line, agent, [live])
            except Fault as fault:
                return forfeited(live.record, live.seat, fault.reason, fault.detail)
            line.expect(None)
        return _finished(live.record)

    def _patience(self, agent: Agent) -> float:
        budget = agent.time_budget()
        return 2 * budget + min(_CLOCK_PATIENCE, self.timeout) if budget else self.timeout

    def _prepare(self, line: Any, fixtures: Sequence[Fixture]) -> None:
        """Compile and warm up before any clock starts."""
        line.expect(None)
        for game, agent in {(each.game, agent) for each in fixtures for agent in each.lineup}:
            if (game, agent) not in self._players:
                slots = self.in_step[game] * self._seats_each(game)
                self._players[game, agent] = self.agents[agent].player(self.games[game], slots)

    def _seats_each(self, game: int) -> int:
        return -(-player_count(self.games[game]) // len(self.agents))

    def _start(self, fixture: Fixture, place: int) -> LiveGame:
        live = LiveGame(self, fixture)
        for seat, agent in enumerate(fixture.lineup):
            slot = place * self._seats_each(fixture.game) + fixture.lineup[:seat].count(agent)
            live.slots.append(slot)
            self._players[fixture.game, agent].new_game(slot)
        return live

    def _play_in_step(self, line: Any, waiting: list[Fixture], places: int) -> dict[int, Record]:
        records, free = {}, list(range(places))
        live: dict[int, LiveGame] = {}
        while waiting or live:
            while waiting and free:
                place = free.pop()
                live[place] = self._start(waiting.pop(), place)
            turns: dict[int, list[LiveGame]] = {}
            for place, game in list(live.items()):
                if not game.record["end"]:
                    turns.setdefault(game.fixture.lineup[game.seat], []).append(game)
                    continue
                if game.record["end"] != "void":
                    records[game.fixture.number] = _finished(game.record)
                del live[place]
                free.append(place)
            if turns:
                # Serving the longest queue keeps the lanes full.
                agent = max(turns, key=lambda agent: len(turns[agent]))
                self._move_or_void(line, agent, turns[agent])
        return records

    def _move_or_void(self, line: Any, agent: int, games: list[LiveGame]) -> None:
        player = self._players[games[0].fixture.game, agent]
        for start in range(0, len(games), len(games) if player.searches_in_step else 1):
            group = games if player.searches_in_step else games[start : start + 1]
            try:
                self._move(line, agent, group)
            except Fault:
                for game in group:
                    game.record["end"] = "void"

    def _move(self, line: Any, agent: int, games: list[LiveGame]) -> None:
        line.beat()
        turns, started = [game.turn() for game in games], time.perf_counter()
        try:
            decisions = self._players[games[0].fixture.game, agent].choose(turns)
        except (Exception, SystemExit) as error:
            if not _is_agents_fault(error, self.agents[agent], games[0].game):
                raise  # the fault is in the rules, and no result would mean anything
            raise Fault("error", describe_fault(error)) from error
        seconds = (time.perf_counter() - started) / len(games)
        budget = self.agents[agent].time_budget()
        if budget and seconds > _OVERTIME_FACTOR * budget + _OVERTIME_MARGIN:
            raise Fault("overtime", f"it took {seconds:.3g} s of a budget of {budget:g} s")
        for game, decision in zip(games, decisions):
            game.accept(decision, seconds)


def _is_agents_fault(error: BaseException, agent: Agent, game: Game) -> bool:
    """Unless the user's code in an agent was running, or the rules are ours, it is the rules'."""
    if not agent.has_users_code:
        return False
    if not isinstance(agent, MCTS) or is_built_in(game):
        return True
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    called = next((frame for frame in frames if not is_ours(frame.f_code.co_filename)), None)
    return called is not None and called.f_locals.get("self") is not game


def _finished(record: Record) -> Record:
    record["seconds"] = [round(seconds, 6) for seconds in record["seconds"]]
    return record
