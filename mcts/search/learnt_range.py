"""Scales the rewards of a game without a range by the lowest and highest that a tree has met."""

from dataclasses import dataclass
from typing import Any, ClassVar

from mcts.game import MAX_PLAYERS
from mcts.native.marks import compiled
from mcts.native.maths import larger, smaller
from mcts.native.memory import atomic_add
from mcts.search.descent import Descent
from mcts.search.fields import Field
from mcts.search.lane import Lane
from mcts.search.tree import Node, Tree


@compiled
@dataclass(frozen=True)
class LearntRange:
    """Nodes keep sums in the game's own units, so their means follow when the range grows."""

    own_rewards: Any  # for each lane and seat

    node_fields: ClassVar = dict.fromkeys(
        ("own_total", "own_count"), Field("sum", of_position=True)
    )

    def take_rewards(self, lane: Lane) -> None:
        """Turn a lane's rewards from the game's own units into shares of the range."""
        header, rewards = lane.tree.header, lane.row.rewards
        for player in range(lane.search.rules.players):
            self.own_rewards[lane.number * MAX_PLAYERS + player] = rewards[player]
            header.lowest = smaller(header.lowest, rewards[player])
            header.highest = larger(header.highest, rewards[player])
        for player in range(lane.search.rules.players):
            rewards[player] = self.share(lane.tree, rewards[player])

    def after_backup(self, descent: Descent) -> None:
        lane = descent.lane
        for depth in range(lane.row.depth + 1):
            row = lane.node(depth).position.row
            reward = self.own_rewards[lane.number * MAX_PLAYERS + lane.path[depth].mover]
            if descent.lane.search.forest.shape.shared:
                atomic_add(row, "own_total", reward)
                atomic_add(row, "own_count", 1.0)
            else:
                row.own_total += reward
                row.own_count += 1

    def adjust_mean(self, node: Node, mean: float) -> float:
        row = node.position.row
        if row.own_count == 0:
            return 0.0
        # Visits that still wait for their reward count as losses, as in any game.
        return self.share(node.tree, row.own_total / row.own_count) * (row.own_count / row.visits)

    def merge(self, total: Node, part: Node, is_first: bool) -> None:
        header = total.tree.header
        header.lowest = smaller(header.lowest, part.tree.header.lowest)
        header.highest = larger(header.highest, part.tree.header.highest)

    def share(self, tree: Tree, reward: float) -> float:
        span = tree.header.highest - tree.header.lowest
        return smaller(larger((reward - tree.header.lowest) / span, 0.0), 1.0) if span > 0 else 0.5

    def reward(self, tree: Tree, share: float) -> float:
        return tree.header.lowest + share * (tree.header.highest - tree.header.lowest)
