"""Gives nodes their children."""

from mcts.errors import InputError, RulesError
from mcts.game import CHANCE, State
from mcts.native.memory import atomic_swap
from mcts.search.lane import Lane, Search
from mcts.search.statistics import on_expand
from mcts.search.tree import MAX_CHILDREN, Node

_CLAIMED = -1


def may_expand(lane: Lane, state: State, depth: int, visited: bool) -> bool:
    """A node gets children on its second visit; in a fixed tree, on its first."""
    search = lane.search
    if depth > 0 and lane.row.ply + depth >= search.rules.max_plies:
        return False
    if search.tree_depth > 0:
        return depth < search.tree_depth
    if lane.search.looks_ahead:
        rules = search.rules
        return visited or (not rules.is_over(state) and rules.player(state) == CHANCE)
    return visited


def expand(lane: Lane, node: Node, state: State) -> bool:
    """Add a child for each move. Fails if there is none, no room, or another thread is at it."""
    rules, tree, rng = lane.search.rules, node.tree, lane.rng
    moves = rules.game.legal_moves(state)
    width = len(moves)
    if width == 0:
        return False
    if width > MAX_CHILDREN:
        raise RulesError("a position has over 32,767 legal moves, which is the limit")
    if node.tree.shape.shared:
        if not atomic_swap(node.row, "first", 0, _CLAIMED):
            return False
    first = tree.allocate(width + tree.shape.annex)
    if first == 0:
        node.row.first = 0
        return False
    player = rules.player(state)
    for rank in range(width):
        move = int(moves[rank])
        if not -(2**31) <= move < 2**31 or move != moves[rank]:
            raise RulesError("a compiled game's moves must be integers that fit 32 bits")
        # An inside-out shuffle. Chance's outcomes keep their order.
        place = first + (rank if player == CHANCE else rng.below(rank + 1))
        tree.slots[first + rank].move = tree.slots[place].move
        tree.slots[place].move = move
    on_expand(lane, first, width, player, state)
    node.adopt(first, width, player)
    return True


def open_roots(search: Search, lanes: int) -> None:
    """Expand new roots, and the second level of a fixed tree, which maximin policies read."""
    for number in range(lanes):
        lane, state = search.lane(number), search.roots[number]
        root = lane.tree.root
        if len(root.children) > 0:
            continue
        rank, node, position = 0, root, state
        while True:
            expand(lane, node, position)
            if (
                search.tree_depth < 2
                or rank == len(root.children)
                or root.tree.shape.transpositions
            ):
                break
            node = root.children[rank]
            position = search.rules.game.play(state, node.move)
            rank += 1
        if len(root.children) == 0:
            raise InputError("the `memory` limit leaves no room even for the root's moves")
        if search.looks_ahead:
            search.leaves[number] = state
            lane.path[0].slot, lane.row.depth, lane.row.open = 0, 0, 1
    if search.looks_ahead:
        search.evaluator.evaluate(search, lanes)
