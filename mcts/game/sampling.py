"""Games whose `play` draws its own outcomes."""

import functools
import inspect
import random
from typing import Any

from mcts.game.moves import Rolled, bare
from mcts.native.rng import Rng, Stream, stream_for
from mcts.support.origins import as_written

_SEEDS = 10**9


def is_sampled(game: Any) -> bool:
    """Whether its `play` takes an `rng`."""
    play = getattr(as_written(game), "play", None)
    return inspect.ismethod(play) and takes_rng(play.__func__)


@functools.lru_cache(256)
def takes_rng(play: Any) -> bool:
    """A third parameter that has a default, and another name, is for something else."""
    parameters = list(inspect.signature(play).parameters.values())
    return any(
        each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        and (each.default is each.empty or each.name == "rng")
        for each in parameters[3:4]
    )


def played(game: Any, state: Any, move: Any) -> Any:
    """`play`, on a game that may be as its author wrote it."""
    if not is_sampled(game):
        return game.play(state, move)
    return as_written(game).play(state, bare(move), Rng(Stream(stream_of(move))))


def stream_of(move: Any) -> int:
    """Where the random numbers for a move's outcome start."""
    return stream_for(getattr(move, "outcome_seed", 0), 0)


def has_random_outcome(game: Any, state: Any, move: Any) -> bool:
    if not is_sampled(game):
        return False
    rng = Rng.from_seed(0)
    before = rng.row.stream
    as_written(game).play(state, move, rng)
    return rng.row.stream != before


def rolled(game: Any, state: Any, move: Any, dice: random.Random) -> Any:
    """The move, with a seed if its outcome needs one."""
    if not is_sampled(game):
        return move
    seed = dice.randrange(_SEEDS)  # drawn for every move, so that two games keep the same luck
    return Rolled(move, seed) if has_random_outcome(game, state, move) else move
