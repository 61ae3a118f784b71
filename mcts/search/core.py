"""Monte Carlo tree search. Lanes advance in step, and one lane alone is the plain algorithm."""

from mcts.game import CHANCE, State
from mcts.native.arena import renewed
from mcts.search.expansion import expand, may_expand, open_roots
from mcts.search.hooks import after_backup, at_leaf, on_tree_move
from mcts.search.lane import Lane, Search
from mcts.search.tree import Node
from mcts.search.visits import arrive, credit


def iterate(search: Search, lanes: int, steps: int) -> bool:
    """Run up to `steps` iterations in each lane, and say whether any budget is left."""
    open_roots(search, lanes)
    budget = 1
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
            break
    if search.streaks:
        for number in range(lanes):
            search.streaks.end(search.lane(number))
    return budget > 0


def descend(lane: Lane) -> None:
    """Selection and expansion: walk from the root to a node that has not been played out."""
    state, depth, mover = lane.search.roots[lane.number], 0, lane.tree.root.player
    if lane.search.outcomes:
        state = lane.search.outcomes.begin(lane, state)
    node, visited = arrive(lane, lane.tree.root, state, depth, mover)
    while not node.is_proven and (
        len(node.children) or (may_expand(lane, node, state, visited) and expand(lane, node, state))
    ):
        child = select(lane, node, state)
        mover = mover if node.player == CHANCE else node.player
        before, state = state, lane.search.rules.game.play(state, child.move)
        on_tree_move(lane, node.player, before, child.move, state)
        state = renewed(lane.search.leaves, lane.number, state)
        node, visited = arrive(lane, child, state, depth + 1, mover)
        if lane.search.outcomes:
            node, visited, state = lane.search.outcomes.follow(lane, node, state)
        depth = lane.row.depth
    lane.search.leaves[lane.number], lane.row.open = state, 1
    at_leaf(lane, node, state)


def select(lane: Lane, node: Node, state: State) -> Node:
    """The child that the tree policy chooses, or that chance draws."""
    rules = lane.search.rules
    if node.player == CHANCE:
        return node.children[rules.chance_rank(state, rules.game.legal_moves(state), lane.rng)]
    if lane.search.widening:
        lane.search.widening.widen(lane, node, state)
    if lane.search.outcomes:
        return lane.search.outcomes.choose(lane, node, state)
    return lane.search.policy.choose(node, lane.rng, lane, state)


def backpropagate(lane: Lane) -> None:
    """Credit each node on the path with the reward of the player who moved into it."""
    if lane.search.scale:
        lane.search.scale.take_rewards(lane)
    for depth in range(lane.row.depth + 1):
        credit(lane, depth)
    lane.row.budget -= 1
    lane.row.iterations += 1
    after_backup(lane)
