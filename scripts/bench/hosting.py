"""What it costs to referee other programs, and to write and open a report."""

import json
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import mcts
from scripts.bench.timing import Rows

_INSTANT = f"engine:command={Path(__file__).parents[1] / 'examples' / 'instant_engine.py'}"


class Walk:
    """A hundred plies, with rules that take next to no time."""

    def initial_state(self) -> int:
        return 0

    def player(self, state: int) -> int:
        return state % 2

    def legal_moves(self, state: int) -> list[int]:
        return [1, 2] if state < 100 else []

    def play(self, state: int, move: int) -> int:
        return state + 1

    def reward(self, state: int, player: int) -> float:
        return 0.5


def engines() -> Rows:
    yield "Measure", "Value"
    for title, limit in (("no clock", {}), ("a game clock", {"clock": "10+0.1"})):
        options: dict[str, Any] = {"opening_plies": 0, "workers": 1} | limit
        seconds = [
            mcts.match(Walk(), _INSTANT, _INSTANT, n, **options).seconds for n in (2, 2, 1002)
        ]
        yield (
            f"All the time of a move, engine included, with {title}",
            f"{(seconds[2] - seconds[1]) / 100:.3f} ms",
        )
    served = "engine:command=(mcts engine kalah uct)"
    result = mcts.match("kalah", served, "uct", 4000, seed=2027, opening_plies=4)
    yield (
        "Score of `uct` through `mcts engine` against itself, in 4,000 games of Kalah",
        f"{result.score:.1%} ({result.score_low:.1%} to {result.score_high:.1%})",
    )


def reports() -> Rows:
    from playwright.sync_api import sync_playwright

    yield (
        "Run of `random` agents",
        "Writing, boards included",
        "Page",
        "Opens in",
        "Games with boards",
    )
    runs = (
        ("kalah", 2, 2000),
        ("othello", 2, 2000),
        ("hex:size=13", 2, 2000),
        ("pig:target=1000", 2, 2000),
        ("tic-tac-toe", 100, 2),
        ("tic-tac-toe", 440, 2),
    )
    with sync_playwright() as tools:
        browser = tools.chromium.launch(executable_path=shutil.which("chromium"))
        for game, agents, games in runs:
            with tempfile.TemporaryDirectory() as folder:
                played = mcts.tournament(game, ["random"] * agents, games=games, out=folder).games
                Path(folder, "boards.json").unlink()
                started, file = time.perf_counter(), Path(folder, "report.html")
                mcts.report(folder)
                writing, page = time.perf_counter() - started, browser.new_page()
                started = time.perf_counter()
                page.goto(file.as_uri())
                for part in ("#board > *", "#cross a"):
                    page.wait_for_selector(part)
                opening = time.perf_counter() - started
                listed = json.loads(page.text_content("#games-data") or "")
                yield (
                    f"`{game}`, {agents} agents, {played:,} games",
                    f"{writing:.1f} s",
                    f"{file.stat().st_size / 1e6:.1f} MB",
                    f"{opening:.2f} s",
                    f"{sum(bool(each[-1]) for each in listed):,}",
                )
