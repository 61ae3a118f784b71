"""Plays a short match in every OpenSpiel game that we accept, and lists why others are refused."""

import collections
import sys

import pyspiel

import mcts


def main() -> int:
    refused: collections.Counter = collections.Counter()
    failures = 0
    for name in sorted({*pyspiel.registered_names()} - {"bridge"}):  # which resamples too slowly
        try:
            game = mcts.load_game(f"openspiel:game={name}")
        except mcts.InputError as error:
            refused[str(error).partition(": ")[2]] += 1
            continue
        try:
            result = mcts.match(game, "uct:iterations=2", "random", games=2, seed=1, progress=False)
            print(f"{name}: {result.games} games, {result.seconds:.1f} s")
        except mcts.InputError as error:
            failures += 1
            print(f"{name}: FAILED: {error}")
    print(*(f"refused {count}: {reason}" for reason, count in refused.most_common()), sep="\n")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
