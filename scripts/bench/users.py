"""The speed of games that run in the interpreter, beside peers written in Python."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python.algorithms import mcts as python_mcts

import mcts
from scripts.bench import plain_games
from scripts.bench.timing import Rows, Work, one_core, our_search, rates, times


def _python_mcts(name: str) -> Work:
    spiel, rng = pyspiel.load_game(name), np.random.RandomState(0)
    rollouts = python_mcts.RandomRolloutEvaluator(1, rng)
    bot = python_mcts.MCTSBot(spiel, 2.0, 500, rollouts, solve=False, random_state=rng)
    return lambda _: bot.mcts_search(spiel.new_initial_state()).explore_count


def _pypi_rate(folder: str, game: str) -> float:
    """The PyPI package shares our import name, so it runs in a process of its own."""
    command = [sys.executable, "-S", str(Path(plain_games.__file__)), game]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": folder}))


def _rules_alone(game: Any) -> Work:
    """Just the calls that the rules get in one search, made again with no search around them."""
    calls: list[tuple[Any, tuple]] = []

    class Recording:
        def __getattr__(self, name: str) -> Any:
            method = getattr(game, name)
            return lambda *arguments: calls.append((method, arguments)) or method(*arguments)  # type: ignore[func-returns-value]

    agent, recording = mcts.MCTS("uct:c=1"), Recording()
    agent.search(recording, game.initial_state())
    calls.clear()
    agent.search(recording, game.initial_state())

    def replay(_: int) -> float:
        for method, arguments in calls:
            method(*arguments)
        return 1000

    return replay


def rules() -> Rows:
    yield "Rules", "Peer", "Ratio"
    with one_core(), tempfile.TemporaryDirectory() as folder:
        for name in ("mancala", "connect_four", "breakthrough", "tic_tac_toe"):
            ours, theirs = rates(
                our_search(f"openspiel:game={name}", "uct:c=1,iterations=500"),
                _python_mcts(name),
                rounds=3,
            )
            yield f"OpenSpiel's `{name}`", "OpenSpiel's Python MCTS", times(ours / theirs)
        install = ["-m", "pip", "install", "--quiet", "--target", folder, "monte-carlo-tree-search"]
        subprocess.run([sys.executable, *install], check=True, capture_output=True)
        for name, game in plain_games.GAMES.items():
            ours, alone = rates(our_search(game, "uct:c=1"), _rules_alone(game))
            share = f"; {min(ours / alone, 1):.0%} of our time is in the rules"
            yield (
                f"Plain Python {name}",
                "`monte-carlo-tree-search`",
                times(ours / _pypi_rate(folder, name)) + share,
            )
