"""All-moves-as-first statistics: at each node, the results of every move made anywhere below."""

from dataclasses import dataclass
from typing import Any

from mcts.game import CHANCE, State, numbered
from mcts.native.marks import compiled
from mcts.native.memory import offset, record, zeros
from mcts.search.descent import Descent
from mcts.search.lane import Lane
from mcts.search.tree import Node

# Row 0 of a lane counts its distinct moves. The rows after it list them, and say by feature
# (player and move) when each was last made.
_PLAYED = record({"feature": "i4", "last_ply": "i4"})


@compiled
@dataclass(frozen=True)
class AllMovesAsFirst:
    """Keeps a count and a sum of rewards for each (move, player) in each node's table."""

    move_count: int
    players: int
    played: Any

    @staticmethod
    def for_lanes(lanes: int, move_count: int, players: int) -> "AllMovesAsFirst":
        played = zeros(lanes * (move_count * players + 1), _PLAYED)
        return AllMovesAsFirst(move_count, players, played)

    def table_bytes(self) -> int:
        return 16 * self.move_count * self.players

    def _played(self, lane: Lane) -> Any:
        return offset(self.played, lane.number * (self.move_count * self.players + 1))

    def on_move(self, player: int, move: int, after: State, descent: Descent) -> None:
        lane = descent.lane
        played = self._played(lane)
        feature = numbered(move, self.move_count) * self.players + player
        if played[feature + 1].last_ply == 0:
            played[0].feature += 1
            played[played[0].feature].feature = feature
        # In a playout the depth stays at the leaf's, which is below every node on the path.
        played[feature + 1].last_ply = lane.row.depth + 1

    def after_backup(self, descent: Descent) -> None:
        lane = descent.lane
        played, players = self._played(lane), lane.search.rules.players
        for depth in range(lane.row.depth):
            node = lane.node(depth)
            if node.player == CHANCE:
                continue
            table = node.table
            for entry in range(1, played[0].feature + 1):
                feature = played[entry].feature
                counts = float(played[feature + 1].last_ply > depth)
                table[2 * feature] += counts
                table[2 * feature + 1] += counts * lane.row.rewards[feature % players]
        for entry in range(1, played[0].feature + 1):
            played[played[entry].feature + 1].last_ply = 0
        played[0].feature = 0


def amaf(node: Node, move: int, player: int, players: int) -> tuple[float, float]:
    """How often a player made a move below this node, and the sum of the rewards then."""
    feature = move * players + player
    return node.table[2 * feature], node.table[2 * feature + 1]
