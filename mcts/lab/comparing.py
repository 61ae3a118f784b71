"""`compare`: measures tree policies against exact answers."""

import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mcts.agents.naming import distinct_names
from mcts.agents.tree_search import MCTS
from mcts.arena.grids import entrants
from mcts.arena.openings import Openings
from mcts.checking.ready import ready_game
from mcts.display.progress import progress_bar
from mcts.display.showing import Result, strict
from mcts.errors import InputError, require_int, require_number, unknown
from mcts.exact.solving import ExactSolver
from mcts.game import CHANCE, Game, State, is_over, move_name, reward_range
from mcts.game.hiding import is_hidden
from mcts.game.positions import Positions, load_positions
from mcts.game.sampling import is_sampled
from mcts.lab import trials
from mcts.lab.given_means import given_problems
from mcts.lab.study import studying
from mcts.lab.totals import Totals
from mcts.lab.trials import Confidence, Problem, Sums, Trials, solved_problem
from mcts.policies.selection.lucb import LUCB, Threshold
from mcts.policies.stopping import BoundsStopping, ChernoffStopping
from mcts.search.tree import MAX_VISITS
from mcts.specs.loading import as_list, spec_of
from mcts.stats.intervals import Sample, named, proportion, unbounded_mean
from mcts.support.files import claiming, write_csv, write_rows
from mcts.support.interrupts import keeping
from mcts.workers.pool import Pool

DEFAULT_MAX_SAMPLES = 100_000
_STOPPING = {"chernoff": ChernoffStopping, "bounds": BoundsStopping}
_MOST_LEAVES = 2500
_SOLVE_SECONDS = 120.0
_PLOTS = ("error", "simple_regret", "cumulative_regret", "samples", "leaves")
_FILES = ("results.csv", "leaves.csv", *(f"{name}.png" for name in _PLOTS))


@dataclass
class Measurement:
    """One policy at one budget, with 95% intervals. Regrets are in the game's own rewards."""

    policy: str
    budget: int | None
    error: float
    error_low: float
    error_high: float
    simple_regret: float
    simple_regret_low: float
    simple_regret_high: float
    cumulative_regret: float
    cumulative_regret_low: float
    cumulative_regret_high: float
    samples: float
    samples_low: float
    samples_high: float
    capped: int  # runs that reached `max_samples` before they were sure
    seconds_per_run: float
    leaf_samples: dict[str, float]


@dataclass
class Comparison(Result):
    game: str
    runs: int
    confidence: float | None
    seed: int
    results: list[Measurement]
    seconds: float
    interrupted: bool = False

    def to_json(self) -> dict[str, Any]:
        return strict(asdict(self))

    def rows(self) -> list[dict[str, Any]]:
        return [
            {key: value for key, value in vars(row).items() if key != "leaf_samples"}
            | {"runs": self.runs}
            for row in self.results
        ]

    def save(self, out: str | Path) -> None:
        """Write results.csv, leaves.csv and the plots, to a folder that has none of them."""
        with claiming(out, _FILES):
            self._write(Path(out))

    def _write(self, folder: Path) -> None:
        from mcts.display.plots import save_comparison

        write_rows(folder / "results.csv", self.rows())
        leaves = [
            (r.policy, r.budget, *leaf) for r in self.results for leaf in r.leaf_samples.items()
        ]
        write_csv(folder / "leaves.csv", ("policy", "budget", "leaf", "samples"), leaves)
        save_comparison(self, folder)


def compare(
    game: Any,
    policies: Any,
    *more_policies: Any,
    budget: int | Iterable[int] | None = None,
    runs: int = 1000,
    confidence: float | None = None,
    threshold: str = "proven",
    stopping: str = "chernoff",
    tolerance: float = 0.0,
    max_samples: int = DEFAULT_MAX_SAMPLES,
    fresh: bool = False,
    means: Sequence[float] | None = None,
    moves: str | None = None,
    positions: Positions | None = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    progress: bool | None = None,
) -> Comparison:
    """How often each policy misses the best move, and its regret, at each budget.

    With `confidence` in place of a budget, each run samples until it is that sure of a move
    within `tolerance` of the best, or reaches `max_samples`. `fresh` draws a tree for each run.
    `means` are the moves' exact mean rewards, for a game that cannot be solved.
    """
    started, game = time.perf_counter(), ready_game(game)
    require_int("runs", runs, 1, 10**9)
    pool, budgets = Pool(workers, scheduler), _budgets(budget, confidence, max_samples)
    agents = entrants(as_list(policies, *more_policies))
    if not agents:
        raise InputError("name at least one policy to compare")
    names, sure = distinct_names(agents), None
    searchers = [_searcher(agent, name, game) for agent, name in zip(agents, names)]
    if confidence is not None:
        sure = _confidence(game, confidence, threshold, stopping, tolerance)
        searchers = [_with_threshold(agent, threshold, 1 - confidence) for agent in searchers]
    starts = load_positions(game, moves, positions)
    states = [position.state for position in starts]
    if fresh:
        if not hasattr(game, "fresh_state") or moves or positions:
            raise InputError("fresh needs a generated tree from its root, such as maximin:depth=2")
        states = [game.fresh_state(0)]
    for agent in searchers:
        agent.check_budget(max(len(game.legal_moves(state)) for state in states), budgets[0])
    plan = {"policies": list(map(spec_of, agents)), "budget": budgets, "fresh": fresh}
    plan |= {"confidence": confidence and [confidence, threshold, stopping, tolerance]}
    plan |= {"positions": Openings(0, [each.history for each in starts]).entry(game)["openings"]}
    given = given_problems(game, starts, means)
    plan |= {"means": list(given[0].values)} if given else {}
    with studying("compare", out, seed, plan, game, agents, _FILES) as study:
        seed, problems = study.seed, given or _solved(game, states)
        runs = -(-runs // len(problems)) * len(problems)
        leaves = _leaf_names(game, problems[0]) if len(problems) == 1 and not fresh else []
        shape = (len(leaves), max(map(len, leaves), default=0))
        job = Trials(game, searchers, budgets, problems, fresh, sure, seed, runs, shape)
        totals = Totals(study, job)

        def so_far() -> Any:
            if (sums := totals.sums) is None:
                return None
            results = [
                _measurement(game, name, None if sure else samples, sums, (policy, index), leaves)
                for policy, name in enumerate(names)
                for index, samples in enumerate(budgets)
            ]
            seconds, is_cut = time.perf_counter() - started, sums.runs < runs
            result = Comparison(
                spec_of(game), sums.runs, confidence, seed, results, seconds, is_cut
            )
            if out is not None:
                result._write(Path(out))
            return result

        batches = pool.results(job, totals.missing_blocks())
        with (
            keeping(so_far),
            closing(batches),
            progress_bar(runs, "run", progress, totals.runs) as bar,
        ):
            for blocks in batches:
                totals.add(blocks)
                bar.update(totals.runs - bar.n)
        return so_far()


def _solved(game: Game, states: list[State]) -> list[Problem]:
    solver = ExactSolver(game, _SOLVE_SECONDS)
    return [solved_problem(solver, state) for state in states]


def _budgets(budget: Any, confidence: float | None, max_samples: int) -> list[int]:
    if (budget is None) == (confidence is None):
        raise InputError("give either a budget or a confidence")
    given = [max_samples] if budget is None else as_list(budget)
    for each in given or [None]:
        require_int("max_samples" if budget is None else "budget", each, 1, MAX_VISITS)
    return sorted(set(map(int, given)))


def _searcher(agent: Any, name: str, game: Game) -> MCTS:
    agent = agent.for_game(game)
    if not isinstance(agent, MCTS):
        raise InputError(f"compare measures tree policies and MCTS agents, and {name} is neither")
    if agent.iterations or agent.seconds or hasattr(agent.final, "extra") or agent.threads > 1:
        raise InputError(f"compare sets the budget: {name} cannot have its own, agree or threads")
    agent.settings(game)
    return replace(agent, reuse=False)  # each run is one search


def _confidence(
    game: Game, level: float, threshold: str, rule: str, tolerance: float
) -> Confidence:
    require_number("confidence", level, 1e-6, 1 - 1e-9)
    if (span := reward_range(game)) is None:
        raise InputError("confidence needs rewards within a reward_range; give a budget instead")
    low, high = span
    require_number("tolerance", tolerance, 0, (high - low) / 2)
    if getattr(game, "tree_depth", 3) > 2:
        raise InputError("confidence needs a bandit or a two-level tree; give a budget instead")
    if rule.lower() not in _STOPPING:
        raise unknown("stopping rule", rule, _STOPPING)
    scaled = tolerance / (high - low)
    return Confidence(_STOPPING[rule.lower()], Threshold.named(threshold, 1 - level), scaled)


def _with_threshold(agent: MCTS, threshold: str, delta: float) -> MCTS:
    """A default LUCB samples by the threshold that stops it."""
    if agent.batch > 1:
        raise InputError("confidence needs one sample at a time, so batch must be 1")
    return replace(agent, policy=LUCB(delta, threshold)) if agent.policy == LUCB() else agent


def _leaf_names(game: Game, problem: Problem) -> list[list[str]]:
    """For each move, its replies in a fixed tree, or else just itself."""
    rows = []
    for move in problem.moves:
        name, after = move_name(game, problem.state, move), game.play(problem.state, move)
        is_leaf = is_over(game, after) or game.player(after) == CHANCE
        if getattr(game, "tree_depth", 1) == 1 or is_leaf or is_sampled(game) or is_hidden(game):
            rows.append([name])
        else:
            rows.append(
                [f"{name} {move_name(game, after, each)}" for each in game.legal_moves(after)]
            )
    is_small = len(rows) * max(map(len, rows)) <= _MOST_LEAVES
    return rows if is_small else [[move_name(game, problem.state, move)] for move in problem.moves]


def _measurement(
    game: Game,
    name: str,
    budget: int | None,
    sums: Sums,
    cell: tuple[int, int],
    leaves: Sequence[Sequence[str]],
) -> Measurement:
    runs = sums.runs
    means = (sums.first[cell] / runs).tolist()
    variances = (sums.second[cell] / runs - np.square(means)).tolist()
    low, high = reward_range(game) or (0, 1)
    span = high - low

    def moments(measure: int) -> tuple[int, float, float]:
        return runs, means[measure], variances[measure]

    worst = sums.widest_gap or 1.0
    _, regret, spread = moments(trials.SIMPLE_REGRET)
    simple = Sample(runs, min(regret / worst, 1.0), max(spread, 0.0) / worst**2).interval()
    cumulative = unbounded_mean(*moments(trials.CUMULATIVE_REGRET))
    estimates = {
        "error": proportion(float(sums.first[cell][trials.ERROR]), runs),
        "simple_regret": [span * worst * each for each in simple],
        "cumulative_regret": [span * each for each in cumulative],
        "samples": unbounded_mean(*moments(trials.SAMPLES)),
    }
    return Measurement(
        name,
        budget,
        **{
            key: max(0.0, value)
            for measure, estimate in estimates.items()
            for key, value in named(measure, estimate).items()
        },
        capped=int(sums.first[cell][trials.CAPPED]),
        seconds_per_run=float(sums.seconds[cell] / runs),
        leaf_samples={
            leaf: float(sums.visits[cell][row, column] / runs)
            for row, names in enumerate(leaves)
            for column, leaf in enumerate(names)
        },
    )
