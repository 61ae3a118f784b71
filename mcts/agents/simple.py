"""Agents that do no search of ours."""

from dataclasses import dataclass, field
from typing import Any

from mcts.agents.base import Agent
from mcts.agents.telling import ask, follows_games
from mcts.checking.ready import ready_game
from mcts.game import Game, State, require_choice
from mcts.search.result import SearchResult
from mcts.search.turns import Turn
from mcts.support.origins import as_written
from mcts.support.seeds import derive_seed, resolve_seed


@dataclass(frozen=True)
class RandomAgent(Agent):
    """Plays a uniformly random legal move."""

    def search(self, game: Game, state: State, seed: int | None = None) -> SearchResult:
        game = ready_game(game)
        moves, seed = require_choice(game, state), resolve_seed(seed)
        return SearchResult(
            moves[derive_seed(seed) % len(moves)], seed=seed, game=game, state=state
        )


@dataclass(frozen=True)
class UserAgent(Agent):
    """Any object with `search(game, state, seed)` that returns a move or a SearchResult."""

    agent: Any
    _started: list[Game] = field(default_factory=list, init=False, repr=False, compare=False)

    named_after = "agent"

    def start_up(self, game: Game) -> None:
        game = as_written(game)
        if hasattr(self.agent, "start_up") and not any(game is each for each in self._started):
            self.agent.start_up(game)
            self._started.append(game)

    def search(self, game: Game, state: State, seed: int | None = None) -> SearchResult:
        return self._ask_user(game, Turn(0, state, resolve_seed(seed)))

    def _ask_user(self, game: Game, turn: Turn) -> SearchResult:
        self.start_up(game)
        answer = ask(self.agent, game, turn)
        result = answer if isinstance(answer, SearchResult) else SearchResult(answer)
        result.seed, result.game, result.state = turn.seed, game, turn.state
        return result

    def follower(self) -> Any:
        return self.agent if follows_games(self.agent) else None

    def time_budget(self) -> float | None:
        return getattr(self.agent, "seconds", None)
