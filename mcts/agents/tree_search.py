"""The MCTS agent: the settings of the one search."""

import time
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar

from mcts.agents.base import Agent
from mcts.agents.combinations import allows_one_observer, check_combination, check_on_game
from mcts.agents.recycling import Recycler
from mcts.agents.tree_player import TreePlayer
from mcts.checking.ready import ready_game
from mcts.compile.kernels import announcing
from mcts.errors import require_int, require_number, require_positive, unknown
from mcts.game import Game, Move, State, player_count, require_choice
from mcts.game.hiding import is_hidden
from mcts.game.sampling import is_sampled
from mcts.native.memory import LANES
from mcts.policies.backup.implicit_minimax import ImplicitMinimax
from mcts.policies.backup.solver import Solver
from mcts.search.anytime import AnytimeSearch
from mcts.search.parts import is_root_policy, load_part, load_policy, prepared
from mcts.search.result import SearchResult
from mcts.search.searcher import Searcher
from mcts.search.settings import Settings
from mcts.search.sizing import trees_that_fit
from mcts.search.staleness import settings_bindings
from mcts.search.tree import MAX_VISITS
from mcts.search.turns import UNTIL_TOLD, Turn
from mcts.specs.loading import spec_of
from mcts.specs.registry import BACKUP, EXPANSION, FINAL, PLAYOUT, POLICY, STATISTIC
from mcts.support.seeds import resolve_seed

DEFAULT_ITERATIONS = 1000
PARALLEL_MODES = ("leaf", "root", "tree")
OBSERVERS = ("multiple", "single")
_WIDTH = 32  # searches that advance in step
_ITERATIONS_IN_STEP = 800_000  # more, over all lanes, and the trees crowd each other out of cache
_KEPT_BYTES = 2**24  # a larger tree is given back after `search`
_PASSED_ON = (
    "seconds",
    "reuse",
    "transpositions",
    "cutoff",
    "batch",
    "threads",
    "parallel",
    "memory",
)

_searchers: Recycler[Searcher] = Recycler()


@dataclass(frozen=True)
class MCTS(Agent):
    """Monte Carlo tree search. The defaults are the textbook's; docs/reference.md has each key."""

    policy: Any = "uct"
    _: KW_ONLY
    expansion: Any = "full"
    playout: Any = "random"
    backup: Any = "mean"
    statistic: Any = None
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
    observers: str | None = None
    determinisations: int | None = None
    outcome_widening: float = 0.5

    named_after = "policy"
    part_kinds: ClassVar = {
        "policy": POLICY,
        "expansion": EXPANSION,
        "playout": PLAYOUT,
        "backup": BACKUP,
        "statistic": STATISTIC,
        "final": FINAL,
    }

    def __post_init__(self) -> None:
        for key, kind in self.part_kinds.items():
            if getattr(self, key) is not None or key not in ("statistic", "final"):
                object.__setattr__(self, key, load_part(kind, getattr(self, key)))
        object.__setattr__(self, "parallel", str(self.parallel).lower())
        object.__setattr__(self, "observers", self.observers and str(self.observers).lower())
        self._check_ranges()
        check_combination(self)

    def _check_ranges(self) -> None:
        limits = {
            "iterations": (1, MAX_VISITS),
            "cutoff": (0, 10**6),
            "tree_depth": (1, 10**6),
            "batch": (1, LANES),
            "threads": (1, 1024),
            "playouts": (1, LANES),
            "determinisations": (1, LANES),
        }
        for key, (low, high) in limits.items():
            if getattr(self, key) is not None:
                require_int(key, getattr(self, key), low, high)
        if self.seconds is not None:
            require_positive("seconds", self.seconds)
        require_number("minimax", self.minimax, 0, 1)
        require_number("memory", self.memory, 0.001, 10**6)
        require_number("outcome_widening", self.outcome_widening, 0, 1)
        if self.observers and self.observers not in OBSERVERS:
            raise unknown("kind of observers", self.observers, OBSERVERS)
        if self.parallel not in PARALLEL_MODES:
            raise unknown("kind of parallelism", self.parallel, PARALLEL_MODES)

    def iteration_budget(self) -> int | None:
        return self.iterations or (None if self.seconds else DEFAULT_ITERATIONS)

    def time_budget(self) -> float | None:
        return self.seconds and self.seconds * (1 + getattr(self.final, "extra", 0))

    def on_clock(self) -> "MCTS":
        return self if self.seconds else replace(self, seconds=UNTIL_TOLD)

    def playouts_per_thread(self) -> int:
        return self.playouts or (_WIDTH if self.parallel == "leaf" else 1)

    def cores(self) -> int:
        return self.threads

    def policies(self) -> tuple[Any, Any]:
        """The root policy or None, and the tree policy."""
        if not is_root_policy(self.policy):
            return None, self.policy
        below = getattr(self.policy, "policy", None)
        if below is None and self.evaluator:
            below = getattr(self.policy, "policy_for_evaluators", None)
        return self.policy, load_policy(below or "uct")

    def settings(self, game: Game, *statistics: Any) -> Settings:
        """What the search needs to know to play this game. Raises InputError if it cannot."""
        root_policy, policy = self.policies()
        statistics = (
            *[ImplicitMinimax(self.minimax)] * (self.minimax > 0),
            self.statistic,
            *statistics,
        )
        depths = [getattr(part, "tree_depth", None) for part in (self, policy, game)]
        uses_sets = is_hidden(game) and not self.determinisations
        settings = Settings(
            root_policy=prepared(root_policy, game),
            policy=prepared(policy, game),
            expansion=prepared(self.expansion, game),
            playout=prepared(self.playout, game),
            evaluator=self.evaluator,
            backup=prepared(self.backup, game),
            prover=Solver(player_count(game)) if self.solver else None,
            statistics=tuple(prepared(part, game) for part in statistics if part is not None),
            final=prepared(self._final_rule(game), game),
            iterations=self.iteration_budget(),
            tree_depth=min((depth for depth in depths if depth), default=0),
            playouts=self.playouts_per_thread(),
            observers=self._observers(game) if uses_sets else None,
            determinisations=self.determinisations or 1,
            outcome_widening=self.outcome_widening if is_sampled(game) and not uses_sets else None,
            model=self.learned_model(game),
            **{key: getattr(self, key) for key in _PASSED_ON},
        )
        check_on_game(self, settings, game)
        return settings

    def learned_model(self, game: Game) -> Any:
        """What takes the place of the game's heuristic, if anything does."""

    def _observers(self, game: Game) -> str:
        is_preferred = getattr(game, "observers", None) == "single" and allows_one_observer(self)
        return self.observers or ("single" if is_preferred else "multiple")

    def _final_rule(self, game: Game) -> Any:
        if self.final is not None:
            return self.final
        default = getattr(self.policy, "final", "mean")
        if hasattr(game, "tree_depth") and isinstance(default, str):
            default = "maximin"
        return load_part(FINAL, default)

    def check(self, game: Game) -> None:
        game = ready_game(game)
        self.settings(game)
        if hasattr(self.policy, "check_budget") and (budget := self.iteration_budget()):
            self.check_budget(len(game.legal_moves(game.initial_state())), budget)

    def check_budget(self, moves: int, budget: int) -> None:
        if hasattr(self.policy, "check_budget"):
            self.policy.check_budget(moves, budget)

    def lanes(self, game: Game) -> int:
        budget = self.iteration_budget()
        if self.seconds or budget is None or self.threads > 1:
            return 1
        most = (
            trees_that_fit(self.settings(ready_game(game)), game, budget) if self.reuse else LANES
        )
        return max(1, min(LANES, most, _ITERATIONS_IN_STEP // budget))

    def player(self, game: Game, slots: int = 1) -> TreePlayer:
        return TreePlayer(self, self._checked_searcher(game, slots))

    def _checked_searcher(self, game: Game, games: int, is_read: bool = False) -> Searcher:
        self.check(game)
        budget = self.iteration_budget()
        most = budget and int(budget * (1 + getattr(self.final, "extra", 0)))
        return self.searcher(game, games, most, is_read=is_read)

    def searcher(
        self,
        game: Game,
        games: int,
        most: int | None,
        *statistics: Any,
        in_step: bool = False,
        is_read: bool = False,
    ) -> Searcher:
        """Trees for several games, each big enough for `most` iterations (None: for `memory`).

        Searches advance in step where that is faster, or if `in_step` asks for it. One that
        `is_read` in full also keeps a puzzle's best line.
        """
        game = ready_game(game)
        settings = self.settings(game, *statistics)
        has_lines = not (is_hidden(game) or is_sampled(game) or hasattr(game, "tree_depth"))
        if is_read and player_count(game) == 1 and has_lines:
            settings = replace(settings, keeps_best_line=True)
        useful = (
            LANES
            if in_step or self.evaluator
            else _WIDTH
            if getattr(game, "branch_free", False)
            else 1
        )
        fitting = min(
            LANES // (settings.lanes_each * settings.playouts), trees_that_fit(settings, game, most)
        )
        is_alone = self.seconds or self.threads > 1 or settings.hears_moves
        width = 1 if is_alone else min(games, useful, fitting)
        with announcing(lambda: f"{spec_of(self)} for {spec_of(game)}"):
            searcher = Searcher(settings, game, games, width, most)
        searcher.bindings += settings_bindings(self, game)
        return searcher

    def search_turn(self, game: Game, turn: Turn) -> SearchResult:
        if self.has_users_code:
            return super().search_turn(game, turn)
        return self.search(game, turn.state, turn.seed, turn.history)

    def search(
        self, game: Game, state: State, seed: int | None = None, history: Sequence[Move] = ()
    ) -> SearchResult:
        """The moves in `history` count towards the game's `max_plies`."""
        searcher = _searchers.take(self, game) or self._checked_searcher(ready_game(game), 1, True)
        moves, seed = require_choice(searcher.game, state), resolve_seed(seed)
        started = time.perf_counter()
        searcher.new_game(0)
        searcher.start([Turn(0, state, seed, history)])
        searcher.think(started)
        result = searcher.result(state, moves)
        result.seconds, result.seed = time.perf_counter() - started, seed
        if result.tree_bytes < _KEPT_BYTES:
            _searchers.keep(self, game, searcher)
        return result

    def start(
        self, game: Game, state: State, seed: int | None = None, history: Sequence[Move] = ()
    ) -> AnytimeSearch:
        """A search that can be run, paused, read and continued."""
        return AnytimeSearch(
            self.searcher(game, 1, None, is_read=True), Turn(0, state, resolve_seed(seed), history)
        )
