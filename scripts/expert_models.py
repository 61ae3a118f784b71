"""Remakes the models that `expert` plays with. Each trains for five minutes on all cores."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import mcts
from mcts.agents.expert import LEARNT_GAMES, MODELS

_STEPS = 6  # in one standard deviation of the weights; so rounded, they compress well


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", metavar="DIR", help="as for scripts.learning, whose work it uses")
    with tempfile.TemporaryDirectory() as spare:
        folder = Path(parser.parse_args().keep or spare)
        for game in LEARNT_GAMES:
            model = mcts.train(game, 300, out=folder / f"{game.replace('-', '')}.npz", seed=1).model
            step = 2.0 ** np.round(np.log2(model.weights.std() / _STEPS))
            model.weights = (np.round(model.weights / step) * step + 0.0).astype(np.float16)
            model.save(MODELS / f"{game}.npz")


if __name__ == "__main__":
    main()
