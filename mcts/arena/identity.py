"""Digests that tell whether a run is resumed with the same rules and agents."""

import hashlib
import platform
import random
import re
from collections.abc import Collection, Sequence
from typing import Any

from mcts.checking.contents import Contents
from mcts.compile.bytecode import changed_by, changed_only_by
from mcts.game import (
    CHANCE,
    METHODS,
    OPTIONAL_METHODS,
    Game,
    Move,
    State,
    is_over,
    max_plies,
    move_name,
    scaled_rewards,
)
from mcts.game.sampling import rolled
from mcts.search.parts import PART_METHODS

_PROBE_GAMES, _PROBE_PLIES = 8, 200
_AGENTS_METHODS = (
    "search",
    "start_up",
    "start_game",
    "end_game",
    "__call__",
    *(set(PART_METHODS) - {"prepare", "new_memory", "between_moves"}),
)


def python_series(version: str = platform.python_version()) -> str:
    return ".".join(version.split(".")[:2])


class Identity:
    """All that a game or an agent is made of, but for what play itself changes."""

    def __init__(self, thing: Any, caches: Collection[str]) -> None:
        found = Contents(thing, caches)
        # What only an agent's own play writes to may be empty at one time and filled at another.
        if scratch := changed_only_by(found.functions, _AGENTS_METHODS):
            found = Contents(thing, caches, scratch)
        self._found = found

    def entry(self) -> dict[str, Any]:
        """What a run folder keeps. Bytecode is comparable only under one version of Python."""
        found = self._found
        return {"code": {python_series(): found.code}, "data": found.data, "filled": found.filled}

    def change_from(self, stored: dict[str, Any]) -> str | None:
        """What is not as it was, in a word."""
        found = self._found
        if stored["code"].get(python_series(), found.code) != found.code:
            return "code"
        is_refilled = any(found.filled.get(k, old) != old for k, old in stored["filled"].items())
        return "data" if is_refilled or stored["data"] != found.data else None


def identities(games: Sequence[Game], agents: Sequence[Any]) -> list[Identity]:
    """Of the games, then of the agents. The rules have run by now, and may have filled caches."""
    caches = [changed_by(Contents(game).functions, METHODS + OPTIONAL_METHODS) for game in games]
    shared = {name for names in caches for name in names if not name.startswith(".")}
    return [*map(Identity, games, caches), *(Identity(agent, shared) for agent in agents)]


def _lasting_name(game: Game, state: State, move: Move) -> str:
    """As format 1 had it, unless that differs from one process to the next."""
    is_lasting = not hasattr(game, "move_name") and not re.search(" at 0x|{", str(move))
    return str(move) if is_lasting else move_name(game, state, move)


def behaviour_digest(game: Game) -> str:
    """A hash of what happens in a few random games, which does not depend on any version."""
    rng, seen = random.Random(0), []
    for _ in range(_PROBE_GAMES):
        state = game.initial_state()
        for _ in range(min(_PROBE_PLIES, max_plies(game))):
            if is_over(game, state):
                seen.append(repr(scaled_rewards(game, state)))
                break
            moves = {_lasting_name(game, state, move): move for move in game.legal_moves(state)}
            seen += [str(game.player(state)), *sorted(moves)]
            if game.player(state) == CHANCE and hasattr(game, "probability"):
                seen += [f"{game.probability(state, moves[name]):.12g}" for name in sorted(moves)]
            move = moves[sorted(moves)[int(rng.random() * len(moves))]]
            state = game.play(state, rolled(game, state, move, rng))
    return hashlib.sha256("\n".join(seen).encode()).hexdigest()[:32]
