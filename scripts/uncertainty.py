"""Measures play with hidden information, beside OpenSpiel's ISMCTSBot, as Markdown tables."""

import collections
import functools
import statistics
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python import policy
from open_spiel.python.algorithms import exploitability

import mcts
from mcts.display.tables import count
from mcts.search.turns import fair_turn
from mcts.specs.syntax import with_settings
from scripts.bench.timing import Rows, histories, one_core, print_sections, rates, times

LEDUC = "openspiel:game=leduc_poker"
SEARCHES = ("uct:c=1,observers=multiple", "uct:c=1,observers=single", "uct:c=1,determinisations=20")
_KUHN_SEARCHES = 200


def _against_their_bot(game: str, spec: str, games: int, **budget: Any) -> str:
    """The mean over deals of what we earn less what it earns, in the same seats."""
    ours, theirs = (with_settings(each, budget) for each in (spec, "openspiel"))
    result = mcts.match(game, ours, theirs, games, seed=2027)
    gains: dict[int, list[float]] = collections.defaultdict(list)
    for record, row in zip(result.records, result.records.rows()):
        for seat, name in enumerate(record["seats"]):
            sign = 1 if name == result.agents[0] else -1
            gains[record["opening"]].append(2 * sign * row[f"reward_{seat}"])
    means = list(map(statistics.fmean, gains.values()))
    gain, half = statistics.fmean(means), 1.96 * statistics.stdev(means) / len(means) ** 0.5
    return f"{gain:+.2f} ± {half:.2f}"


def strength() -> Rows:
    yield "Against `openspiel`", "Hearts, 300 iterations", "Hearts, 5 ms", "Leduc, 300 iterations"
    for spec in SEARCHES:
        yield (
            f"`{spec}`",
            _against_their_bot("hearts", spec, 1000, iterations=300),
            _against_their_bot("hearts", spec, 600, seconds=0.005),
            _against_their_bot(LEDUC, spec, 4000, iterations=300),
        )


def speed() -> Rows:
    yield "Hearts, 1,000 iterations", "Iterations a second", "`ISMCTSBot`", "Ratio"
    game = mcts.load_game("hearts")
    lines = [line for plies in (1, 10, 20, 30) for line in histories(game, plies, 6)]
    states = [(functools.reduce(game.play, line, game.initial_state()), line) for line in lines]
    turns = [fair_turn(game, s, 0, line) for s, line in states if len(game.legal_moves(s)) > 1]

    def work(spec: str) -> Any:
        player = mcts.load_agent(spec).player(game)
        return lambda seed: sum(player.choose([t._replace(seed=seed)])[0].iterations for t in turns)

    with one_core():
        *ours, theirs = rates(*map(work, (*SEARCHES, "openspiel")))
    for spec, rate in zip(SEARCHES, ours):
        yield f"`{spec}`", count(rate), count(theirs), times(rate / theirs)


def _kuhn_policies(spec: str) -> list[Any]:
    """What the agent plays over many seeds, and its mean shares of visits."""
    game, spiel, agent = (
        mcts.load_game("kuhn-poker"),
        pyspiel.load_game("kuhn_poker"),
        mcts.load_agent(spec),
    )
    played, visited = policy.TabularPolicy(spiel), policy.TabularPolicy(spiel)
    for row, state in enumerate(played.states):
        history = state.history()
        ours = functools.reduce(game.play, history, game.initial_state())
        turns = (fair_turn(game, ours, seed, history) for seed in range(_KUHN_SEARCHES))
        results = [agent.search_turn(game, turn) for turn in turns]
        visits = np.sum([[move.visits for move in each.moves] for each in results], axis=0)
        bets = statistics.fmean(each.move for each in results)
        played.action_probability_array[row] = 1 - bets, bets
        visited.action_probability_array[row] = visits / visits.sum()
    return [exploitability.exploitability(spiel, each) for each in (played, visited)]


def kuhn() -> Rows:
    yield (
        "Exploitability at Kuhn poker",
        *(f"{n:,} iterations: moves / visits" for n in (100, 1000, 10_000)),
    )
    for spec in ("openspiel", *SEARCHES, "uct", "regret-matching"):
        found = [
            _kuhn_policies(with_settings(spec, {"iterations": n})) for n in (100, 1000, 10_000)
        ]
        yield f"`{spec}`", *(f"{moves:.3f} / {visits:.3f}" for moves, visits in found)


def mixing() -> Rows:
    yield "Iterations", "Mean shares of visits", "Largest error of one search: mean", "worst"
    equilibrium = np.array([1, 10, 5]) / 16
    for iterations in (1000, 10_000, 100_000, 300_000):
        spec, found = f"regret-matching:iterations={iterations}", []
        for seed in range(20):  # the second seat, after a move that it cannot see, and the first
            moves = "Rock" * (seed % 2)
            result = mcts.analyse("openspiel:game=matrix_brps", spec, moves=moves, seed=seed)
            found.append([move.visits / iterations for move in result.moves])
        errors = np.abs(found - equilibrium).max(axis=1)
        shares = " / ".join(f"{share:.3f}" for share in np.mean(found, axis=0))
        yield f"{iterations:,}", shares, f"{errors.mean():.3f}", f"{errors.max():.3f}"


if __name__ == "__main__":
    print_sections(__doc__, strength, speed, kuhn, mixing)
