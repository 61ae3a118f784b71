"""The exact values of moves where they are stated, since no solver could work them out."""

from collections.abc import Sequence
from typing import Any

from mcts.errors import InputError, require_number
from mcts.game import LARGEST_REWARD, Game, reward_range
from mcts.game.hiding import is_hidden
from mcts.game.moves import rank_of
from mcts.game.positions import Position
from mcts.game.sampling import is_sampled
from mcts.lab.trials import Problem
from mcts.support.origins import as_written


def given_problems(game: Game, starts: Sequence[Position], means: Any) -> list[Problem]:
    """The one problem with these means or the game's own; none for a game that can be solved."""
    if means is None:
        if not (is_sampled(game) or is_hidden(game) or reward_range(game) is None):
            return []
        if (means := getattr(game, "means", None)) is None or any(s.history for s in starts):
            raise InputError(
                f"{type(game).__name__} cannot be solved, so compare needs `means`: the exact mean "
                "reward of each move, in the order of legal_moves()"
            )
    if len(starts) > 1:
        raise InputError("means are those of one position's moves, so give just one")
    state = starts[0].state
    moves, listed = list(game.legal_moves(state)), list(as_written(game).legal_moves(state))
    means = [means.get(move) for move in listed] if isinstance(means, dict) else list(means)
    if len(means) != len(listed):
        raise InputError(f"there are {len(means)} means for {len(listed)} moves")
    for mean in means:
        require_number(
            "each of means", mean, *reward_range(game) or (-LARGEST_REWARD, LARGEST_REWARD)
        )
    low, high = reward_range(game) or (0, 1)
    values = [float(means[rank_of(move, listed) or 0] - low) / (high - low) for move in moves]
    return [Problem(state, moves, values)]
