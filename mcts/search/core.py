"""Monte Carlo tree search. Lanes advance in step, and one lane alone is the plain algorithm."""

from typing import Any

from mcts.errors import InputError
from mcts.game import CHANCE, State
from mcts.search.expansion import expand, may_expand, open_roots
from mcts.search.lane import Lane, Search
from mcts.search.statistics import at_leaf, finish_iteration, is_settled, on_tree_move
from mcts.search.tree import Node
from mcts.search.visits import arrive, credit


def iterate(search: Search, lanes: int, steps: int) -> bool:
    """Run up to `steps` iterations in each lane, and say whether any budget is left."""
    open_roots(search, lanes)
    for _ in range(steps):
        for number in range(lanes):
            if search.lanes[number].budget > 0:
                descend(search.lane(number))
        search.evaluator.evaluate(search, lanes)  # the playouts
        budget = 0
        for number in range(lanes):
            if search.lanes[number].budget > 0:
                backpropagate(search.lane(number))
                budget += search.lanes[number].budget
        if budget == 0:
            return False
    return True


def descend(lane: Lane) -> None:
    """Selection and expansion: walk from the root to a node that has not been played out."""
    state, depth, mover = lane.search.roots[lane.number], 0, lane.tree.root.player
    node, visited = arrive(lane, lane.tree.root, state, depth, mover)
    while not is_settled(node):
        if len(node.children) == 0 and not (
            may_expand(lane, state, depth, visited) and expand(lane, node, state)
        ):
            break
        child = select(lane, node, state)
        mover = mover if node.player == CHANCE else node.player
        before, state = state, lane.search.rules.game.play(state, child.move)
        on_tree_move(lane, node.player, before, child.move, state)
        depth += 1
        node, visited = arrive(lane, child, state, depth, mover)
    lane.search.leaves[lane.number] = state
    lane.row.open = 1
    at_leaf(lane, node, state)


def select(lane: Lane, node: Node, state: State) -> Any:
    """The child that the tree policy chooses, or that chance draws."""
    rules, children = lane.search.rules, node.children
    if node.player == CHANCE:
        return children[rules.chance_rank(state, rules.game.legal_moves(state), lane.rng)]
    child = lane.search.policy.choose(node, lane.rng)
    if not 0 <= child.slot - children.first < children.width:
        raise InputError("a tree policy's `choose` must return one of node.children")
    return child


def backpropagate(lane: Lane) -> None:
    """Credit each node on the path with the reward of the player who moved into it."""
    for depth in range(lane.row.depth + 1):
        credit(lane.node(depth), lane.row.rewards[lane.path[depth].mover])
    finish_iteration(lane)
