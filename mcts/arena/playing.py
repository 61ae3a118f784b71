"""Plays games in a worker, many in step, so that each agent is asked for many moves at once."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from mcts.agents.base import Agent, Player
from mcts.agents.time_control import Advice, TimeControl
from mcts.arena.clocks import Clocks
from mcts.arena.live_game import LiveGame
from mcts.arena.openings import Openings
from mcts.arena.records import Record
from mcts.arena.schedule import Fixture, Schedule
from mcts.arena.umpire import Umpire
from mcts.game import Game, player_count
from mcts.game.notation import parse_move
from mcts.search.turns import Decision
from mcts.support.origins import is_built_in
from mcts.workers import files_used

_MOST_RUNNING = 8


@dataclass
class GamesJob:
    """Everything that a worker needs to play any game of a schedule."""

    games: Sequence[Game]
    game_names: Sequence[str]
    agents: Sequence[Agent]
    names: Sequence[str]
    schedule: Schedule
    openings: Sequence[Openings]
    controls: Sequence[TimeControl | None]  # for each agent
    seed: int
    seed_names: Sequence[str]  # in a tournament, so that an entrant changes no game of the others
    timeout: float
    reports_files: bool  # as a dict, after each batch
    _players: dict[tuple[int, int], Player] = field(default_factory=dict)
    _advice: dict[int, Advice] = field(default_factory=dict)
    _recent: dict[Player, None] = field(default_factory=dict)
    _started: set[Player] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.agents = [a.on_clock() if c else a for a, c in zip(self.agents, self.controls)]
        # A game on a clock runs alone.
        self.in_step = [
            1 if any(self.controls) else min(agent.lanes(game) for agent in self.agents)
            for game in self.games
        ]

    def run(
        self, line: Any, indices: Sequence[int], stuck: Collection[str]
    ) -> tuple[list[Record], float]:
        """The games that end. Those that the umpire reports as a `Charge` may be missing."""
        fixtures = [self.schedule.fixture(index) for index in indices]
        if self.reports_files:
            files_used.listen()
        self._prepare(line, fixtures)
        started, records = time.perf_counter(), []
        for game in sorted({fixture.game for fixture in fixtures}):
            umpire, waiting = (
                self._umpire(line, game, stuck),
                [f for f in fixtures if f.game == game],
            )
            with umpire.watching():
                records += self._play_in_step(umpire, waiting[::-1])
        if self.reports_files:
            line.report(files_used.files_used())
        return records, time.perf_counter() - started

    def close(self) -> None:
        for player in self._players.values():
            player.close()

    def try_rules(self, line: Any, record: Record) -> None:
        game = self.game_names.index(record["game"])
        if not is_built_in(self.games[game]):
            with (umpire := self._umpire(line, game)).watching():
                umpire.try_rules(record)

    def retrace(self, line: Any, record: Record) -> None:
        """Bring a game back to where its record ends, and have the umpire trace its next move."""
        fixture = self.schedule.fixture(record["number"] - 1)
        if is_built_in(self.games[fixture.game]):
            return
        self._prepare(line, [fixture])
        live = self._start(fixture, 0)
        while (ply := len(live.history)) < len(record["moves"]):
            live.accept(Decision(parse_move(live.game, live.state, record["moves"][ply]), 0), 0)
        player = self._players[fixture.game, fixture.lineup[live.seat]]
        if player.follows_games:
            player.start_game(live.slots[live.seat], live.seat)
        self._umpire(line, fixture.game).retrace(player, live)

    def _umpire(self, line: Any, game: int, stuck: Collection[str] = ()) -> Umpire:
        return Umpire(line, self.games[game], self.timeout, self._started, stuck)

    def _prepare(self, line: Any, fixtures: Sequence[Fixture]) -> None:
        """Compile before any clock starts."""
        line.expect(None)
        for game, agent in {(each.game, agent) for each in fixtures for agent in each.lineup}:
            if (game, agent) not in self._players:
                slots = self.in_step[game] * self._seats_each(game)
                self._players[game, agent] = self._player(self.agents[agent], game, slots)
            if game not in self._advice and any(each and each.base for each in self.controls):
                self._advice[game] = Advice(self.games[game])

    def _player(self, agent: Agent, game: int, slots: int) -> Player:
        player = agent.apart().player(self.games[game], slots)  # one object may be on both sides
        player.timeout = self.timeout
        return player

    def _seats_each(self, game: int) -> int:
        return -(-player_count(self.games[game]) // len(self.agents))

    def _start(self, fixture: Fixture, place: int) -> LiveGame:
        game, seats = fixture.game, [self.names[agent] for agent in fixture.lineup]
        name, labels, clocks = self.game_names[game], [], None
        if self.seed_names:
            table = self.schedule.tables[fixture.table].agents
            labels = [name, str(fixture.opening), *(self.seed_names[a] for a in fixture.lineup)]
            labels += sorted(self.seed_names[agent] for agent in table)
        if any(self.controls):
            clocks = Clocks([self.controls[a] for a in fixture.lineup], self._advice.get(game))
        live = LiveGame(
            self.games[game], fixture, self.seed, self.openings[game], name, seats, labels, clocks
        )
        for seat, agent in enumerate(fixture.lineup):
            live.slots[seat] = place * self._seats_each(game) + fixture.lineup[:seat].count(agent)
            self._players[game, agent].new_game(live.slots[seat])
        return live

    def _note_use(self, player: Player) -> None:
        """Of many engines, only those that played last stay running."""
        self._recent.pop(player, None)
        self._recent[player] = None
        if len(self._recent) > _MOST_RUNNING:
            del self._recent[oldest := next(iter(self._recent))]
            oldest.close()

    def _greet(self, umpire: Umpire, live: LiveGame) -> None:
        for seat, agent in enumerate(live.fixture.lineup):
            player = self._players[live.fixture.game, agent]
            if player.follows_games and not live.record["end"]:
                self._note_use(player)
                umpire.greet(self.agents[agent], player, live, seat)

    def _take_leave(self, umpire: Umpire, live: LiveGame) -> None:
        for seat in live.greeted:
            agent = live.fixture.lineup[seat]
            umpire.take_leave(
                self.agents[agent], self._players[live.fixture.game, agent], live, seat
            )

    def _play_in_step(self, umpire: Umpire, waiting: list[Fixture]) -> list[Record]:
        records, free = [], list(range(self.in_step[waiting[0].game]))
        live: dict[int, LiveGame] = {}
        while waiting or live:
            while waiting and free:
                place = free.pop()
                umpire.expect_no_agent()
                live[place] = self._start(waiting.pop(), place)
                self._greet(umpire, live[place])
            turns: dict[int, list[LiveGame]] = {}
            for place, game in list(live.items()):
                if not game.record["end"]:
                    turns.setdefault(game.fixture.lineup[game.seat], []).append(game)
                    continue
                self._take_leave(umpire, game)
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
                    umpire.move(self.agents[agent], player, group)
        return records
