"""Notices that a user's game or part has changed since a search was set up with it."""

from typing import Any

from mcts.compile import watching
from mcts.compile.watching import Binding
from mcts.game import METHODS, OPTIONAL_METHODS
from mcts.native.marks import is_compiled
from mcts.search.parts import PART_METHODS
from mcts.support.origins import is_library, users_parts

_READ_ONCE = (
    *(*METHODS, *OPTIONAL_METHODS, "players", "reward_range", "max_plies", "move_count"),
    *(*PART_METHODS, "node_fields", "__call__"),
)


def settings_bindings(*things: Any) -> list[Binding]:
    """Current while the user's objects in these games and agents are as a search took them."""
    found: list[Binding] = []
    for part in (part for thing in things for part in users_parts(thing)):
        space = getattr(part, "__dict__", {})
        if is_compiled(part):
            found += watching.fields(part, getattr(part, "_fields", space))
        spaces = [space, *(vars(base) for base in type(part).__mro__ if not is_library(base))]
        found += [
            (each, name, each[name]) for each in spaces for name in _READ_ONCE if name in each
        ]
        found += [] if is_library(type(part)) else watching.members(type(part))
    return found
