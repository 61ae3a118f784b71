"""The MCTS agent: the settings of the one search."""

import time
from dataclasses import KW_ONLY, dataclass
from typing import Any

from mcts.agents.base import Agent, Turn
from mcts.agents.recycling import Recycler
from mcts.checking.ready import ready_game
from mcts.errors import InputError, require_int, require_number, require_positive, unknown
from mcts.game import Game, State, player_count, require_choice
from mcts.native.marks import is_compiled
from mcts.native.memory import LANES
from mcts.search.anytime import AnytimeSearch
from mcts.search.assembly import prepared, trees_that_fit
from mcts.search.result import SearchResult
from mcts.search.searcher import Searcher
from mcts.search.tree import MAX_VISITS
from mcts.specs.loading import load_part
from mcts.specs.registry import FINAL, PLAYOUT, POLICY
from mcts.support.seeds import resolve_seed

DEFAULT_ITERATIONS = 1000
PARALLEL_MODES = ("leaf", "root", "tree")
_WIDTH = 32  # searches that advance in step
_ITERATIONS_IN_STEP = 800_000  # more, over all lanes, and the trees crowd each other out of cache
_KEPT_BYTES = 2**24  # a larger tree is given back after `search`

_searchers: Recycler[Searcher] = Recycler()


@dataclass(frozen=True)
class MCTS(Agent):
    """Monte Carlo tree search. The defaults are the textbook's; docs/reference.md has each key."""

    policy: Any = "uct"
    _: KW_ONLY
    playout: Any = "random"
    final: Any = None
    iterations: int | None = None
    seconds: float | None = None
    solver: bool = False
    reuse: bool = False
    transpositions: bool = False
    cutoff: int | None = None
    minimax: float = 0.0
    tree_depth: int | None = None
    evaluator: Any = None
    batch: int = 1
    threads: int = 1
    parallel: str = "root"
    playouts: int | None = None
    memory: float = 1024

    named_after = "policy"

    def __post_init__(self) -> None:
        object.__setattr__(self, "policy", load_part(POLICY, self.policy))
        object.__setattr__(self, "playout", load_part(PLAYOUT, self.playout))
        object.__setattr__(self, "parallel", str(self.parallel).lower())
        if self.final is not None:
            object.__setattr__(self, "final", load_part(FINAL, self.final))
        self._check_ranges()
        self._check_combination()

    def _check_ranges(self) -> None:
        limits = {
            "iterations": (1, MAX_VISITS),
            "cutoff": (0, 10**6),
            "tree_depth": (1, 10**6),
            "batch": (1, LANES),
            "threads": (1, 1024),
            "playouts": (1, LANES),
        }
        for key, (low, high) in limits.items():
            if getattr(self, key) is not None:
                require_int(key, getattr(self, key), low, high)
        if self.seconds is not None:
            require_positive("seconds", self.seconds)
        require_number("minimax", self.minimax, 0, 1)
        require_number("memory", self.memory, 0.001, 10**6)
        if self.parallel not in PARALLEL_MODES:
            raise unknown("kind of parallelism", self.parallel, PARALLEL_MODES)

    def _check_combination(self) -> None:
        many_playouts = self.playouts_per_leaf() > 1
        if self.batch * self.playouts_per_thread() > LANES:
            raise InputError(f"batch times playouts must be at most {LANES}")
        if self.parallel == "leaf" and self.batch > 1:
            raise InputError("parallel=leaf plays out one leaf at a time, so batch must be 1")
        if many_playouts and "amaf" in getattr(self.policy, "needs", ()):
            raise InputError(
                "grave learns from one playout an iteration; it has no leaf parallelism"
            )
        if self.evaluator is not None:
            if not callable(self.evaluator):
                raise InputError(f"evaluator must be callable, not {self.evaluator!r}")
            if (
                many_playouts
                or self.cutoff is not None
                or self.playout != load_part(PLAYOUT, "random")
            ):
                raise InputError(
                    "an evaluator replaces playouts, so their settings cannot be given"
                )
        if hasattr(self.policy, "check_agent"):
            self.policy.check_agent(self)

    def iteration_budget(self) -> int | None:
        return self.iterations or (None if self.seconds else DEFAULT_ITERATIONS)

    def time_budget(self) -> float | None:
        return self.seconds and self.seconds * (1 + getattr(self.final, "extra", 0))

    def playouts_per_thread(self) -> int:
        return self.playouts or (_WIDTH if self.parallel == "leaf" else 1)

    def playouts_per_leaf(self) -> int:
        return self.playouts_per_thread() * (self.threads if self.parallel == "leaf" else 1)

    def cores(self) -> int:
        return self.threads

    def depth_limit(self, game: Game) -> int:
        """The depth of a tree that is fixed from the start, or 0 if the tree grows."""
        depths = [getattr(part, "tree_depth", None) for part in (self, self.policy, game)]
        return min((depth for depth in depths if depth), default=0)

    def final_rule(self, game: Game) -> Any:
        if self.final is not None:
            return self.final
        default = getattr(self.policy, "final", "mean")
        if hasattr(game, "tree_depth") and isinstance(default, str):
            default = "maximin"
        return load_part(FINAL, default)

    def check(self, game: Game) -> None:
        game = ready_game(game)
        self.check_parts(game)
        if hasattr(self.policy, "check_budget") and (budget := self.iteration_budget()):
            self.check_budget(len(game.legal_moves(game.initial_state())), budget)

    def check_budget(self, moves: int, budget: int) -> None:
        if hasattr(self.policy, "check_budget"):
            self.policy.check_budget(moves, budget)

    def check_parts(self, game: Game) -> None:
        prepared(self.policy, game)
        prepared(self.playout, game)
        name = type(game).__name__
        if (self.cutoff is not None or self.minimax > 0) and not hasattr(game, "heuristic"):
            raise InputError(f"cutoff and minimax need a game with a `heuristic`; {name} has none")
        if self.minimax > 0 and player_count(game) != 2:
            raise InputError(f"minimax needs two players, and {name} has {player_count(game)}")
        parts = (game, self.policy, self.playout)
        if self.parallel == "leaf" and self.threads > 1 and not all(map(is_compiled, parts)):
            raise InputError(
                "parallel=leaf with threads needs a compiled game and compiled policies"
            )

    def lanes(self, game: Game) -> int:
        budget = self.iteration_budget()
        if self.seconds or budget is None or self.threads > 1:
            return 1
        most = trees_that_fit(self, game, budget) if self.reuse else LANES
        return max(1, min(LANES, most, _ITERATIONS_IN_STEP // budget))

    def player(self, game: Game, slots: int = 1) -> Searcher:
        self.check(game)
        budget = self.iteration_budget()
        most = budget and int(budget * (1 + getattr(self.final, "extra", 0)))
        return self.searcher(game, slots, most)

    def searcher(
        self, game: Game, slots: int, most: int | None, extra: Any = None, in_step: bool = False
    ) -> Searcher:
        """Trees for `slots` games, each big enough for `most` iterations (None: for `memory`).

        Searches advance in step where that is faster, or if `in_step` asks for it.
        """
        game = ready_game(game)
        self.check_parts(game)
        useful = (
            LANES if in_step or self.evaluator else _WIDTH if hasattr(game, "branch_free") else 1
        )
        lanes_each = self.batch * self.playouts_per_thread()
        fitting = min(LANES // lanes_each, trees_that_fit(self, game, most))
        width = 1 if self.seconds or self.threads > 1 else min(slots, useful, fitting)
        return Searcher(self, game, slots, width, most, extra)

    def search(self, game: Game, state: State, seed: int | None = None) -> SearchResult:
        searcher = _searchers.take(self, game) or self.player(ready_game(game))
        moves, seed = require_choice(searcher.game, state), resolve_seed(seed)
        started = time.perf_counter()
        searcher.new_game(0)
        searcher.start([Turn(0, state, seed)])
        searcher.spend_budget(started)
        result = searcher.result(state, moves)
        result.seconds, result.seed = time.perf_counter() - started, seed
        if result.tree_bytes < _KEPT_BYTES:
            _searchers.keep(self, game, searcher)
        return result

    def start(self, game: Game, state: State, seed: int | None = None) -> AnytimeSearch:
        """A search that can be run, paused, read and continued."""
        return AnytimeSearch(self.searcher(game, 1, None), state, seed)
