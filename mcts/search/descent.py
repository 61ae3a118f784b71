"""What a part can see of the search around it."""

from typing import Any, NamedTuple

from mcts.errors import InputError
from mcts.game import CHANCE, MAX_PLAYERS, Move, State
from mcts.native.marks import compiled
from mcts.native.rng import Rng
from mcts.search.lane import Lane
from mcts.search.ordinary_games import users_game
from mcts.search.tree import Node


@compiled
class Descent(NamedTuple):
    """One iteration's walk from the root, as far as it has come."""

    lane: Lane
    state: State  # where it stands; in a back-up, at the leaf

    @property
    def game(self) -> Any:
        """The game as its author wrote it."""
        return users_game(self.lane.search.rules.game)

    @property
    def player(self) -> int:
        """The seat that moves in `state`, or CHANCE."""
        return self.lane.search.rules.player(self.state)

    @property
    def budget(self) -> int:
        """The iterations that this search will give the tree, or 0 if only a clock limits it."""
        return int(self.lane.search.plan[0])

    @property
    def depth(self) -> int:
        """Of the last node on the path. The root's is 0."""
        return int(self.lane.row.depth)

    @property
    def rng(self) -> Rng:
        return self.lane.rng

    def node(self, depth: int) -> Node:
        return self.lane.node(self._on_path(depth))

    def mover(self, depth: int) -> int:
        """Whose rewards the node at this depth counts: the last player to move above it."""
        return int(self.lane.path[self._on_path(depth)].mover)

    def reward(self, player: int) -> float:
        """In a back-up: what this iteration gave a seat."""
        self._require_backup()
        if not 0 <= player < self.lane.search.rules.players:
            raise IndexError("descent.reward takes a seat, from 0 to players - 1")
        return self.lane.row.rewards[player]

    def own_reward(self, player: int) -> float:
        """The same in the game's own units."""
        rules, reward = self.lane.search.rules, self.reward(player)
        if self.lane.search.scale:
            return self.lane.search.scale.own_rewards[self.lane.number * MAX_PLAYERS + player]
        return rules.lowest_reward + reward * rules.reward_span

    def estimate(self, move: Move) -> float:
        """What a move is worth to its maker: the reward if it ends the game, else the heuristic.

        Without a heuristic that is 0.5. Without a reward range, it is in the game's own units.
        """
        rules, player = self.lane.search.rules, self.player
        mover = self.mover(self.depth) if player == CHANCE else player
        if self.lane.search.rules.is_sampled:
            rules.throw_dice(self.rng)
        after = rules.game.play(self.state, move)
        if rules.is_over(after):
            return rules.reward(after, mover)
        if self.lane.search.rules.has_heuristic:
            return rules.heuristic(after, mover)
        return 0.5

    def stop(self) -> None:
        """In a back-up: end the search, though it has budget left."""
        self._require_backup()
        self.lane.row.budget = 0

    def _require_backup(self) -> None:
        if not self.lane.row.is_backing_up:
            raise InputError("descent.reward and descent.stop work only in after_backup")

    def _on_path(self, depth: int) -> int:
        if not 0 <= depth <= self.lane.row.depth:
            raise IndexError("the path has nodes at depths 0 to descent.depth")
        return depth
