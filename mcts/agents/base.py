"""What an agent is: immutable settings that make a `Player` for each set of games."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from mcts.errors import InputError, require_int
from mcts.game import Game, State
from mcts.search.result import SearchResult
from mcts.search.turns import Decision, Turn
from mcts.support.origins import as_written, users_parts
from mcts.support.snapshots import has_changed, snapshot


@dataclass(frozen=True)
class Agent:
    """Base class of agents. A subclass needs only `search`."""

    name: str | None = field(default=None, kw_only=True)

    is_interactive: ClassVar[bool] = False

    def search(self, game: Game, state: State, seed: int | None = None) -> SearchResult:
        """Choose a move, remembering nothing."""
        raise NotImplementedError

    def search_turn(self, game: Game, turn: Turn) -> SearchResult:
        """`search`, for callers that also know the moves so far."""
        if not self.has_users_code:
            return self.search(game, turn.state, turn.seed)
        before, result = snapshot(turn.state), self.search(as_written(game), turn.state, turn.seed)
        if not isinstance(result, SearchResult):
            raise InputError(f"an Agent's search() must return a SearchResult, not {result!r:.60}")
        if has_changed(before, snapshot(turn.state)):
            raise InputError("the agent changed the state that it was given; it must change a copy")
        require_int("the iterations in the agent's result", result.iterations, 0)
        return result

    def start_up(self, game: Game) -> None:
        """Load what is needed to play this game."""

    def for_game(self, game: Game) -> "Agent":
        """The agent that really plays this game: this one, unless it is a preset."""
        return self

    def check(self, game: Game) -> None:
        """Raise InputError, with the reason, if this agent cannot play this game."""

    def lanes(self, game: Game) -> int:
        """The most games that this agent should play at once."""
        return 1 if self.time_budget() else 64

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
        return Player(self, game)


class Player:
    """Plays one seat in several games at once. No game's moves depend on the other games."""

    searches_in_step = False  # whether `choose` gains from being given many turns

    def __init__(self, agent: Any, game: Game) -> None:
        self.agent = agent
        self.game = game

    def start_up(self) -> None:
        """Load what the agent needs. A match calls this off the clock, before the first move."""
        self.agent.start_up(self.game)

    def new_game(self, slot: int) -> None:
        """Forget the game that was in this slot."""

    def choose(self, turns: Sequence[Turn]) -> list[Decision]:
        """A move for each turn. The turns are in different slots."""
        results = [self.agent.search_turn(self.game, turn) for turn in turns]
        return [Decision(result.move, result.iterations) for result in results]
