"""Reproduces Li's 2017 thesis and the lecture notes' regret curves, as plots and tables."""

import argparse
import time
from pathlib import Path
from typing import Any

import mcts
from games.bandit import EXAMPLES
from mcts.display.plots import draw_curves, draw_measure, drawing, measure_of, use_log_x
from mcts.support.files import make_folder, write_csv

CLOSE, SPREAD = "bandit:example=close", "bandit:example=spread"
SAMPLERS = ["thompson", "ttts", "fake-ttts", "uniform"]
CHILD_BUDGETS = range(0, 201, 10)


class Reproduction:
    def __init__(self, out: Path, runs: int, seed: int) -> None:
        self.out, self.runs, self.seed = out, runs, seed
        self.gibbs_runs = max(1, runs // 10)
        self.rows: list[tuple] = []

    def compare(self, game: str, policies: Any, budget: Any, runs: int) -> list[Any]:
        results = mcts.compare(game, policies, budget=budget, runs=runs, seed=self.seed).results
        self.rows += [(game, r.policy, r.budget, runs, *measure_of(r, "error")) for r in results]
        return results

    def arms(self, figure: int, game: str, budgets: range, quoted: int) -> None:
        results = self.compare(game, SAMPLERS, budgets, self.runs)
        results += self.compare(game, "ttgts", budgets, self.gibbs_runs)
        means = ", ".join(map(str, EXAMPLES[game.partition("=")[2]]))
        with drawing(self.out / f"figure-{figure}.png", 7, 4) as plot:
            draw_measure(plot.add_subplot(title=f"Figure {figure}: arms {means}"), results, "error")
        _print(f"Figure {figure}, at {quoted} samples", [r for r in results if r.budget == quoted])

    def time_division(self) -> None:
        curves = {}
        for sampler, runs in (("thompson", self.runs), ("ttgts", self.gibbs_runs)):
            specs = mcts.grid("time-division", child=list(CHILD_BUDGETS), policy=sampler)
            results = self.compare("maximin", specs, 600, runs)
            curves[sampler] = [(c, *measure_of(r, "error")) for c, r in zip(CHILD_BUDGETS, results)]
            quoted = (20, 50, 100, 130, 150, 160, 170, 180, 190, 200)
            _print(
                f"Figure 10, {sampler}", [r for c, r in zip(CHILD_BUDGETS, results) if c in quoted]
            )
        with drawing(self.out / "figure-10.png", 7, 4) as plot:
            axes = plot.add_subplot(title="Figure 10: time division of 600 samples on the 3x3 tree")
            draw_curves(axes, curves)
            axes.set(
                xlabel="Samples for each first move", ylabel="Error probability", ylim=(0, None)
            )

    def one_step(self) -> None:
        policies = ["uniform", "maximin-ts", "maximin-ttts", "lucb"]
        results = self.compare("maximin", policies, range(100, 1001, 100), self.runs)
        with drawing(self.out / "maximin.png", 7, 4) as plot:
            draw_measure(
                plot.add_subplot(title="Sampling the 3x3 tree in one step"), results, "error"
            )
        divided = self.compare("maximin", "time-division:child=150", 600, self.runs)
        _print("Section 3.2, at 600 samples", [r for r in results if r.budget == 600] + divided)
        longer = self.compare(
            "maximin", ["maximin-ts", "time-division:child=1500"], 6000, self.runs
        )
        _print("Section 3.2, at 6,000 samples", longer)

    def timing(self) -> None:
        with drawing(self.out / "timing.png", 9, 3.6) as plot:
            print("\n| Microseconds a sample | Budget | ttts | ttgts |\n| --- | --- | --- | --- |")
            for axes, game in zip(plot.subplots(1, 2, sharey=True), (SPREAD, CLOSE)):
                results = self.compare(
                    game, ["ttts", "ttgts"], [20, 70, 300, 1000, 4000, 10_000], 256
                )
                curves: dict[str, list[Any]] = {"ttts": [], "ttgts": []}
                for row in results:
                    curves[row.policy].append(
                        (row.budget, *[1e6 * row.seconds_per_run / row.budget] * 3)
                    )
                draw_curves(axes, curves)
                axes.set(title=game, xlabel="Samples", ylabel="Microseconds a sample")
                use_log_x(axes)
                for exact, gibbs in zip(*curves.values()):
                    print(f"| {game} | {exact[0]} | {exact[1]:.2f} | {gibbs[1]:.2f} |")

    def regret(self) -> None:
        policies = ["uniform", "greedy", "epsilon-greedy", "ucb"]
        with drawing(self.out / "regret.png", 10, 3.8) as plot:
            for axes, game in zip(plot.subplots(1, 2), ("bandit:example=notes", SPREAD)):
                results = self.compare(game, policies, range(300, 3001, 300), self.runs)
                axes.set_title(game)
                draw_measure(axes, results, "cumulative_regret")
                print(f"\n| {game} | Regret a play, over 3,000 |\n| --- | --- |")
                for row in results[9::10]:
                    print(f"| {row.policy} | {row.cumulative_regret / row.budget:.3f} |")


def _print(title: str, results: list[Any]) -> None:
    print(f"\n| {title} | Error | 95% interval |\n| --- | --- | --- |")
    for row in results:
        print(f"| {row.policy} | {row.error:.4f} | {row.error_low:.4f} to {row.error_high:.4f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default="runs/thesis", help="the folder for plots and errors.csv")
    parser.add_argument(
        "--runs", type=int, default=10_000, help="for each point; TTGTS gets a tenth"
    )
    parser.add_argument("--seed", type=int, default=1)
    arguments, started = parser.parse_args(), time.perf_counter()
    work = Reproduction(make_folder(arguments.out), arguments.runs, arguments.seed)
    work.arms(7, CLOSE, range(100, 2001, 100), quoted=1000)
    work.arms(8, SPREAD, range(10, 151, 10), quoted=50)
    work.time_division()
    work.one_step()
    work.timing()
    work.regret()
    header = ("game", "policy", "budget", "runs", "error", "error_low", "error_high")
    write_csv(work.out / "errors.csv", header, work.rows)
    print(f"\n{time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()
