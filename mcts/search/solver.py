"""MCTS-Solver (Winands, Björnsson and Saito 2008): proves values, for any number of players."""

import math
from dataclasses import dataclass
from typing import Any

from mcts.game import CHANCE, State
from mcts.native.marks import compiled
from mcts.native.memory import atomic_read, atomic_write
from mcts.search.lane import Lane
from mcts.search.tree import PROVEN, PROVEN_LOSS, UNPROVEN, Node


@compiled
@dataclass(frozen=True)
class Solver:
    """Chance nodes are never proven, and neither is a game that was stopped at its length cap."""

    players: int

    def fields(self) -> dict[str, Any]:
        return {"outcome": ("f8", (self.players,)), "proof_plies": "i4"}

    def at_leaf(self, lane: Lane, node: Node, state: State) -> None:
        if is_proven(node):
            for player in range(lane.search.rules.players):
                lane.row.rewards[player] = node.row.outcome[player]
            lane.row.open = 0
        elif _is_decided(lane, state):
            _prove(lane, lane.row.depth, lane.row.rewards, 0)
            lane.row.open = 0

    def after_backup(self, lane: Lane) -> None:
        depth = lane.row.depth
        while depth > 0 and is_proven(lane.node(depth).position):
            parent = lane.node(depth - 1).position
            if parent.player == CHANCE:
                return
            best = best_proven_child(parent)
            if best.slot == 0:
                return
            depth -= 1
            _prove(lane, depth, best.position.row.outcome, best.position.row.proof_plies + 1)
        if is_proven(lane.tree.root):
            lane.row.budget = 0


def is_proven(node: Node) -> bool:
    return atomic_read(node.row, "proof") != UNPROVEN


def best_proven_child(node: Node) -> Node:
    """The child that proves the node's value, or the root if none does yet.

    Of equal outcomes it takes the quickest win, and otherwise the longest resistance.
    """
    best, outcome, haste, all_proven = node.tree.root, -1.0, -math.inf, True
    for child in node.children:
        if not is_proven(child.position):
            all_proven = False
            continue
        row = child.position.row
        value = row.outcome[node.player]
        speed = -row.proof_plies if value >= 1 else row.proof_plies
        if value > outcome or (value == outcome and speed > haste):
            best, outcome, haste = child, value, speed
    return best if all_proven or outcome >= 1 else node.tree.root


def _is_decided(lane: Lane, state: State) -> bool:
    """If the result is certain, put it in the lane's rewards."""
    rules, rewards = lane.search.rules, lane.row.rewards
    if rules.is_over(state):
        for player in range(rules.players):
            rewards[player] = rules.reward(state, player)
        return True
    if lane.search.rules.has_bounds:
        low, high = rules.game.score_bounds(state, 0)
        if lane.row.depth > 0 and (low > 0 or high < 0):
            rewards[0], rewards[1] = float(low > 0), float(high < 0)
            return True
    return False


def _prove(lane: Lane, depth: int, outcome: Any, plies: int) -> None:
    edge = lane.node(depth)
    row, value = edge.position.row, outcome[lane.path[depth].mover]
    if is_proven(edge.position):
        return
    for player in range(lane.search.rules.players):
        row.outcome[player] = outcome[player]
    row.proof_plies = plies
    # Policies then see the exact value as the mean. Other threads' rewards must not be lost.
    if not lane.search.forest.shape.shared:
        row.total = value * row.visits
    atomic_write(row, "proof", PROVEN_LOSS if value <= 0 else PROVEN)
