"""Another program as an agent, over UGI or UCI."""

import contextlib
import hashlib
import os
import re
import shlex
import shutil
import sys
import time
from dataclasses import dataclass, field
from typing import Any, Literal

from mcts.agents import protocols
from mcts.agents.base import Agent, Player
from mcts.agents.dialogue import Dialogue
from mcts.checking.ready import ready_game
from mcts.errors import Forfeit, InputError, require_int, require_positive, unknown
from mcts.game import Game, Move, State, player_count, require_choice
from mcts.game.notation import MoveReader, names_of
from mcts.search.result import SearchResult
from mcts.search.turns import Turn
from mcts.specs.syntax import write_value
from mcts.support.seeds import resolve_seed
from mcts.support.snapshots import has_changed, snapshot

DEFAULT_SECONDS = 0.1
_SCRIPT = re.compile(r"[^-=][^=]*\.(py|js|jar|sh|pl|rb)")
_LATE_SECONDS = 0.2  # past its limit, after which an engine is no longer waited for


@dataclass(frozen=True)
class Engine(Agent):
    """Another program, which speaks UGI or UCI. `option.NAME=VALUE` sets its options."""

    command: str
    protocol: Literal["ugi", "uci"] = "ugi"
    option: dict[str, str] = field(default_factory=dict, hash=False)
    seconds: float | None = None
    iterations: int | None = None
    depth: int | None = None
    fen: str | None = None
    log: str | None = None

    is_program = True
    unnamed_settings = ("log",)  # which change no move

    def __post_init__(self) -> None:
        is_list = isinstance(self.command, list | tuple)
        command = shlex.join(map(str, self.command)) if is_list else str(self.command)
        object.__setattr__(self, "command", command)
        object.__setattr__(self, "option", {k: write_value(v) for k, v in self.option.items()})
        if self.protocol not in protocols.PROTOCOLS:
            raise unknown("protocol", str(self.protocol), protocols.PROTOCOLS)
        for key in ("iterations", "depth"):
            if getattr(self, key) is not None:
                require_int(key, getattr(self, key), 1, 10**15)
        if self.seconds is not None:
            require_positive("seconds", self.seconds)
        if not "".join([*self.option, *self.option.values(), self.fen or ""]).isprintable():
            raise InputError("an engine's options and fen cannot hold control characters")

    def arguments(self) -> list[str]:
        """The program and its arguments. No shell ever sees them."""
        program, *arguments = command_words(self.command)
        if program.lower().endswith(".py") and os.path.isfile(program):
            return [sys.executable, "-u", os.path.abspath(program), *arguments]
        is_here = os.path.isfile(program)
        if program == "mcts" and not is_here:  # which need not be on the PATH
            return [sys.executable, "-P", "-m", "mcts", *arguments]
        if found := shutil.which(os.path.abspath(program) if is_here else program):
            return [found, *arguments]
        cause = "it is not executable" if is_here else "there is no such file or program"
        raise InputError(f"cannot run the engine {program}: {cause}")

    def contents(self) -> list[str]:
        """A digest of each file on the command line, so that a run notices a changed program."""
        program, *arguments = self.arguments()
        scripts = list(filter(_SCRIPT.fullmatch, arguments))
        digests = []
        for path in filter(os.path.isfile, [program] * (program != sys.executable) + scripts):
            with contextlib.suppress(OSError), open(path, "rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
        return digests

    def check(self, game: Game) -> None:
        protocols.require_full_view(game)
        for script in filter(_SCRIPT.fullmatch, self.arguments()[1:]):
            if not os.path.isfile(script):
                raise InputError(f"cannot run the engine {self.command}: there is no file {script}")
        if player_count(game) > len(protocols.PROTOCOLS[self.protocol].sides):
            raise InputError(f"{self.protocol} has no words for {player_count(game)} players")
        if self.option or self.log:
            with contextlib.closing(self.player(game)) as player, contextlib.suppress(Forfeit):
                player.greet(patience=5)

    def lanes(self, game: Game) -> int:
        return 1

    def cores(self) -> int:
        threads = {_plain(key): value for key, value in self.option.items()}.get("threads", "1")
        return max(1, int(threads)) if threads.isdecimal() else 1

    def player(self, game: Game, slots: int = 1) -> "EnginePlayer":
        return EnginePlayer(self, ready_game(game))

    def search(self, game: Game, state: State, seed: int | None = None) -> SearchResult:
        require_choice(game := ready_game(game), state)
        return self.search_turn(game, Turn(0, state, resolve_seed(seed)))

    def search_turn(self, game: Game, turn: Turn) -> SearchResult:
        if not turn.history and has_changed(snapshot(game.initial_state()), snapshot(turn.state)):
            raise InputError(
                "an engine needs the moves that led to this position; "
                "give mcts.analyse those as `moves`, not the state"
            )
        with contextlib.closing(self.player(game)) as player:
            player.start_game(0, game.player(turn.state))
            return player.result(turn)


class EnginePlayer(Player):
    """One process, which is started again after a fault."""

    follows_games = True

    def __init__(self, agent: Engine, game: Game) -> None:
        super().__init__(agent, game)
        self._protocol = protocols.PROTOCOLS[agent.protocol]
        self._dialogue: Dialogue | None = None
        self._never_starts: Forfeit | None = None
        self._has_own_budget = False
        self._reader = MoveReader(game)
        self._start = _start_of(game, agent.fen)

    def greet(self, patience: float) -> Dialogue:
        """Start the program, and set its options."""
        name = self._protocol.name
        self._dialogue = dialogue = Dialogue(self.agent.arguments(), self.agent.log)
        try:
            greeting = dialogue.ask(name, f"{name}ok", patience)
        except Forfeit as fault:
            hint = "; is protocol= right?" * (fault.reason == "hang")
            raise Forfeit(fault.reason, fault.detail + hint) from None
        self._has_own_budget = protocols.AUTHOR in greeting
        declared = {_plain(each): each for each in protocols.declared_options(greeting)}
        for key, value in self.agent.option.items():
            if declared and _plain(key) not in declared:
                raise unknown("option of the engine:", key, declared.values())
            protocols.require_in_range(greeting, declared.get(_plain(key), key), value)
            dialogue.tell(f"setoption name {declared.get(_plain(key), key)} value {value}")
        return dialogue

    def start_game(self, slot: int, seat: int) -> None:
        if self._never_starts:  # waiting for it in every game would hold the whole run up
            raise Forfeit(*self._never_starts.args)
        if self._dialogue is None:
            try:
                self.greet(self.timeout)
                self._ask("isready", "readyok", self.timeout)
            except InputError as fault:
                self.close()
                if isinstance(fault, Forfeit) and fault.reason == "hang":
                    self._never_starts = fault
                raise
        self._ask(f"{self._protocol.name}newgame\nisready", "readyok", self.timeout)

    def _ask(self, text: str, answer: str, patience: float, silence: str = "hang") -> list[str]:
        assert self._dialogue
        try:
            return self._dialogue.ask(text, answer, patience, silence)
        except BaseException:
            self.close()
            raise

    def result(self, turn: Turn) -> SearchResult:
        if self._dialogue is None:  # it failed in another seat, or outside a match
            self.start_game(turn.slot, 0)
        names = names_of(self.game, turn.history) if turn.names is None else turn.names
        moves = " ".join(names)
        if moves.count(" ") >= len(names) or not moves.isprintable():
            moves = " ".join(map(protocols.word, names))
        position = f"position {self._start} moves {moves}" if names else f"position {self._start}"
        patience, silence = self.timeout + (self.agent.seconds or 0), "hang"
        if turn.clock:
            patience, silence = turn.clock.left + turn.clock.margin + _LATE_SECONDS, "overtime"
        request, started = f"{position}\n{self._go(turn)}", time.perf_counter()
        lines = self._ask(request, "bestmove", patience, silence)
        seconds = time.perf_counter() - started
        answer = lines[-1].removeprefix("bestmove").partition(" ponder")[0].strip()
        try:
            move = self._move(turn.state, answer)
        except InputError:
            raise Forfeit("illegal move", f"it chose {answer[:100]!r}") from None
        nodes, value = protocols.reported(lines)
        return SearchResult(move, value, nodes, seconds=seconds, game=self.game, state=turn.state)

    def _move(self, state: State, answer: str) -> Move:
        """A name may have come with its spaces, or with remarks after it."""
        try:
            return self._reader.move(state, answer)
        except InputError:
            return self._reader.move(state, answer.partition(" ")[0])

    def _go(self, turn: Turn) -> str:
        agent, limits = self.agent, []
        if turn.clock and turn.clock.seats and not agent.seconds:
            limits.append(protocols.game_clock(self._protocol, turn.clock))
        elif seconds := turn.seconds(agent.seconds):
            limits.append(f"movetime {protocols.milliseconds(seconds)}")
        limits += [
            f"{k} {v}" for k, v in (("nodes", agent.iterations), ("depth", agent.depth)) if v
        ]
        if not (limits or self._has_own_budget):
            limits.append(f"movetime {protocols.milliseconds(DEFAULT_SECONDS)}")
        return " ".join(["go", *limits])

    def close(self) -> None:
        dialogue, self._dialogue = self._dialogue, None
        if dialogue:
            dialogue.close()


def command_words(command: str) -> list[str]:
    if os.path.isfile(command):  # whatever its name holds
        return [command]
    if command.startswith("(") and command.endswith(")"):  # which keep commas out of a spec's way
        return command_words(command[1:-1].strip())
    reader = shlex.shlex(command, posix=True)
    reader.whitespace_split, reader.commenters, reader.escape = True, "", ""  # as in C:\engines
    try:
        return list(reader) or [""]
    except ValueError as error:
        raise InputError(f"cannot read the command {command}: {str(error).lower()}") from None


def _plain(option: str) -> str:
    return re.sub(r"[\s_-]", "", option).lower()


def _start_of(game: Game, fen: str | None) -> str:
    """A board of python-chess knows its own FEN."""
    state: Any = game.initial_state()
    if fen is None and hasattr(state, "starting_fen") and state.fen() != state.starting_fen:
        fen = state.fen()
    return f"fen {fen}" if fen else "startpos"
