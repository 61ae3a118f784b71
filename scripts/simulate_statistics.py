"""Simulates runs: how often intervals cover the truth, and how often the sequential test errs.

Usage: python -m scripts.simulate_statistics [RUNS]
"""

from typing import Annotated, NamedTuple

import numpy as np
import typer
from numpy.random import default_rng

from mcts.stats.elo import elo
from scripts.simulated_runs import Model, chips, duels, gambles, plan, races, scoreboard

RUNS: dict[str, tuple[dict, Model]] = {
    "Match, even": (plan(2), duels([0, 0])),
    "Match, lopsided": (plan(2), duels([700, 0])),
    "Match, nine openings in ten drawn": (plan(2), duels([300, 0], draws=0.9)),
    "Match, graded": (plan(2), chips([0.04, 0])),
    "Match, one player": (plan(2, 1), gambles([0.4, 0.2])),
    "Match, one player, rare prize": (plan(2, 1), gambles([0.03, 0.0])),
    "Match, three players": (plan(2, 3), races([4, 1], [1, 0, 0])),
    "Match, four players, ranked": (plan(2, 4), races([2, 1], [1, 0.6, 0.3, 0])),
    "Round robin": (plan(4), duels([150, 30, -60, -120])),
    "Round robin, one far weaker": (plan(4), duels([400, 200, 150, -450])),
    "Round robin, deterministic": (plan(5), duels([100, 100, 0, 0, -50], [0, 0, 1, 1, 2])),
    "Gauntlet against six copies": (plan(7, gauntlet=True), duels([-80] + [0] * 6, [0] + [1] * 6)),
    "Round robin, one player": (plan(4, 1), gambles([0.5, 0.4, 0.3, 0.1])),
    "Round robin, not zero-sum": (plan(3), gambles([0.5, 0.4, 0.1])),
    "Round robin, three players": (plan(4, 3), races([3, 2, 1, 1], [1, 0, 0])),
    "Gauntlet, four players": (plan(5, 4, gauntlet=True), races([3, 2, 1, 1, 2], [1, 0, 0, 0])),
}

# The players, the score that H1 names, and a model for H0 and for H1.
TESTS: dict[str, tuple[int, float, Model, Model]] = {
    "Win or loss": (2, 0.6, races([1, 1], [1, 0]), races([3, 2], [1, 0])),
    "Graded": (2, 0.55, chips([0, 0]), chips([0.05, 0])),
    "One player": (1, 0.535, gambles([0.3, 0.3]), gambles([0.4, 0.3])),
    "Three players": (3, (3 / 4 + 3 / 7) / 2, races([1, 1], [1, 0, 0]), races([3, 2], [1, 0, 0])),
    "Four players": (4, 0.6, races([1, 1], [1, 0, 0, 0]), races([3, 2], [1, 0, 0, 0])),
}


class Coverage(NamedTuple):
    elo: float
    mean_reward: float
    margin: float  # the median half-width of the Elo intervals


def estimates(title: str, games: int, seed: int, most: int = 10**9) -> np.ndarray:
    """Elo and mean reward; by agent; as value, low and high."""
    settings, model = RUNS[title]
    rows = scoreboard(settings, games, model(default_rng(seed)), most).standings().standings
    rows = sorted(rows, key=lambda row: row.agent)[: 1 if settings["kind"] == "match" else None]
    return np.array(
        [
            [(row.elo, row.elo_low, row.elo_high) for row in rows],
            [(row.mean_reward, row.mean_reward_low, row.mean_reward_high) for row in rows],
        ]
    )


def long_run(title: str, games: int) -> np.ndarray:
    """Stands for the truth."""
    return estimates(title, games, 10**9, games)[:, :, 0]


def coverage(title: str, truth: np.ndarray, games: int, runs: int) -> Coverage:
    found = np.array([estimates(title, games, seed) for seed in range(runs)])
    covers = (found[..., 1] <= truth) & (truth <= found[..., 2])
    # When an agent of a tournament has no finite rating, the others have another zero.
    is_comparable = np.isfinite(found[:, 0, :, 0]).all(axis=1) | (found.shape[2] == 1)
    _, low, high = found[is_comparable, 0].T
    return Coverage(covers[is_comparable, 0].mean(), covers[:, 1].mean(), np.median(high - low) / 2)


def error_rates(title: str, runs: int) -> list[float]:
    """How often H1 is accepted under H0, and H0 under H1."""
    players, score, *models = TESTS[title]
    settings, rates = plan(2, players, sprt=[0, elo(score)]), []
    for model, right in zip(models, ("H0", "H1")):
        tests = [scoreboard(settings, 10**6, model(default_rng(s))).test for s in range(runs)]
        rates.append(sum(test is None or test.verdict != right for test in tests) / runs)
    return rates


def main(runs: Annotated[int, typer.Argument(min=1)] = 1000) -> None:
    sizes = (12, 60, 600)
    print("| Elo, mean reward (Elo margin) |", *(f"{size} games |" for size in sizes))
    for title in RUNS:
        truth = long_run(title, 500_000)
        cells = ["{:.1%}, {:.1%} ({:.0f})".format(*coverage(title, truth, n, runs)) for n in sizes]
        print(f"| {title} |", *(f"{cell} |" for cell in cells), flush=True)
    print("| SPRT | H1 accepted under H0 | H0 accepted under H1 |")
    for title in TESTS:
        print(f"| {title} |", *(f"{rate:.1%} |" for rate in error_rates(title, runs)), flush=True)


if __name__ == "__main__":
    typer.run(main)
