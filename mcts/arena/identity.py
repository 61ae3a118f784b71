"""Digests that tell whether a run is resumed with the same rules and agents."""

import hashlib
import random
from typing import Any

from mcts.compile.fingerprint import Fingerprint
from mcts.game import CHANCE, Game, is_over, max_plies, move_name, scaled_rewards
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
    roots += [
        item
        for part in users_parts(thing)
        for item in getattr(part, "__dict__", {}).items()
        if not item[0].startswith("_")
    ]
    # The rules have run in this process by now, and may keep caches. Their behaviour is hashed too.
    ignored = (dict, set) if hasattr(thing, "legal_moves") else ()
    return Fingerprint(*roots, entries=_ENTRIES, ignored=ignored).digest if roots else None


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
