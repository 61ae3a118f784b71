"""Spares the network the leaves that it has valued already."""

from dataclasses import dataclass

from mcts.native.marks import compiled
from mcts.search.descent import Descent
from mcts.search.tree import Node


@compiled
@dataclass(frozen=True)
class KnownValues:
    """For a duel with no playouts. Implicit minimax valued the leaf along with its siblings."""

    def at_leaf(self, node: Node, descent: Descent) -> None:
        row, depth = descent.lane.row, descent.depth
        if row.open and depth > 0 and row.ply + depth < descent.lane.search.rules.max_plies:
            mover, value = descent.mover(depth), float(descent.node(depth).fields.estimate)
            row.rewards[mover], row.rewards[1 - mover], row.open = value, 1 - value, 0
