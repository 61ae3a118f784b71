"""Where games start: given moves, then random ones. Every pairing shares the openings."""

import hashlib
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mcts.errors import InputError, require_int
from mcts.game import CHANCE, Game, Move, is_over, max_plies, player_count, random_move
from mcts.game.hiding import is_hidden
from mcts.game.notation import names_of
from mcts.game.positions import Positions, load_positions
from mcts.support.seeds import derive_seed

DEFAULT_PLIES = 2
_TRIES = 200


@dataclass(frozen=True)
class Openings:
    plies: int  # of random choices
    given: Sequence[Sequence[Move]] = ()  # taken in turn

    @staticmethod
    def of(
        game: Game, plies: int | None, moves: str | None = None, file: Positions | None = None
    ) -> "Openings":
        """Without given moves, the default plies apply as far as the game is long enough."""
        if plies is not None:
            require_int("opening_plies", plies, 0, 10_000)
        if moves is not None and file is not None:
            raise InputError("give either moves or openings, not both")
        if moves is not None or file is not None:
            lines = [position.history for position in load_positions(game, moves, file)]
            return Openings(int(plies or 0), lines)._tried(game)
        if plies is not None:
            return Openings(int(plies))._tried(game)
        # In a fixed tree the first move is the whole problem. A puzzle has no sides to even out.
        # With hidden information a rival would read meaning into moves that have none.
        has_sides = not (hasattr(game, "tree_depth") or is_hidden(game)) and player_count(game) > 1
        for most in range(DEFAULT_PLIES * has_sides, 0, -1):
            try:
                return Openings(most)._tried(game)
            except InputError:
                continue
        return Openings(0)

    def _tried(self, game: Game) -> "Openings":
        for number in range(len(self.given) if self.plies and self.given else 1):
            self.moves(game, 0, number)
        return self

    def entry(self, game: Game) -> dict[str, Any]:
        """What a run folder keeps."""
        if not self.given:
            return {"opening_plies": self.plies, "openings": None}
        text = "\n".join("\t".join(names_of(game, line)) for line in self.given)
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
        return {
            "opening_plies": self.plies,
            "openings": {"count": len(self.given), "digest": digest},
        }

    def moves(self, game: Game, seed: int, number: int) -> list[Move]:
        """They include any moves of chance, and leave the game unfinished."""
        given = self.given[number % len(self.given)] if self.given else ()
        if given and not self.plies:
            return list(given)
        start, rng = game.initial_state(), random.Random(derive_seed(seed, "opening", number))
        for move in given:
            start = game.play(start, move)
        for _ in range(_TRIES):
            state, choices, moves = start, 0, list(given)
            while not is_over(game, state) and len(moves) < max_plies(game):
                if game.player(state) != CHANCE:
                    if choices == self.plies:
                        return moves
                    choices += 1
                moves.append(random_move(game, state, rng))
                state = game.play(state, moves[-1])
        raise InputError(
            f"random openings of {self.plies} plies leave no move to choose; use fewer"
        )
