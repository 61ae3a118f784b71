"""Random openings, which every pairing shares."""

import random

from mcts.errors import InputError, require_int
from mcts.game import CHANCE, Game, Move, is_over, max_plies, player_count, random_move
from mcts.support.seeds import derive_seed

DEFAULT_PLIES = 2
_TRIES = 200


def opening(game: Game, plies: int, seed: int, number: int) -> list[Move]:
    """`plies` random choices, with any moves of chance, that leave the game unfinished."""
    rng = random.Random(derive_seed(seed, "opening", number))
    for _ in range(_TRIES):
        state, choices = game.initial_state(), 0
        moves: list[Move] = []
        while not is_over(game, state) and len(moves) < max_plies(game):
            if game.player(state) != CHANCE:
                if choices == plies:
                    return moves
                choices += 1
            moves.append(random_move(game, state, rng))
            state = game.play(state, moves[-1])
    raise InputError(f"random openings of {plies} plies leave no move to choose; use fewer")


def opening_plies_for(game: Game, asked: int | None) -> int:
    """The length that was asked for, or the default as far as the game is long enough for it."""
    if asked is not None:
        require_int("opening_plies", asked, 0, 10_000)
        opening(game, asked, 0, 0)
        return int(asked)
    # In a fixed tree the first move is the whole problem, and a puzzle has no sides to even out.
    if hasattr(game, "tree_depth") or player_count(game) == 1:
        return 0
    for plies in range(DEFAULT_PLIES, 0, -1):
        try:
            opening(game, plies, 0, 0)
        except InputError:
            continue
        return plies
    return 0
