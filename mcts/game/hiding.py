"""Games of hidden information: what a player may be told of them."""

from collections.abc import Sequence
from typing import Any

from mcts.errors import InputError
from mcts.game import CHANCE, Game, Move, State, render, reward_range
from mcts.game.sampling import is_sampled
from mcts.native.rng import Rng
from mcts.support.seeds import derive_seed


def is_hidden(game: Game) -> bool:
    return hasattr(game, "observation")


def disguised(game: Any, state: State, seat: int, seed: int) -> State:
    """What an agent is handed in place of the true state."""
    if not is_hidden(game):
        return state
    return game.determinise(state, seat, Rng.from_seed(derive_seed(seed, "disguise")))


def is_public(game: Game, state: State) -> bool:
    """Whether everyone sees which move is made here."""
    if not is_hidden(game):
        return True
    return getattr(game, "public_moves", False) and game.player(state) != CHANCE


def public_history(game: Game, history: Sequence[Move]) -> Sequence[Move]:
    """With None for each move that someone may not have seen."""
    if not is_hidden(game):
        return history
    state, told = game.initial_state(), []
    for move in history:
        told.append(move if is_public(game, state) else None)
        state = game.play(state, move)
    return told


def view(game: Any, state: State, seat: int) -> str:
    """The position in text, as far as a seat knows it."""
    if not is_hidden(game):
        return render(game, state)
    return getattr(game, "render_observation", str)(game.observation(state, seat))


def require_certainty(game: Game, user: str) -> None:
    """Refuse a game whose next states cannot all be listed."""
    name = type(game).__name__
    if is_hidden(game):
        raise InputError(f"{user} cannot be used on {name}, which has hidden information")
    if is_sampled(game):
        raise InputError(f"{user} cannot be used on {name}, whose outcomes are sampled")


def require_exactness(game: Game, user: str) -> None:
    require_certainty(game, user)
    if reward_range(game) is None:
        raise InputError(f"{user} needs the game's reward_range; a generous one will do")
