"""`engine`: one of our agents as a UGI engine, for other tools to play against."""

import collections
import contextlib
import itertools
import json as json_text
import queue
import sys
import threading
import time
from collections.abc import Iterable
from typing import Any, TextIO

from mcts.agents import protocols
from mcts.agents.alphabeta import AlphaBeta
from mcts.agents.base import Agent, Player
from mcts.agents.loading import adjusted, load_agent, takes
from mcts.agents.time_control import Advice
from mcts.agents.tree_search import MCTS
from mcts.checking.ready import ready_game
from mcts.display.showing import strict
from mcts.errors import InputError
from mcts.game import Game, player_count
from mcts.lab.served_game import ServedGame
from mcts.search import pacing
from mcts.search.result import SearchResult
from mcts.search.turns import UNTIL_TOLD, Clock, Turn
from mcts.specs.loading import described, spec_of
from mcts.specs.syntax import plain_key, read_value
from mcts.support.origins import describe_fault, is_users_fault
from mcts.support.seeds import derive_seed, resolve_seed

_LAG_SECONDS = 0.001  # for the answer to travel
_LIMITS = {"nodes": "iterations", "depth": "depth"}


def engine(
    game: Any,
    agent: Any,
    *,
    seed: int | None = None,
    commands: Iterable[str] | None = None,
    output: TextIO | None = None,
    json: bool = False,
) -> None:
    """Answer UGI or UCI commands, by default on standard input and output, until `quit`.

    With `json`, each search's whole result is sent too, as an `info string`.
    """
    output, commands = output or sys.stdout, sys.stdin if commands is None else commands
    with contextlib.redirect_stdout(sys.stderr):  # whatever the user's code prints
        game, agent = ready_game(game), load_agent(agent)
        if agent.is_interactive:
            raise InputError("an engine cannot ask a person; use `mcts play`")
        protocols.require_full_view(game)
        agent.check(game)
        _Server(game, agent, resolve_seed(seed), _Inbox(commands), output, json).run()


class _Inbox:
    """A thread reads the commands, so that a search can see whether one has come."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._queue: queue.SimpleQueue[list[str]] = queue.SimpleQueue()
        self._next: collections.deque[list[str]] = collections.deque()
        threading.Thread(target=self._read, args=[lines], daemon=True).start()

    def _read(self, lines: Iterable[str]) -> None:
        try:
            for words in filter(None, map(str.split, lines)):
                self._queue.put(words)
                if words[0] == "quit":
                    break
        finally:
            self._queue.put(["quit"])

    def peek(self, waits: bool) -> str | None:
        while not self._next and (waits or not self._queue.empty()):
            with contextlib.suppress(queue.Empty):  # Windows hears Ctrl-C only between waits
                self._next.append(self._queue.get(timeout=0.2))
        return self._next[0][0] if self._next else None

    def take(self) -> list[str]:
        self.peek(waits=True)
        return self._next.popleft()


class _Server:
    def __init__(
        self, game: Game, agent: Agent, seed: int, inbox: _Inbox, output: TextIO, json: bool
    ) -> None:
        self._game, self._agent, self._seed = game, agent, seed
        self._inbox, self._output, self._sends_json = inbox, output, json
        self._served, self._games = ServedGame(game), 0
        self._players: dict[Any, Player] = {}  # by the limits that they were made for
        self._playing: Player | None = None
        self._advice: Advice | None = None
        self._is_stopped = self._is_endless = False

    def run(self) -> None:
        handlers = {
            "isready": self._get_ready,
            "setoption": self._set_option,
            "position": self._set_position,
            "query": lambda words: self._say(f"response {self._served.answer(words[1:])}"),
            "go": self._go,
            "stop": len,
        }
        for name in protocols.PROTOCOLS:
            handlers |= {name: self._introduce, f"{name}newgame": self._new_game}
        while (words := self._inbox.take())[0] != "quit":
            try:
                if words[0] not in handlers:
                    raise InputError(f"unknown command {words[0]!r}")
                handlers[words[0]](words)
            except Exception as error:
                if not (isinstance(error, InputError) or is_users_fault(error)):
                    raise
                self._say(f"info string error: {' '.join(describe_fault(error).split())}")
                if words[0] in ("go", "query"):  # the other side is waiting
                    self._say("bestmove (none)" if words[0] == "go" else "response none")
        self._forget_players()

    def _say(self, text: str) -> None:
        print(text, file=self._output, flush=True)

    def _introduce(self, words: list[str]) -> None:
        name = " ".join((self._agent.name or spec_of(self._agent)).split())
        self._say(f"id name {name}\n{protocols.AUTHOR}")
        for key, value in described(self._agent, with_defaults=True).settings.items():
            self._say(f"option name {key} type string default {' '.join(value.split())}")
        self._say(f"info string seed {self._seed}\n{words[0]}ok")

    def _set_option(self, words: list[str]) -> None:
        name, _, value = " ".join(words[2:]).partition(" value ")
        # Text from the other side must not name code to run.
        if "::" in value or "," in value or self._agent.is_program:
            raise InputError(f"{name} can be given this value only on the command line")
        agent = adjusted(self._agent, {plain_key(name): value})
        agent.check(self._game)
        self._forget_players()
        self._agent = agent

    def _get_ready(self, _: list[str]) -> None:
        if not self._players:
            self._player({}, is_timed=True).start_up()
            self._advice = self._advice or Advice(self._game)
        self._say("readyok")

    def _player(self, limits: dict[str, int], is_timed: bool) -> Player:
        """Limits only ever lower the agent's own budget."""
        own: dict[str, Any] = {
            key: getattr(self._agent, key, None) for key in limits if takes(self._agent, key)
        }
        changes = {key: limits[key] for key in own if own[key] is None or limits[key] < own[key]}
        kind = is_timed and self._agent.on_clock() is not self._agent, *changes.items()
        if kind not in self._players:
            if len(self._players) > 2:
                self._forget_players()
            agent = adjusted(self._agent, changes) if changes else self._agent
            self._players[kind] = (agent.on_clock() if is_timed else agent).player(self._game)
        return self._players[kind]

    def _forget_players(self) -> None:
        for player in self._players.values():
            player.close()
        self._players, self._playing = {}, None

    def _new_game(self, _: list[str]) -> None:
        self._games, self._playing = self._games + 1, None

    def _set_position(self, words: list[str]) -> None:
        if not self._served.go_to(words[1:]):
            self._playing = None
        if self._playing and (rewards := self._served.rewards()):
            player, self._playing = self._playing, None
            player.end_game(0, self._served.state, rewards)

    def _go(self, words: list[str]) -> None:
        started, given = time.perf_counter(), _numbers(words)
        served, self._is_endless, self._is_stopped = self._served, "infinite" in words, False
        seat, legal = served.choice()
        clock = self._clock(given, seat)
        limits = {key: given[word] for word, key in _LIMITS.items() if given.get(word, 0) > 0}
        if isinstance(self._agent, MCTS):  # where `depth` means something else
            limits.pop("depth", None)
        player = self._player(limits, clock is not None)
        if player is not self._playing:
            player.new_game(0)
            player.start_game(0, seat)
            self._playing = player
        seed = derive_seed(self._seed, self._games, *served.names) >> 1
        turn = Turn(0, served.state, seed, served.history, clock, served.names)
        before, pacing.on_slice = pacing.on_slice, self._should_stop
        try:
            result = player.result(turn) if len(legal) > 1 else SearchResult(legal[0])
        finally:
            pacing.on_slice = before
        self._should_stop(waits=self._is_endless)
        self._announce(result, time.perf_counter() - started)

    def _clock(self, given: dict[str, int], seat: int) -> Clock | None:
        if "movetime" in given:
            seconds = max(given["movetime"], 1) / 1000
            return Clock(seconds - min(_LAG_SECONDS, seconds / 20), seconds)
        for protocol in protocols.PROTOCOLS.values():
            sides = protocol.sides[: player_count(self._game)]
            if seat < len(sides) and f"{sides[seat]}time" in given:
                seats = [given.get(f"{side}time", 0) / 1000 for side in sides]
                increment = given.get(f"{sides[seat]}inc", 0) / 1000
                self._advice = self._advice or Advice(self._game)
                return self._advice.clock(seats, seat, increment, len(self._served.history))
        can_be_stopped = isinstance(self._agent.for_game(self._game), MCTS | AlphaBeta)
        return Clock(UNTIL_TOLD, UNTIL_TOLD) if self._is_endless and can_be_stopped else None

    def _should_stop(self, waits: bool = False) -> bool:
        while not self._is_stopped and (command := self._inbox.peek(waits)) in ("isready", "stop"):
            self._inbox.take()
            self._is_stopped = command == "stop"
            if command == "isready":
                self._say("readyok")
        # A script that is piped in ends long before its searches do.
        return self._is_stopped or (self._is_endless and self._inbox.peek(False) is not None)

    def _announce(self, result: SearchResult, seconds: float) -> None:
        self._served.complete(result)
        score = "" if result.value is None else f" {protocols.score(result.value)}"
        line = " ".join(map(protocols.word, result.line_names()))
        whole = (
            f"info string {json_text.dumps(strict(result.to_json()))}\n" if self._sends_json else ""
        )
        self._say(
            f"{whole}info{score} nodes {result.iterations} time {round(1000 * seconds)} pv {line}\n"
            f"bestmove {protocols.word(result.name(result.move))}"
        )


def _numbers(words: list[str]) -> dict[str, int]:
    pairs = itertools.pairwise(words)
    wanted = [pair for pair in pairs if pair[0] in _LIMITS or pair[0].endswith(("time", "inc"))]
    return {key: read_value(key, text, int) for key, text in wanted}
