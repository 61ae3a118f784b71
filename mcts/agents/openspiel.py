"""OpenSpiel's C++ searches as one of our agents."""

import functools
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from mcts.agents.base import Agent, Player
from mcts.agents.counterparts import counterpart
from mcts.errors import InputError, import_extra, require_int, require_number, require_positive
from mcts.game import Game, Move, State, require_choice, reward_range
from mcts.game.hiding import is_hidden
from mcts.search.result import MoveResult, SearchResult
from mcts.search.turns import Turn
from mcts.support.seeds import derive_seed, resolve_seed

_MOST_ITERATIONS = 2**31 - 1
_NO_CLOCK = -1.0
_SHARE_OF_A_CLOCK = 0.9
_SHORTEST_SEARCH = 0.001  # ISMCTSBot fails unless it has time for two iterations
_TRUSTED_PROBE = 0.01  # the share of the time that a search must take for its rate to be believed


@dataclass(frozen=True)
class OpenSpielAgent(Agent):
    """OpenSpiel's C++ MCTSBot with random rollouts, or with hidden information its ISMCTSBot.

    `c` is on our scale: where rewards are -1 and 1, its uct_c=2 is c=1.
    """

    c: float = 1.0
    iterations: int | None = None
    seconds: float | None = None
    solver: bool = False
    rollouts: int = 1
    memory: int = 1024

    def __post_init__(self) -> None:
        require_number("c", self.c, 0)
        require_int("rollouts", self.rollouts, 1, 10**6)
        require_int("memory", self.memory, 1, 10**6)
        if self.iterations is not None:
            require_int("iterations", self.iterations, 2, _MOST_ITERATIONS)
        if self.seconds is not None:
            require_positive("seconds", self.seconds)

    def check(self, game: Game) -> None:
        kind, pyspiel = counterpart(game).spiel.get_type(), import_extra("pyspiel", "openspiel")
        if kind.reward_model != pyspiel.GameType.RewardModel.TERMINAL:
            raise InputError("OpenSpiel's MCTS needs a game that pays only at its end")
        if is_hidden(game) and (self.solver or (self.seconds and self.iterations)):
            raise InputError("OpenSpiel's ISMCTSBot has no solver, and takes only one budget")

    def player(self, game: Game, slots: int = 1) -> Player:
        return (_InformationSetPlayer if is_hidden(game) else _OpenSpielPlayer)(self, game)

    def search(self, game: Game, state: State, seed: int | None = None) -> SearchResult:
        require_choice(game, state)
        return self.search_turn(game, Turn(0, state, resolve_seed(seed)))

    def search_turn(self, game: Game, turn: Turn) -> SearchResult:
        if not hasattr(game, "spiel") and not _has_history(game, turn):
            raise InputError(
                "the openspiel agent needs the moves that led to this position; "
                "give mcts.analyse those as `moves`, not the state"
            )
        return self.player(game).result(turn)


def _moves_so_far(game: Any, turn: Turn) -> Sequence[Move]:
    """A turn's history leaves out the deal, but its state has one that fits."""
    if is_hidden(game):
        return [*game.deal(turn.state), *(move for move in turn.history if move is not None)]
    return turn.history


def _has_history(game: Game, turn: Turn) -> bool:
    return turn.state == functools.reduce(
        game.play, _moves_so_far(game, turn), game.initial_state()
    )


def _search_within(search: Callable[[int, float], Any], iterations: int, seconds: float) -> Any:
    """The root of a search that ends at whichever limit comes first.

    OpenSpiel ignores its iterations once it has a clock, so short searches find the nearer limit.
    """
    deadline, size = time.perf_counter() + seconds, 2
    while True:
        started = time.perf_counter()
        root = search(size, _NO_CLOCK)
        now = time.perf_counter()
        fitting = int(size * (deadline - now) / max(now - started, 1e-9))
        if size == iterations or root.explore_count < size or fitting <= size:
            return root
        if now - started < _TRUSTED_PROBE * seconds and fitting < 2 * iterations:
            size = min(2 * size, iterations)
        elif 4 * fitting >= iterations:  # a clock might run past the iterations
            size = min(fitting, iterations)
        else:
            root = search(_MOST_ITERATIONS, deadline - now)
            return root if root.explore_count <= iterations else search(iterations, _NO_CLOCK)


class _OpenSpielPlayer(Player):
    def __init__(self, agent: OpenSpielAgent, game: Game) -> None:
        super().__init__(agent, game)
        self._pyspiel, self._twin = import_extra("pyspiel", "openspiel"), counterpart(game)

    def _their_state(self, turn: Turn) -> Any:
        if hasattr(self.game, "spiel"):
            return turn.state
        state = self._twin.spiel.new_initial_state()
        for move in (*self._twin.first_actions, *_moves_so_far(self.game, turn)):
            state.apply_action(self._twin.action(state.current_player(), move))
        return state

    def _seconds(self, turn: Turn) -> float | None:
        """OpenSpiel frees its tree after its time is up."""
        clock = turn.clock and turn.clock._replace(seconds=_SHARE_OF_A_CLOCK * turn.clock.seconds)
        return turn._replace(clock=clock).seconds(self.agent.seconds)

    def _root(self, state: Any, seed: int, seconds: float | None) -> Any:
        agent, spiel = self.agent, self._twin.spiel

        def search(iterations: int, seconds: float) -> Any:
            return self._pyspiel.MCTSBot(
                spiel,
                self._pyspiel.RandomRolloutEvaluator(agent.rollouts, seed),
                agent.c * (spiel.max_utility() - spiel.min_utility()),
                iterations,
                agent.memory,
                agent.solver,
                seed ^ 1,
                False,
                max_wall_clock_time=seconds,
            ).mcts_search(state)

        if seconds is None:
            return search(agent.iterations or 1000, _NO_CLOCK)
        if agent.iterations is None:
            return search(_MOST_ITERATIONS, seconds)
        return _search_within(search, agent.iterations, seconds)

    def result(self, turn: Turn) -> SearchResult:
        (spiel, action, _), state = self._twin, self._their_state(turn)
        low, span = spiel.min_utility(), spiel.max_utility() - spiel.min_utility()
        started = time.perf_counter()
        root = self._root(state, derive_seed(turn.seed) % 2**31, self._seconds(turn))
        player = state.current_player()
        children = {child.action: child for child in root.children}
        chosen = root.best_child().action if children else state.legal_actions()[0]
        result = SearchResult(None, None, root.explore_count, [], game=self.game, state=turn.state)
        for move in self.game.legal_moves(turn.state):
            child = children.get(action(player, move))
            visits = child.explore_count if child else 0
            value = (child.total_reward / visits - low) / span if child and visits else None
            result.moves = [*result.moves, MoveResult(move, visits, value)]
            if action(player, move) == chosen:
                result.move, result.value, result.line = move, value, [move]
        result.seconds, result.seed = time.perf_counter() - started, turn.seed
        return result


class _InformationSetPlayer(_OpenSpielPlayer):
    """Plays the most visited move, as ours do. The bot tells only each move's share of visits."""

    def result(self, turn: Turn) -> SearchResult:
        agent, state, started = self.agent, self._their_state(turn), time.perf_counter()
        (low, high), seed = reward_range(self.game) or (0, 1), derive_seed(turn.seed) % 2**31
        seconds, iterations = self._seconds(turn), agent.iterations or 1000
        kind = self._twin.spiel.get_type()
        bot = self._pyspiel.ISMCTSBot(
            seed,
            self._pyspiel.RandomRolloutEvaluator(agent.rollouts, seed ^ 1),
            agent.c * (high - low),
            iterations,
            use_observation_string=not kind.provides_information_state_string,
            max_wall_clock_time=_NO_CLOCK if seconds is None else max(seconds, _SHORTEST_SEARCH),
        )
        shares = dict(bot.get_policy(state))
        if seconds is not None:
            fractions = (Fraction(share).limit_denominator(10**7) for share in shares.values())
            iterations = 1 + math.lcm(*(each.denominator for each in fractions))
        moves = [
            MoveResult(move, round(shares[move] * (iterations - 1)), None)
            for move in self.game.legal_moves(turn.state)
        ]
        best = max(shares, key=shares.__getitem__)
        result = SearchResult(
            best, None, iterations, moves, line=[best], game=self.game, state=turn.state
        )
        result.seconds, result.seed = time.perf_counter() - started, turn.seed
        return result
