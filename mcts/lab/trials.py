"""The runs of a comparison, as a worker does them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mcts.agents.tree_search import MCTS
from mcts.errors import InputError
from mcts.exact.solving import ExactSolver
from mcts.game import Game, Move, State
from mcts.native.memory import LANES, zeros
from mcts.policies.selection.lucb import Threshold
from mcts.search.searcher import Searcher
from mcts.search.turns import Turn
from mcts.support.origins import users_parts
from mcts.support.seeds import derive_seed

EQUAL = 1e-9  # values this close are equally good
_SAMPLES_IN_STEP = 2_000_000

# What is measured of each run.
ERROR, SIMPLE_REGRET, CUMULATIVE_REGRET, SAMPLES, CAPPED = range(5)


class Problem(NamedTuple):
    state: State
    moves: Sequence[Move]
    values: Sequence[float]  # exact


def solved_problem(solver: ExactSolver, state: State) -> Problem:
    solution = solver.solve(state)
    if not solution.solved:
        raise InputError(
            f"compare needs the exact value of each move, but this was {solution.reason}"
        )
    moves, _, values, _ = zip(*solution.moves)
    return Problem(state, moves, values)


class Confidence(NamedTuple):
    rule: type
    threshold: Threshold
    tolerance: float


@dataclass
class Sums:
    """Sums over runs, by policy, budget and measure; and of visits, by move and reply."""

    first: np.ndarray
    second: np.ndarray
    visits: np.ndarray
    seconds: np.ndarray
    widest_gap: float  # between a best move and a worst, which bounds the simple regret
    runs: int

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(
            self.first + other.first,
            self.second + other.second,
            self.visits + other.visits,
            self.seconds + other.seconds,
            max(self.widest_gap, other.widest_gap),
            self.runs + other.runs,
        )


@dataclass
class Trials:
    game: Game
    agents: Sequence[MCTS]
    budgets: Sequence[int]  # rising; with `confidence`, just the cap
    problems: Sequence[Problem]  # taken in turn
    is_fresh: bool  # each run draws its own problem instead
    confidence: Confidence | None
    seed: int
    runs: int
    leaf_shape: tuple[int, int]  # the moves and replies whose visits are counted
    _searchers: list[Searcher] = field(default_factory=list)
    _solver: ExactSolver | None = None

    def run(self, line: Any, blocks: range) -> tuple[list[Sums], float]:
        """One `Sums` for each block of runs, so that totals do not depend on the batches."""
        if not self._searchers:
            self._searchers = [self._searcher(agent) for agent in self.agents]
            self._solver = ExactSolver(self.game, memory=64) if self.is_fresh else None
        started = time.perf_counter()
        return [self._block(block) for block in blocks], time.perf_counter() - started

    @property
    def block_size(self) -> int:
        """Runs that advance in step. A run with a stopping rule rarely nears its cap."""
        samples = self.budgets[-1] // 20 if self.confidence else self.budgets[-1]
        return max(1, min(LANES, _SAMPLES_IN_STEP // (samples + 1)))

    def _searcher(self, agent: MCTS) -> Searcher:
        sure = self.confidence
        stopping = [sure.rule(*sure[1:], zeros(LANES, np.int64))] if sure else []
        return agent.searcher(self.game, self.block_size, self.budgets[-1], *stopping, in_step=True)

    def _block(self, block: int) -> Sums:
        runs = range(block * self.block_size, min((block + 1) * self.block_size, self.runs))
        problems = [self._problem(run) for run in runs]
        seeds = [derive_seed(self.seed, "run", run) for run in runs]
        shape = (len(self.agents), len(self.budgets))
        first, second = np.zeros((2, *shape, 5))
        gap = max(max(problem.values) - min(problem.values) for problem in problems)
        sums = Sums(
            first, second, np.zeros(shape + self.leaf_shape), np.zeros(shape), gap, len(runs)
        )
        for policy, searcher in enumerate(self._searchers):
            for start in range(0, len(runs), searcher.space.width):
                group = slice(start, start + searcher.space.width)
                self._search(searcher, problems[group], seeds[group], sums, policy)
        return sums

    def _problem(self, run: int) -> Problem:
        if self._solver:
            state = self.game.fresh_state(derive_seed(self.seed, "tree", run))  # type: ignore[attr-defined]
            return solved_problem(self._solver, state)
        return self.problems[run % len(self.problems)]

    def _search(
        self, searcher: Searcher, problems: list[Problem], seeds: list[int], sums: Sums, policy: int
    ) -> None:
        settings, (codes, gaps) = searcher.settings, _gaps(problems, searcher)
        # A part that may plan for its budget needs a search for each. Others just go on.
        may_plan = settings.root_policy is not None or bool(users_parts(self.agents[policy]))
        spent, seconds, started = 0, 0.0, time.perf_counter()
        for index, budget in enumerate(self.budgets):
            if may_plan or index == 0:
                self._start(searcher, problems, seeds, 0 if self.confidence else budget)
                spent, seconds = 0, 0.0
            searcher.run(budget - spent)
            spent = budget
            seconds += time.perf_counter() - started
            measures, visits = self._measure(searcher, codes, gaps)
            sums.first[policy, index] += measures.sum(axis=0)
            sums.second[policy, index] += (measures**2).sum(axis=0)
            sums.visits[policy, index] += visits
            sums.seconds[policy, index] += seconds
            started = time.perf_counter()

    def _start(
        self, searcher: Searcher, problems: list[Problem], seeds: list[int], plan: int
    ) -> None:
        for slot in range(len(problems)):
            searcher.new_game(slot)
        searcher.plan(plan)
        searcher.start([Turn(i, p.state, seed) for i, (p, seed) in enumerate(zip(problems, seeds))])
        if self.confidence:
            _stops(searcher)[:] = 0

    def _measure(self, searcher: Searcher, codes: np.ndarray, gaps: np.ndarray) -> tuple[Any, Any]:
        count, slots = len(codes), np.asarray(searcher.space.forest.slots)
        choices = searcher.choices()
        chosen, roots = choices["move"], searcher.root_slots()
        measures = np.zeros((count, 5))
        if self.confidence:
            stops = _stops(searcher)[:count]
            chosen = np.where(stops > 0, slots["move"][roots + stops], chosen)
            measures[:, CAPPED] = stops == 0
        moves, is_move = _children(slots, roots, roots, codes.shape[1])
        visits = slots["visits"][moves] * is_move
        measures[:, SIMPLE_REGRET] = (gaps * (codes == chosen[:, None])).sum(axis=1)
        tolerance = self.confidence.tolerance if self.confidence else 0.0
        measures[:, ERROR] = measures[:, SIMPLE_REGRET] > tolerance + EQUAL
        measures[:, CUMULATIVE_REGRET] = (gaps * visits).sum(axis=1)
        measures[:, SAMPLES] = choices["iterations"]
        if self.leaf_shape[0] == 0:
            return measures, 0
        rows = np.argsort(np.argsort([searcher.space.encode(m) for m in self.problems[0].moves]))
        if self.leaf_shape[1] == 1:
            return measures, visits.sum(axis=0)[rows, None]
        if searcher.space.forest.shape.transpositions:
            moves = np.where(
                slots["position"][moves], roots[:, None] + slots["position"][moves], moves
            )
        replies, is_reply = _children(slots, roots[:, None], moves, self.leaf_shape[1])
        counts = slots["visits"][replies] * is_reply
        counts[:, :, 0] += visits * ~is_reply[:, :, 0]  # a move without replies is itself a leaf
        return measures, counts.sum(axis=0)[rows]


def _stops(searcher: Searcher) -> np.ndarray:
    return np.asarray(searcher.settings.statistics[-1].stops)


def _gaps(problems: list[Problem], searcher: Searcher) -> tuple[np.ndarray, np.ndarray]:
    """Each problem's moves as sorted codes, and how far each falls short of the best; padded."""
    width = max(len(problem.moves) for problem in problems)
    codes, gaps = np.full((len(problems), width), 2**40), np.zeros((len(problems), width))
    for row, problem in enumerate(problems):
        if row and problem is problems[row - 1]:
            codes[row], gaps[row] = codes[row - 1], gaps[row - 1]
            continue
        best = max(problem.values)
        pairs = sorted(zip(map(searcher.space.encode, problem.moves), problem.values))
        codes[row, : len(pairs)] = [code for code, _ in pairs]
        gaps[row, : len(pairs)] = [best - value for _, value in pairs]
    return codes, gaps


def _children(slots: Any, roots: Any, parents: Any, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The slots of nodes' children in the order of their moves, padded, and which are real."""
    is_real = np.arange(width) < slots["width"][parents][..., None]
    found = (roots + slots["first"][parents])[..., None] + np.arange(width) * is_real
    order = np.argsort(np.where(is_real, slots["move"][found], 2**31 - 1), axis=-1, kind="stable")
    return np.take_along_axis(found, order, axis=-1), is_real
