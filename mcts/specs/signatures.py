"""Checks that the methods of a user's class take what they will be given."""

import inspect
from typing import Any

from mcts.errors import InputError
from mcts.specs.registry import AGENT, FINAL, GAME, PLAYOUT, POLICY
from mcts.support.origins import is_built_in, place_of

_OF_A_STATE = ("player", "legal_moves", "key", "future_key", "predicates", "render")
_FOR_A_PLAYER = ("reward", "heuristic", "score", "score_bounds", "banked")
_CHOOSER = {"choose": "node, rng", "prepare": "game"}
_PARAMETERS = {
    GAME: {"initial_state": ""}
    | dict.fromkeys(_OF_A_STATE, "state")
    | dict.fromkeys(_FOR_A_PLAYER, "state, player")
    | dict.fromkeys(("play", "probability", "move_name"), "state, move"),
    POLICY: _CHOOSER,
    FINAL: _CHOOSER,
    PLAYOUT: {
        "choose": "game, state, moves, memory, rng",
        "observe": "game, player, state, move, after, memory",
        "learn": "rewards, memory",
        "new_memory": "",
        "between_moves": "memory",
        "prepare": "game",
    },
    AGENT: {"search": "game, state, seed", "start_up": "game"},
}
# A helper may have one of these names. It is in the way only when an option uses it.
_SELDOM_CALLED = ("key", "future_key", "predicates", "banked")


def require_signatures(thing: Any, kind: str) -> None:
    for name, listed in () if is_built_in(thing) else _PARAMETERS[kind].items():
        method, names = getattr(thing, name, None), listed.split(", ") if listed else []
        if not inspect.ismethod(method) or name in _SELDOM_CALLED:
            continue
        keywords = {names.pop(): None} if name == "search" else {}
        try:
            inspect.signature(method).bind(*names, **keywords)
        except TypeError:
            place = place_of(method)
            wanted = ", ".join(["self", *names, *keywords])
            raise InputError(f"{place}{name}() of this {kind} must take ({wanted})") from None
