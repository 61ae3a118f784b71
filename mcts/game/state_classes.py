"""Shows how to wrap a class that holds both the state and the rules, as most tutorials write it."""

import re
from typing import Any

from mcts.game import METHODS

_ROLES = {
    "player": r"(get)?(current|active|next)?(player|turn)(tomove|id)?|tomove|whoseturn",
    "moves": r"(get)?(all)?(legal|possible|valid|available)?(moves|actions)",
    "over": r"(is)?(game)?(terminal|over|done|finished)",
    "play": r"(take|make|apply|do|play|perform)?(action|move)|play|push|step",
    "reward": r"(get)?(game)?(reward|result|winner|outcome)",
}
_WRAPPER = """{name} looks like a state that carries its own rules. Wrap it, and name Rules instead:

import copy

class Rules:
{players}    def initial_state(self): return {name}()
    def player(self, state): return state.{player}
    def legal_moves(self, state): return [] if state.{over} else state.{moves}
    def play(self, state, move):
        state = copy.deepcopy(state)
        result = state.{play}(move)
        return result if isinstance(result, {name}) else state
    def reward(self, state, player): ...  # from state.{reward}: 1 if `player` won, 0 if not"""


def why_not_a_game(thing: Any) -> str:
    found = {}
    for role, pattern in _ROLES.items():
        names = [n for n in dir(thing) if re.fullmatch(pattern, n.lower().replace("_", ""))]
        if calls := [name for name in names if callable(getattr(type(thing), name, None))]:
            found[role] = calls[0] + "()" * (role != "play")
        elif names:
            found[role] = names[0]
    if hasattr(thing, "initial_state") or not {"moves", "play"} <= found.keys():
        missing = [name for name in METHODS if not callable(getattr(thing, name, None))]
        return f"{type(thing).__name__} is not a game: it lacks {', '.join(missing)}"
    players = "    players = (1, -1)  # or whatever player() gives\n"
    roles = {role: f"<{role}>" for role in _ROLES} | found
    return _WRAPPER.format(name=type(thing).__name__, players=players, **roles)
