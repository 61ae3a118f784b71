"""Recognises a game's rules by what they do."""

import hashlib
import random
import re

from mcts.game import CHANCE, Game, Move, State, is_over, max_plies, move_name, scaled_rewards
from mcts.game.sampling import rolled

_PROBE_GAMES, _PROBE_PLIES = 8, 200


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
