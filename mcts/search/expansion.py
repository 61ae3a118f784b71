"""Gives nodes their children."""

from mcts.errors import InputError, RulesError
from mcts.game import CHANCE, State
from mcts.native.memory import atomic_swap, present
from mcts.search.descent import Descent
from mcts.search.determinising import disguise_root
from mcts.search.hooks import on_expand, on_start
from mcts.search.lane import Lane, Search
from mcts.search.tree import MAX_CHILDREN, Node

_CLAIMED = -1


def may_expand(lane: Lane, node: Node, state: State, visited: bool) -> bool:
    """By default a node gets children on its second visit; in a fixed tree, on its first."""
    search, depth = lane.search, lane.row.depth
    if depth > 0 and lane.row.ply + depth >= search.rules.max_plies:
        return False
    if 0 < search.tree_depth <= depth:
        return False
    if lane.search.expansion:
        return bool(present(search.expansion.expands(node, Descent(lane, state))))
    if lane.search.expands_leaves:
        rules = search.rules
        visited = visited or (not rules.is_over(state) and rules.player(state) == CHANCE)
    return visited or search.tree_depth > 0


def expand(lane: Lane, node: Node, state: State) -> bool:
    """Add a child for each move. Fails if there is none, no room, or another thread is at it."""
    rules, tree, rng = lane.search.rules, node.tree, lane.rng
    if lane.search.outcomes:
        if node.row.player == CHANCE:  # a move's own node, whose outcomes are not its children
            return False
    moves = rules.game.legal_moves(state)
    width = len(moves)
    if width == 0:
        return False
    if width > MAX_CHILDREN:
        raise RulesError("a position has over 32,767 legal moves, which is the limit")
    if node.tree.shape.shared:
        if not atomic_swap(node.row, "first", 0, _CLAIMED):
            return False
    first = tree.allocate(width + tree.shape.table_slots)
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
    if lane.search.widening:
        node.row.open = width if player == CHANCE else 0
    elif node.tree.shape.widens:
        node.row.open = width
    node.adopt(first, width, player)
    return True


def open_roots(search: Search, lanes: int) -> None:
    """Expand new roots, and the second level of a fixed tree, which maximin policies read."""
    for number in range(lanes):
        lane = search.lane(number)
        root = lane.tree.root
        if search.rules.is_hidden:
            disguise_root(lane)
        if len(root.children) > 0:
            continue
        state = search.roots[number]
        rank, node, position = 0, root, state
        lane.path[0].slot, lane.path[0].mover, lane.row.depth = 0, search.rules.player(state), 0
        while True:
            expand(lane, node, position)
            moves = root.all_children
            if search.tree_depth < 2 or rank == len(moves) or root.tree.shape.has_table:
                break
            node = moves[rank]
            position = search.rules.game.play(state, node.move)
            lane.path[1].slot, lane.path[1].mover, lane.row.depth = node.slot, root.player, 1
            rank += 1
        if len(root.children) == 0:
            raise InputError("the `memory` limit leaves no room even for the root's moves")
        if search.expands_leaves:
            search.leaves[number] = state
            lane.row.depth, lane.row.open = 0, 1
    if search.expands_leaves:
        search.evaluator.evaluate(search, lanes)
    if search.hooks.on_start:
        for number in range(lanes):
            on_start(search.lane(number))
