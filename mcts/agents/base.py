"""What an agent is: immutable settings that make a `Player` for each set of games."""

import copy
import functools
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from mcts.agents.telling import ask, follows_games
from mcts.errors import InputError, require_int
from mcts.game import Game, State
from mcts.game.stalls import DEFAULT_TIMEOUT
from mcts.search.result import SearchResult
from mcts.search.turns import Decision, Lesson, Turn
from mcts.support.origins import as_written, users_parts
from mcts.support.snapshots import has_changed, snapshot


@dataclass(frozen=True)
class Agent:
    """Base class of agents. A subclass needs only `search`."""

    name: str | None = field(default=None, kw_only=True)

    is_interactive: ClassVar[bool] = False
    is_program: ClassVar[bool] = False  # it runs in a process of its own

    def search(self, game: Game, state: State, seed: int | None = None) -> SearchResult:
        """Choose a move, remembering nothing."""
        raise NotImplementedError

    def search_turn(self, game: Game, turn: Turn) -> SearchResult:
        """`search`, for callers that also know the moves so far and the clock."""
        if not self.has_users_code:
            return self.search(game, turn.state, turn.seed)
        before, started = snapshot(turn.state), time.perf_counter()
        result, seconds = self._ask_user(game, turn), time.perf_counter() - started
        if not isinstance(result, SearchResult):
            raise InputError(f"an Agent's search() must return a SearchResult, not {result!r:.60}")
        if has_changed(before, snapshot(turn.state)):
            raise InputError("the agent changed the state that it was given; it must change a copy")
        require_int("the iterations in the agent's result", result.iterations, 0)
        result.seconds = seconds
        return result

    def _ask_user(self, game: Game, turn: Turn) -> Any:
        return ask(self, game, turn)

    def on_clock(self) -> "Agent":
        """The same agent, ready to think for as long as each turn's clock says."""
        return self

    def follower(self) -> Any:
        """The user's object, if it wants to hear of the start or the end of each game."""
        return self if follows_games(self) else None

    def apart(self) -> "Agent":
        """For another seat. An agent that keeps notes through a game is copied."""
        return self if self.follower() is None else copy.deepcopy(self)

    def start_up(self, game: Game) -> None:
        """Load what is needed to play this game."""

    def for_game(self, game: Game) -> "Agent":
        """The agent that really plays this game: this one, unless it is a preset."""
        return self

    def check(self, game: Game) -> None:
        """Raise InputError, with the reason, if this agent cannot play this game."""

    def lanes(self, game: Game) -> int:
        """The most games that this agent should play at once."""
        return 1 if self.time_budget() or self.follower() is not None else 64

    def cores(self) -> int:
        """How many cores one search keeps busy."""
        return 1

    def time_budget(self) -> float | None:
        """Seconds for each move, if the agent plays on a clock."""
        return getattr(self, "seconds", None)

    @functools.cached_property
    def has_users_code(self) -> bool:
        return bool(users_parts(self))

    def player(self, game: Game, slots: int = 1) -> "Player":
        """The memory for one seat in each of `slots` games. Any compiling happens here."""
        return Player(self, game) if self.follower() is None else FollowingPlayer(self, game, slots)


class Player:
    """Plays one seat in several games at once. No game's moves depend on the other games."""

    searches_in_step = False  # whether `choose` gains from being given many turns
    follows_games = False
    timeout = DEFAULT_TIMEOUT  # how long to wait for another program, where no clock says

    def __init__(self, agent: Any, game: Game) -> None:
        self.agent = agent
        self.game = game

    def start_up(self) -> None:
        """Load what the agent needs. A match calls this off the clock, before the first move."""
        self.agent.start_up(self.game)

    def new_game(self, slot: int) -> None:
        """Forget the game that was in this slot."""

    def result(self, turn: Turn) -> SearchResult:
        """A move, with all that was found."""
        return self.agent.search_turn(self.game, turn)

    def choose(self, turns: Sequence[Turn]) -> list[Decision]:
        """A move for each turn. The turns are in different slots."""
        found = map(self.result, turns)
        return [Decision(r.move, r.iterations, r.value, r.seconds or None) for r in found]

    def lessons(self, turns: Sequence[Turn]) -> list[Lesson]:
        """As `choose`, for self-play. An agent that counts no visits is sure of its move."""
        found = []
        for turn, result in zip(turns, map(self.result, turns)):
            total = sum(each.visits for each in result.moves)
            shares = dict.fromkeys(self.game.legal_moves(turn.state), 0.0)
            shares |= {each.move: each.visits / total for each in result.moves if total}
            decision = Decision(result.move, result.iterations, result.value)
            found.append(Lesson(decision, shares if total else shares | {result.move: 1.0}))
        return found

    def evaluator_seconds(self) -> float:
        """So far, in the user's evaluator."""
        return 0.0

    def start_game(self, slot: int, seat: int) -> None:
        """Called off the clock, if the player `follows_games`."""

    def end_game(self, slot: int, state: State, rewards: Sequence[float]) -> None:
        """Likewise. The rewards are in the game's own units."""

    def close(self) -> None:
        """End any process that the player started."""


class FollowingPlayer(Player):
    """For an agent that keeps its own notes through a game. Each further seat gets a copy of it."""

    follows_games = True

    def __init__(self, agent: Agent, game: Game, slots: int) -> None:
        super().__init__(agent, game)
        self._agents = [agent, *(agent.apart() for _ in range(slots - 1))]
        self._has_started = False

    def start_up(self) -> None:
        for agent in () if self._has_started else self._agents:
            agent.start_up(self.game)
        self._has_started = True

    def result(self, turn: Turn) -> SearchResult:
        return self._agents[turn.slot].search_turn(self.game, turn)

    def start_game(self, slot: int, seat: int) -> None:
        self.start_up()
        if hasattr(follower := self._agents[slot].follower(), "start_game"):
            follower.start_game(
                as_written(self.game), getattr(self.game, "seat_names", range(seat + 1))[seat]
            )

    def end_game(self, slot: int, state: State, rewards: Sequence[float]) -> None:
        if hasattr(follower := self._agents[slot].follower(), "end_game"):
            follower.end_game(as_written(self.game), state, list(rewards))
