"""Trees in which one move leads to many nodes: with hidden information, or sampled outcomes.

A path alternates between a choice and one of its moves. The move's node looks like chance's, but
has no children. The choice that comes next is looked up by all that its *viewer* has seen and done
since the root, so choices that the viewer cannot tell apart are one node. With hidden information
that is information-set MCTS (Cowling, Powley and Whitehouse 2012).
"""

from dataclasses import dataclass
from typing import Any

from mcts.game import CHANCE, MAX_PLAYERS, State
from mcts.native.arena import renewed
from mcts.native.bits import mix_in
from mcts.native.marks import Static, compiled
from mcts.native.rng import Rng
from mcts.search.determinising import determinised
from mcts.search.lane import Lane
from mcts.search.transpositions import slot_of
from mcts.search.tree import Node
from mcts.search.visits import arrive


@compiled
@dataclass(frozen=True)
class Outcomes:
    is_hidden: Static  # or else the viewer sees the whole state
    offers: Any  # `Offers` if the root's player is the viewer throughout, and not the mover
    draws: Any  # `Draws`, which limits a move's outcomes; or None
    forgets: bool  # transpositions: of the past, only the number of moves counts
    trails: Any  # for each lane and viewer, a hash of the past

    def begin(self, lane: Lane, state: State) -> State:
        """The state that a descent starts from."""
        lane.row.ply = lane.row.root_ply
        for viewer in range(lane.search.rules.players):
            self.trails[lane.number * MAX_PLAYERS + viewer] = 0
        if self.is_hidden:
            return determinised(lane, state)
        return state

    def choose(self, lane: Lane, node: Node, state: State) -> Node:
        """The tree policy's choice, with the dice set for its outcome."""
        if self.offers:
            self.offers.count(node)
        child = lane.search.policy.choose(node, lane.rng, lane, state)
        child.row.player, viewer = CHANCE, self._viewer(lane, node.player)
        trail = lane.number * MAX_PLAYERS + viewer
        if self.forgets:
            self.trails[trail] += 1
        elif viewer == node.player or not self.is_hidden:
            self.trails[trail] = mix_in(self.trails[trail], child.move)
        if self.draws:
            lane.search.rules.set_dice(self.draws.stream(child, lane.rng))
        else:
            lane.search.rules.throw_dice(lane.rng)
        return child

    def follow(self, lane: Lane, move: Node, state: State) -> tuple[Node, bool, State]:
        """Go on to the next choice, as `arrive` does. Where there is none, stay at the move."""
        rules, depth = lane.search.rules, lane.row.depth
        while True:
            moves = rules.game.legal_moves(state)
            is_last = lane.row.ply + depth >= rules.max_plies or depth == lane.search.tree_depth
            if is_last or len(moves) == 0:
                return move, False, state
            player = rules.player(state)
            if player != CHANCE:
                break
            outcome = moves[rules.chance_rank(state, moves, Rng(rules.dice[0]))]
            state = renewed(lane.search.leaves, lane.number, rules.game.play(state, outcome))
            lane.row.ply += 1
        node = Node(move.tree, slot_of(move.tree, self._key(lane, state, player, moves)), 0)
        if node.is_root:  # the tree is full
            return move, False, state
        if self.offers:
            if not self.offers.show_legal(lane, node, state, moves):
                return move, False, state
        if self.draws:
            move.row.outcomes += node.visits == 0
        lane.row.ply -= 1  # one move has made two steps
        mover = lane.path[depth].mover
        node, visited = arrive(lane, node.with_note(move.note), state, depth + 1, mover)
        return node, visited, state

    def _viewer(self, lane: Lane, player: int) -> int:
        if self.is_hidden:
            if not self.offers:
                return player
        return lane.tree.root.player

    def _key(self, lane: Lane, state: State, player: int, moves: Any) -> int:
        rules, viewer = lane.search.rules, self._viewer(lane, player)
        seen = rules.observation_key(state, viewer) if self.is_hidden else rules.key(state)
        # With the moves in the key, a node's children are legal whatever the rules leave out.
        knows_moves = viewer == player or not self.is_hidden
        choice = rules.choice_key(player, moves) if knows_moves else player
        trail = lane.number * MAX_PLAYERS + viewer
        key = mix_in(mix_in(mix_in(0, self.trails[trail]), seen), choice)
        if not self.forgets:
            self.trails[trail] = key
        return key
