"""Checks that the methods of a user's class take what they will be given."""

import inspect
from typing import Any

from mcts.errors import InputError
from mcts.game.sampling import is_sampled
from mcts.specs.registry import AGENT, GAME
from mcts.support.origins import is_built_in, place_of

_OF_A_STATE = ("player", "legal_moves", "key", "future_key", "predicates", "render")
_FOR_A_PLAYER = ("reward", "heuristic", "score", "score_bounds", "banked", "observation")
_PARAMETERS = {
    GAME: {"initial_state": "", "determinise": "state, player, rng"}
    | dict.fromkeys(_OF_A_STATE, "state")
    | dict.fromkeys(_FOR_A_PLAYER, "state, player")
    | dict.fromkeys(("play", "probability", "move_name"), "state, move"),
    AGENT: {"search": "game, state, seed", "start_up": "game"}
    | {"start_game": "game, player", "end_game": "game, state, rewards"},
}
# A helper may have one of these names. It is in the way only when an option uses it.
_SELDOM_CALLED = ("key", "future_key", "predicates", "banked")


def require_signatures(thing: Any, kind: str) -> None:
    """Of a game or an agent."""
    for name, listed in () if is_built_in(thing) else _PARAMETERS[kind].items():
        if name == "play" and is_sampled(thing):
            listed += ", rng"
        if name not in _SELDOM_CALLED:
            require_signature(thing, kind, name, listed.split(", ") if listed else [])


def require_signature(thing: Any, kind: str, name: str, names: list[str]) -> None:
    """If the method is there, it must take these arguments."""
    if not inspect.ismethod(method := getattr(thing, name, None)):
        return
    positional, keywords = (names[:-1], {names[-1]: None}) if name == "search" else (names, {})
    signature = inspect.signature(method)
    if name == "search":
        keywords |= dict.fromkeys(signature.parameters.keys() & {"history", "seconds", "clock"})
    try:
        signature.bind(*positional, **keywords)
    except TypeError:
        wanted = ", ".join(["self", *names])
        raise InputError(
            f"{place_of(method)}{name}() of this {kind} must take ({wanted})"
        ) from None
