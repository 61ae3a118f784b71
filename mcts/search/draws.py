"""Double progressive widening (Couëtoux, Hoock, Sokolovska, Teytaud and Bonnard 2011)."""

from dataclasses import dataclass
from typing import ClassVar

from mcts.native.marks import compiled
from mcts.native.rng import Rng, stream_for
from mcts.search.fields import Field
from mcts.search.tree import Node

_FACTOR = 2.0


@compiled
@dataclass(frozen=True)
class Draws:
    """Lets the tree grow below a move whose outcomes never repeat, by repeating earlier draws.

    Nodes hold no states, so a draw is repeated from its seed.
    """

    exponent: float

    node_fields: ClassVar = dict.fromkeys(("outcomes", "draws", "draw_seed"), Field(dtype="u4"))

    def stream(self, move: Node, rng: Rng) -> int:
        """For the dice. A new draw, while the move has led to few enough different choices."""
        row = move.row
        draw = int(row.draws)
        if draw == 0:
            row.draw_seed = rng.bits()
        if draw == 0 or row.outcomes < _FACTOR * move.visits**self.exponent:
            row.draws = draw + 1
        else:
            draw = rng.below(draw)
        return stream_for(int(row.draw_seed), draw)
