"""Counts a visit to a node, in a tree that is private or shared, with or without transpositions."""

from mcts.game import MAX_PLAYERS, State
from mcts.native.bits import mix_in
from mcts.native.memory import atomic_add
from mcts.search.lane import Lane
from mcts.search.transpositions import link
from mcts.search.tree import Node


def arrive(lane: Lane, edge: Node, state: State, depth: int, mover: int) -> tuple[Node, bool]:
    """Put a node on the path. Returns its position, and whether that was visited before."""
    step = lane.path[depth]
    step.slot, step.mover, lane.row.depth = edge.slot, mover, depth
    if edge.tree.shape.transpositions:
        if depth > 0 and edge.row.position == 0 and edge.row.width == 0:
            # The ply keeps the graph free of cycles; the mover says whose mean the position holds.
            place = (lane.row.ply + depth) * MAX_PLAYERS + mover
            link(edge, mix_in(lane.search.rules.key(state), place))
    node = edge.position
    if lane.search.streaks:
        if lane.search.streaks.holds(lane, depth):
            lane.search.streaks.visit(lane, depth)
            return node, True
    if edge.tree.shape.shared:
        # A visit that is counted before its reward is a virtual loss: it steers others away.
        return node, edge.add_visits(1) > 0
    return node, node.visits > 0


def credit(lane: Lane, depth: int) -> None:
    """With the reward of the player who moved into the node."""
    edge, reward = lane.node(depth), lane.row.rewards[lane.path[depth].mover]
    node = edge.position
    if lane.search.streaks:
        if lane.search.streaks.holds(lane, depth):
            lane.search.streaks.credit(lane, depth, reward)
            return
    if lane.search.forest.shape.shared:
        if reward > 0:
            atomic_add(node.row, "total", reward)
    else:
        node.row.total += reward
        node.row.visits += 1
        if node.slot != edge.slot:
            edge.row.visits += 1
