"""The speed of games in ordinary Python, with `@mcts.compiled` and no other change."""

import functools
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

import pyspiel

import mcts
from scripts.bench.timing import (
    Rows,
    Work,
    one_core,
    our_search,
    rates,
    their_bot,
    their_game,
    times,
)
from scripts.examples.student_kalah import StudentKalah

FOLDER = Path(__file__).parents[1] / "examples" / "ordinary"
UCT = "uct:c=1"
# Each with OpenSpiel's name for it. The compiler was built with the first six in view.
KNOWN = {
    "kalah": "mancala",
    "connect_four": "connect_four",
    "clobber": "clobber",
    "dots_and_boxes": "dots_and_boxes(num_rows=4,num_cols=4)",
    "breakthrough": "breakthrough",
    "oware": "oware",
}
FRESH = {
    "othello": "othello",
    "hex": "hex(board_size=7)",
    "amazons": "amazons",
    "ultimate_tic_tac_toe": "ultimate_tic_tac_toe",
}
# For each game and rewrite, old and new text in turn.
REWRITES = {
    ("breakthrough", "The board read once, before the loop"): (
        *("moves = []", "moves, board = [], state.board"),
        *("target = state.board[", "target = board["),
    ),
    ("breakthrough", "`board[r][c]` for `board[r, c]`"): ("board[nr, nc]", "board[nr][nc]"),
    ("breakthrough", "`np.count_nonzero` for `.any()`"): (
        *("not (board ==", "not np.count_nonzero(board =="),
        *(".any()", ""),
    ),
    ("connect_four", "`copy.deepcopy` for slices"): (
        *("[row[:] for row in state.board]", "copy.deepcopy(state.board)"),
        *("EMPTY = -1", "import copy\nEMPTY = -1"),
    ),
    ("connect_four", "A list inside `max`"): ("max(r for", "max([r for", "EMPTY)", "EMPTY])"),
    ("kalah", "A dataclass for a named tuple"): (
        *("class State(NamedTuple)", "import dataclasses as d\n@d.dataclass\nclass State"),
        *("state._replace(", "d.replace(state, "),
    ),
    ("kalah", "`sum` for `any`"): ("not any(", "0 == sum("),
    ("clobber", "Two loops for `product`"): (
        "for r, c in product(range(self.height), range(self.width)):",
        "for r in range(self.height):\n          for c in range(self.width):",
    ),
}


def write_compiled(folder: str | Path, name: str, *changes: str) -> str:
    """The spec of a copy of a game with the decorator. `changes` are old and new text in turn."""
    text = (FOLDER / f"{name}.py").read_text()
    for old, new in zip(changes[::2], changes[1::2]):
        assert old in text, f"{name}.py has no {old!r}"
        text = text.replace(old, new)
    path = Path(tempfile.mkdtemp(dir=folder)) / f"{name}.py"
    path.write_text(f"{text}\nimport mcts\nGame = mcts.compiled(Game)\n")
    return f"{path}::Game"


def _their_search(spiel: Any) -> Work:
    start = spiel.new_initial_state
    return lambda seed: their_bot(spiel, 1000, seed).mcts_search(start()).explore_count


def _our_moves(game: Any, folder: str) -> Work:
    """A recorded match of about two seconds. Its moves are counted, as games differ in length."""

    def play(games: int, seed: int) -> float:
        out = tempfile.mkdtemp(dir=folder)
        mcts.match(game, UCT, UCT, games, seed=seed, workers=1, progress=False, out=out)
        lines = Path(out, "games.jsonl").read_text().splitlines()
        return sum(len(json.loads(line)["moves"]) for line in lines)

    mcts.match(game, f"{UCT},iterations=5", f"{UCT},iterations=5", 2, workers=1, progress=False)
    started = time.perf_counter()
    play(2, 0)
    return functools.partial(play, 2 * math.ceil(2 / (time.perf_counter() - started)))


def _cold_start(spec: str) -> float:
    """Seconds for a whole first command, with an empty cache."""
    command, started = [sys.executable, "-m", "mcts", "analyse", spec, UCT], time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def _ratios(game: Any, peer: str, folder: str) -> tuple[float, float]:
    spiel = pyspiel.load_game(peer)
    search = rates(our_search(game, UCT), _their_search(spiel))
    match = rates(
        _our_moves(game, folder), lambda seed: their_game(spiel, seed)[0], rounds=3, seconds=1
    )
    return search[0] / search[1], match[0] / match[1]


def games() -> Rows:
    yield "Game", "One search", "Whole matches", "First start"
    with (
        one_core(),
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, MCTS_CACHE=folder),
    ):
        for title, group in (("these six", KNOWN), ("these four", FRESH)):
            found = []
            for name, peer in group.items():
                seconds = _cold_start(spec := write_compiled(folder, name))
                found.append(_ratios(spec, peer, folder))
                yield f"`{name}.py`", *map(times, found[-1]), f"{seconds:.1f} s"
            means = map(statistics.geometric_mean, zip(*found))
            yield f"Geometric mean of {title}", *map(times, means), ""
        yield "`student_kalah.py`", *map(times, _ratios(StudentKalah(), "mancala", folder)), ""


def rewrites() -> Rows:
    yield "Game", "Rewrite", "Time against the original"
    with one_core(), tempfile.TemporaryDirectory() as folder:
        for (name, title), changes in REWRITES.items():
            specs = write_compiled(folder, name), write_compiled(folder, name, *changes)
            before, after = rates(*(our_search(spec, UCT) for spec in specs), rounds=7)
            yield f"`{name}.py`", title, times(before / after)
