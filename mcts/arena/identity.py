"""Digests that tell whether a run is resumed with the same rules and agents."""

import hashlib
import platform
import random
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from mcts.arena.bytecode import changed_by
from mcts.arena.contents import Contents
from mcts.game import (
    CHANCE,
    METHODS,
    OPTIONAL_METHODS,
    Game,
    is_over,
    max_plies,
    move_name,
    scaled_rewards,
)

_PROBE_GAMES, _PROBE_PLIES = 8, 200
_AGENTS_METHODS = ("search", "start_up", "choose", "observe", "learn", "__call__")


def python_series(version: str = platform.python_version()) -> str:
    return ".".join(version.split(".")[:2])


class Identity:
    """All that a game or an agent is made of, but for what play itself changes."""

    def __init__(self, thing: Any, working: Collection[str]) -> None:
        found = Contents(thing, working)
        # An agent that learns is another agent afterwards, so only its private caches are let off.
        changed = changed_by(found.functions, _AGENTS_METHODS)
        if private := {name for name in changed if name.lstrip(".").startswith("_")}:
            found = Contents(thing, {*working, *private})
        self._found = found

    def entry(self) -> dict[str, Any]:
        """What a run folder keeps. Bytecode is comparable only under one version of Python."""
        sizes = {path: path.stat().st_size for path in self._found.files}
        return {
            "code": {python_series(): self._found.code},
            "data": self._found.data,
            "files": [[size, _digest_of_start(path, size)] for path, size in sizes.items()],
        }

    def change_from(self, stored: dict[str, Any]) -> str | None:
        """What is not as it was, in a word or two."""
        found = self._found
        if stored["code"].get(python_series(), found.code) != found.code:
            return "code"
        if stored["data"] != found.data:
            return "data"
        for size, digest in stored["files"]:  # one that has only grown is taken for a log
            if not any(_digest_of_start(path, size) == digest for path in found.files):
                return f"files ({', '.join(map(str, found.files)) or 'now missing'})"
        return None


def identities(games: Sequence[Game], agents: Sequence[Any]) -> list[Identity]:
    """Of the games, then of the agents. The rules have run by now, and may have filled caches."""
    caches = [changed_by(Contents(game).functions, METHODS + OPTIONAL_METHODS) for game in games]
    shared = {name for names in caches for name in names if not name.startswith(".")}
    return [*map(Identity, games, caches), *(Identity(agent, shared) for agent in agents)]


def _digest_of_start(path: Path, size: int) -> str:
    hasher = hashlib.sha256()
    with path.open("rb") as file:
        while size and (block := file.read(min(size, 2**20))):
            hasher.update(block)
            size -= len(block)
    return hasher.hexdigest()[:32]


def behaviour_digest(game: Game) -> str:
    """A hash of what happens in a few random games, which does not depend on any version."""
    rng, seen = random.Random(0), []
    for _ in range(_PROBE_GAMES):
        state = game.initial_state()
        for _ in range(min(_PROBE_PLIES, max_plies(game))):
            if is_over(game, state):
                seen.append(repr(scaled_rewards(game, state)))
                break
            moves = {move_name(game, state, move): move for move in game.legal_moves(state)}
            seen += [str(game.player(state)), *sorted(moves)]
            if game.player(state) == CHANCE and hasattr(game, "probability"):
                seen += [f"{game.probability(state, moves[name]):.12g}" for name in sorted(moves)]
            state = game.play(state, moves[sorted(moves)[int(rng.random() * len(moves))]])
    return hashlib.sha256("\n".join(seen).encode()).hexdigest()[:32]
