"""Digests that tell whether a run is resumed with the same rules and agents."""

import hashlib
import random
from typing import Any

from mcts.compile.fingerprint import Fingerprint
from mcts.game import CHANCE, Game, is_over, max_plies, move_name, random_move, scaled_rewards
from mcts.origins import users_parts

_ENTRIES = [
    "__init__",
    "__post_init__",
    "__call__",
    "initial_state",
    "player",
    "legal_moves",
    "play",
    "reward",
    "probability",
    "players",
    "reward_range",
    "max_plies",
    "heuristic",
    "predicates",
    "key",
    "score",
    "score_bounds",
    "move_name",
    "search",
    "choose",
    "observe",
    "learn",
    "prepare",
    "needs",
    "final",
]
_PROBE_GAMES, _PROBE_PLIES = 8, 200


def code_digest(thing: Any) -> str | None:
    """A hash of the user's code in a game or agent; None if it has none."""
    roots = [part if hasattr(part, "__code__") else type(part) for part in users_parts(thing)]
    roots += [item for part in users_parts(thing) for item in _settings(part)]
    return Fingerprint(*roots, entries=_ENTRIES).digest if roots else None


def _settings(part: Any) -> list[tuple[str, Any]]:
    """Plain attributes, which may be settings under other names than the constructor's."""
    attributes = getattr(part, "__dict__", {}).items()
    return [
        item for item in attributes if isinstance(item[1], int | float | str) and item[0][0] != "_"
    ]


def behaviour_digest(game: Game) -> str:
    """A hash of what happens in a few random games, which does not depend on any version."""
    rng, seen = random.Random(0), []
    for _ in range(_PROBE_GAMES):
        state = game.initial_state()
        for _ in range(min(_PROBE_PLIES, max_plies(game))):
            if is_over(game, state):
                seen.append(repr(scaled_rewards(game, state)))
                break
            moves = game.legal_moves(state)
            seen += [str(game.player(state)), *(move_name(game, state, move) for move in moves)]
            if game.player(state) == CHANCE and hasattr(game, "probability"):
                seen += [f"{game.probability(state, move):.12g}" for move in moves]
            state = game.play(state, random_move(game, state, rng))
    return hashlib.sha256("\n".join(seen).encode()).hexdigest()[:32]
