"""The speed and memory of whole commands."""

import contextlib
import functools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mcts
from scripts.bench.timing import Rows, histories, one_core, rates, times

_RELEASE = "b402a60"
# Unlike getrusage, this does not count what the parent process had.
_PEAK = "print(int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1000)"


def _python(*arguments: Any, **environment: str) -> str:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, check=True, capture_output=True, text=True, env=os.environ | environment
    ).stdout


def _seconds(action: Callable[[], Any], repeats: int = 1) -> float:
    found = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        found.append(time.perf_counter() - started)
    return sorted(found)[repeats // 2]


def _command(line: str, repeats: int = 1, **environment: str) -> float:
    return _seconds(lambda: _python("-m", "mcts", *line.split(), **environment), repeats)


def processors() -> Rows:
    code = (
        "from scripts.bench.timing import *\n"
        "with one_core():\n"
        "    for game in ('kalah', 'connect-four'):\n"
        "        one = rates(our_search(game, 'uct:c=1'), their_search(game))\n"
        "        many = rates(our_match(game, 400), their_match(game), rounds=3, seconds=2)\n"
        "        print(times(one[0] / one[1]), times(many[0] / many[1]))"
    )
    yield "Compiled for", "Kalah, one search", "matches", "Connect Four, one search", "matches"
    for title, name, features in (
        ("AVX2 (x86-64-v3)", "x86-64-v3", "+avx2,+bmi2"),
        ("a generic CPU", "generic", ""),
    ):
        yield title, *_python("-c", code, NUMBA_CPU_NAME=name, NUMBA_CPU_FEATURES=features).split()


def start() -> Rows:
    yield "Command", "Empty cache", "Against release 0.1.0", "Warm"
    with tempfile.TemporaryDirectory() as release:
        archive = subprocess.run(["git", "archive", _RELEASE], check=True, capture_output=True)
        subprocess.run(["tar", "-x", "-C", release], check=True, input=archive.stdout)
        _python("-m", "compileall", "-q", "mcts", "games", release)  # as an install does
        for line in (
            "--help",
            "analyse kalah uct",
            "match kalah uct thompson --games 10",
            "analyse hex expert",
            "solve kalah:pits=3",
        ):
            rounds = [(_cold(line, "."), _cold(line, release)) for _ in range(3)]
            now, then = map(statistics.median, zip(*rounds))
            yield f"`{line}`", f"{now:.2f} s", f"{now / then:.2f}", f"{_command(line, 5):.2f} s"


def _cold(line: str, checkout: str) -> float:
    with tempfile.TemporaryDirectory() as cache, contextlib.chdir(checkout):
        return _command(line, MCTS_CACHE=cache)


def commands() -> Rows:
    yield (
        "Job",
        "Small, Python",
        "Small, command",
        "Ten times more, Python",
        "Ten times more, command",
    )
    with tempfile.TemporaryDirectory() as folder:
        for size in (20, 200):
            lines = [
                " ".join(map(str, mcts.analyse("kalah", "uct", seed=s).line_names()[:3]))
                for s in range(size)
            ]
            Path(folder, f"{size}.txt").write_text("\n".join(lines))
            Path(folder, f"late{size}.txt").write_text("\n".join(_late_positions(size)))
        jobs: dict[str, tuple[str, Callable[[int], Any]]] = {
            "`match`, 100 games": (
                "match kalah uct uct:c=1 --games {5}",
                lambda n: mcts.match("kalah", "uct", "uct:c=1", 5 * n),
            ),
            "`tournament`, 3 agents, 20 games a pair": (
                "tournament kalah uct:c=0.5/1/2 --games {1}",
                lambda n: mcts.tournament("kalah", "uct:c=0.5/1/2", games=n),
            ),
            "`compare`, 2,000 runs of 600": (
                "compare maximin maximin-ts --budget 600 --runs {100}",
                lambda n: mcts.compare("maximin", "maximin-ts", budget=600, runs=100 * n),
            ),
            "`analyse`, 20 positions": (
                f"analyse kalah uct --json --positions {folder}/{{1}}.txt",
                lambda n: mcts.analyse("kalah", "uct", positions=f"{folder}/{n}.txt"),
            ),
            "`solve`, 20 late positions": (
                f"solve kalah --json --positions {folder}/late{{1}}.txt",
                lambda n: mcts.solve("kalah", positions=f"{folder}/late{n}.txt"),
            ),
            "`match` at Hearts, 20 games": (
                "match hearts uct:iterations=100 random --games {1}",
                lambda n: mcts.match("hearts", "uct:iterations=100", "random", n),
            ),
            "`ladder` at Connect Four, 2 budgets, 20 games each": (
                "ladder connect-four thompson --budget 100,1000 --games {1}",
                lambda n: mcts.ladder("connect-four", "thompson", budget=(100, 1000), games=n),
            ),
            "`tune` at Connect Four, 5 trials of 20 games": (
                "tune connect-four uct uct c=0.1..2 --trials 5 --games {1} --confirm {1}",
                lambda n: mcts.tune(
                    "connect-four", "uct", "uct", ["c=0.1..2"], trials=5, games=n, confirm=n
                ),
            ),
            "`profile` of Connect Four, 20 games": (
                "profile connect-four uct --games {1} --doublings 2",
                lambda n: mcts.profile("connect-four", "uct", games=n, doublings=2),
            ),
            "`selfplay` at Connect Four, 100 games": (
                f"selfplay connect-four gumbel:iterations=64 --games {{5}} --out {folder}/{{1}}",
                lambda n: mcts.selfplay("connect-four", "gumbel:iterations=64", 5 * n),
            ),
        }
        for title, (line, call) in jobs.items():
            call(20)
            cells = [
                (_seconds(functools.partial(call, n)), _command(line.format(*range(0, 101 * n, n))))
                for n in (20, 200)
            ]
            yield title, *(f"{seconds:.2f} s" for pair in cells for seconds in pair)


def _late_positions(count: int) -> list[str]:
    game = mcts.load_game("kalah")
    return [" ".join(str(move + 1) for move in line) for line in histories(game, 20, count)]


def arena() -> Rows:
    yield "Measure", "Value"

    def playing(games: int, **options: Any) -> Callable[[int], float]:
        return lambda seed: (
            mcts.match("kalah", "uct", "uct:c=1", games, seed=seed, progress=False, **options).games
        )

    playing(20, workers=2)(0)
    one, two = rates(playing(600, workers=1), playing(1200, workers=2), rounds=3)
    yield "Two workers against one", times(two / one)
    with one_core(), tempfile.TemporaryDirectory() as folder:
        playing(2, workers=1, out=f"{folder}/warm")(0)
        wall = mcts.match("kalah", "uct", "uct:c=1", 1000, workers=1, out=f"{folder}/run").seconds
        lines = Path(folder, "run", "games.jsonl").read_text().splitlines()
        searching = sum(sum(json.loads(line)["seconds"]) for line in lines)
        yield (
            "Time outside searches in a match of 1,000 games with a report, all on one core",
            f"{1 - searching / wall:.1%}",
        )
    agents = [mcts.MCTS(mcts.UCT(c=1 + index / 100), iterations=300) for index in range(30)]
    few, many = (
        mcts.tournament("kalah", agents[:n], games=g, progress=False)
        for n, g in ((3, 600), (30, 4))
    )
    yield (
        "Time for a game among 30 agents, against 3",
        times(many.seconds / many.games / (few.seconds / few.games)),
    )


def memory() -> Rows:
    yield "Measure", "Ours", "OpenSpiel C++"
    setup = "from scripts.bench.timing import *; work = {}; work(1); " + _PEAK

    def growth(work: str) -> str:
        small, large = (
            float(_python("-c", setup.format(work.format(n)))) for n in (1000, 1_000_000)
        )
        return f"{large - small:.0f} MB"

    works = "our_search('kalah', 'uct:c=1,iterations={}')", "their_search('kalah', {})"
    yield "Peak memory that a million Kalah iterations add", *map(growth, works)
    with tempfile.TemporaryDirectory() as folder:
        for games in (10_000, 1_000_000):
            job = f"'tic-tac-toe', 'random', 'random', {games}, out='{folder}/{games}'"
            code = f"import mcts; mcts.match({job}); {_PEAK}"
            yield (
                f"Peak memory of recording and reporting {games:,} games",
                f"{float(_python('-c', code)):.0f} MB",
                "",
            )
        yield (
            "`report` on those 1,000,000 games",
            f"{_command(f'report {folder}/1000000'):.0f} s",
            "",
        )
