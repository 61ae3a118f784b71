"""Implicit minimax back-ups (Lanctot et al. 2014): heuristic values backed up beside the means."""

from dataclasses import dataclass
from typing import Any

from mcts.game import CHANCE, State
from mcts.native.marks import compiled
from mcts.native.maths import larger
from mcts.search.lane import Lane
from mcts.search.statistics import is_settled
from mcts.search.tree import Children


@compiled
@dataclass(frozen=True)
class ImplicitMinimax:
    """For two players. A node's `estimate` belongs to the player who moved into it."""

    def fields(self) -> dict[str, Any]:
        return {"estimate": "f4"}

    def on_expand(self, lane: Lane, children: Children, player: int, state: State) -> None:
        rules = lane.search.rules
        mover = lane.path[lane.row.depth].mover if player == CHANCE else player
        for child in children:
            after = rules.game.play(state, child.move)
            if rules.is_over(after):
                child.row.estimate = rules.reward(after, mover)
            else:
                child.row.estimate = rules.heuristic(after, mover)

    def after_backup(self, lane: Lane) -> None:
        for depth in range(lane.row.depth, 0, -1):
            node, mover = lane.node(depth), lane.path[depth].mover
            if lane.search.forest.shape.solver:
                if is_settled(node.position):
                    node.row.estimate = node.position.row.outcome[mover]
                    continue
            if node.has_choice:
                best = 0.0
                for child in node.children:
                    best = larger(best, child.row.estimate)
                node.row.estimate = best if node.player == mover else 1 - best
