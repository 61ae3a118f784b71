"""Measures `train` and `selfplay`, as Markdown tables. Each game trains for five minutes."""

import argparse
import itertools
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import mcts
from mcts.display.tables import count, span
from scripts.bench.ordinary import write_compiled
from scripts.bench.timing import Rows, one_core, print_table

# The set-ups of `expert` in release 0.1.0, which rest on hand-written heuristics.
_PROVING = "solver=true,reuse=true"
_KALAH = f"uct:c=0.2,cutoff=6,minimax=0.6,transpositions=true,{_PROVING}"
RIVALS = {
    "kalah": _KALAH,
    "connect-four": f"uct:c=0.3,cutoff=10,minimax=0.6,{_PROVING}",
    "othello": f"uct:c=0.1,cutoff=0,minimax=0.5,{_PROVING}",
    "hex:size=7": f"grave:ref=100,{_PROVING}",
    "kalah:pits=7,seeds=5": _KALAH,
    "connect_four.py": "uct:c=0.7",
    "breakthrough.py": "uct:c=0.7",
}


def training(names: list[str], seconds: float, games: int, folder: Path) -> Rows:
    yield "Game", "Practice games", "Against", "Score of `learned` at 10 ms a move"
    for name in names:
        game = write_compiled(folder, name[:-3]) if name.endswith(".py") else name
        file = folder / f"{''.join(filter(str.isalnum, name))}.npz"
        practice = mcts.train(game, seconds, out=file, seed=1).games
        agents = f"learned:model={file},seconds=0.01", f"{RIVALS[name]},seconds=0.01"
        result = mcts.match(game, *agents, games, seed=2027, opening_plies=4)
        interval = span(result.score_low, result.score_high, ".0%")
        yield f"`{name}`", count(practice), f"`{RIVALS[name]}`", f"{result.score:.0%} ({interval})"


def _networks(game: Any, widths: list[int]) -> tuple[Any, Any]:
    """One network, as an evaluator of features and as one of states."""
    sizes = [game.features(game.initial_state()).size, *widths, game.move_count + 1]
    rng = np.random.default_rng(0)
    layers = [rng.normal(0, a**-0.5, (a, b)).astype("f4") for a, b in itertools.pairwise(sizes)]

    def of_features(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        signal = features.reshape(len(features), -1)
        for layer in layers[:-1]:
            signal = np.maximum(signal @ layer, 0)
        signal = signal @ layers[-1]
        return 1 / (1 + np.exp(-signal[:, -1])), np.exp(signal[:, :-1])

    return of_features, lambda states: of_features(np.array([game.features(s) for s in states]))


def selfplay() -> Rows:
    yield "Connect Four, 64 iterations", "Hidden layers", "Given", "Leaves a second", "Time outside"
    game = mcts.load_game("connect-four")
    for policy in ("puct:noise=0.25", "gumbel"):
        for widths in ([64], [256, 256], [512, 512]):
            for given, network in zip(("features", "states"), _networks(game, widths)):
                agent = mcts.MCTS(policy, evaluator=network, iterations=64, final="sample")
                mcts.selfplay(game, agent, 2, workers=1)
                with one_core():
                    started, data = time.perf_counter(), mcts.selfplay(game, agent, 256, workers=1)
                    rate = 64 * data.positions / (time.perf_counter() - started)
                outside = f"{1 - (data.evaluator_share or 0):.0%}"
                yield f"`{policy}`", " and ".join(map(str, widths)), given, count(rate), outside


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"selfplay, or any of {', '.join(RIVALS)}")
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--games", type=int, default=300, help="in each match")
    parser.add_argument("--keep", metavar="DIR", help="a folder for the models")
    given = parser.parse_args()
    sections = given.sections or ["selfplay", *RIVALS]
    if unknown := set(sections) - {"selfplay", *RIVALS}:
        parser.error(f"no such section: {', '.join(unknown)}")
    if "selfplay" in sections:
        print_table("selfplay", selfplay())
    if names := [name for name in sections if name != "selfplay"]:
        with tempfile.TemporaryDirectory() as spare:
            rows = training(names, given.seconds, given.games, Path(given.keep or spare))
            print_table("train", rows)


if __name__ == "__main__":
    main()
