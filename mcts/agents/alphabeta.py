"""Alpha-beta with iterative deepening and a transposition table: the baseline for MCTS."""

import math
import random
import time
from dataclasses import dataclass

from mcts.agents.base import Agent, Player
from mcts.agents.recycling import Recycler
from mcts.checking.ready import habits_of, ready_game
from mcts.errors import InputError, require_int, require_number, require_positive
from mcts.exact.depth_first import NOT_A_DUEL
from mcts.exact.engine import DUEL, Engine, Interrupted
from mcts.game import Game, State, max_plies, player_count, require_choice
from mcts.game.hiding import require_exactness
from mcts.search.result import MoveResult, SearchResult
from mcts.search.turns import Turn
from mcts.support.seeds import resolve_seed

DEFAULT_NODES = 10_000
_engines: Recycler[Engine] = Recycler()


@dataclass(frozen=True)
class AlphaBeta(Agent):
    """Searches ever deeper until `depth`, `seconds` or `iterations` (nodes) runs out.

    At the horizon it uses the game's heuristic. Without one, it takes the game to be cut off.
    """

    depth: int | None = None
    iterations: int | None = None
    seconds: float | None = None
    memory: float = 128

    def __post_init__(self) -> None:
        for key in ("depth", "iterations"):
            if getattr(self, key) is not None:
                require_int(key, getattr(self, key), 1, 10**15)
        if self.seconds is not None:
            require_positive("seconds", self.seconds)
        require_number("memory", self.memory, 0.001, 10**6)

    def check(self, game: Game) -> None:
        name = type(game).__name__
        require_exactness(game, "alphabeta")
        if habits_of(ready_game(game)).has_chance:
            raise InputError(f"alphabeta needs a game without chance, and {name} has chance")
        if player_count(game) > 2:
            raise InputError(f"alphabeta needs at most two players, and {name} has more")

    def _engine(self, game: Game) -> Engine:
        if engine := _engines.take(self, game):
            return engine
        self.check(game)
        return Engine(game, DUEL, self.memory)

    def player(self, game: Game, slots: int = 1) -> Player:
        game = ready_game(game)
        _engines.keep(self, game, self._engine(game))
        return Player(self, game)

    def search(self, game: Game, state: State, seed: int | None = None) -> SearchResult:
        return self._search(game, state, resolve_seed(seed), self.seconds)

    def search_turn(self, game: Game, turn: Turn) -> SearchResult:
        if self.has_users_code:
            return super().search_turn(game, turn)
        return self._search(game, turn.state, turn.seed, turn.seconds(self.seconds))

    def _search(self, game: Game, state: State, seed: int, seconds: float | None) -> SearchResult:
        game = ready_game(game)
        legal = list(require_choice(game, state))
        engine, started = self._engine(game), time.perf_counter()
        engine.forget()
        engine.deadline = started + (seconds or math.inf)
        engine.node_limit = self.iterations or (
            math.inf if seconds or self.depth else DEFAULT_NODES
        )
        order = random.Random(seed).sample(range(len(legal)), len(legal))
        after = [game.play(state, move) for move in legal]
        value, is_proven = self._deepen(engine, game, game.player(state), after, order)
        best = legal[order[0]]
        result = SearchResult(best, value, engine.nodes, proven=is_proven, line=[best])
        # Alpha-beta only bounds the values of the other moves.
        result.moves = [
            MoveResult(move, 0, value, is_proven) if move is best else MoveResult(move, 0, None)
            for move in legal
        ]
        result.seconds, result.seed = time.perf_counter() - started, seed
        result.game, result.state = game, state
        _engines.keep(self, game, engine)
        return result

    def _deepen(
        self, engine: Engine, game: Game, player: int, after: list[State], order: list[int]
    ) -> tuple[float | None, bool]:
        """Keep the best move's rank at the front of `order`; returns its value, and if proven."""
        value = None
        for depth in range(min(self.depth or 10**6, max_plies(game))):
            best, is_guess = -1.0, False
            for move in list(order):
                try:
                    answer = engine.value(after[move], player, depth, best, 1.0)
                except Interrupted as stop:
                    if stop.status == NOT_A_DUEL:
                        raise InputError("alphabeta needs rewards that sum to a constant") from None
                    return value, False
                is_guess = answer.is_guess or (is_guess and answer.value < 1)
                # If every move loses, the one that looked best a ply earlier resists longest.
                if answer.value > best:
                    best, value = answer.value, (answer.value + 1) / 2
                    order.insert(0, order.pop(order.index(move)))
                if best >= 1:
                    break
            if not is_guess:
                return (best + 1) / 2, True
            if time.perf_counter() >= engine.deadline or engine.nodes >= engine.node_limit:
                break
        return value, False
