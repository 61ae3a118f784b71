"""MCTS-Solver (Winands, Björnsson and Saito 2008): proves values, for any number of players."""

import math
from dataclasses import dataclass
from typing import Any

from mcts.game import CHANCE
from mcts.native.marks import compiled
from mcts.native.memory import atomic_read, atomic_write
from mcts.search.descent import Descent
from mcts.search.fields import Field
from mcts.search.tree import Node

_UNPROVEN, _PROVEN, _PROVEN_LOSS = 0, 1, 2


@compiled
@dataclass(frozen=True)
class Solver:
    """A statistic that also answers the tree's questions about proofs.

    Chance nodes are never proven, and neither is a game that was stopped at its length cap.
    """

    players: int

    @property
    def node_fields(self) -> dict[str, Field]:
        kinds = {"proof": "i1", "outcome": ("f8", (self.players,)), "proof_plies": "i4"}
        return {name: Field(dtype=kind, of_position=True) for name, kind in kinds.items()}

    def at_leaf(self, node: Node, descent: Descent) -> None:
        lane = descent.lane
        if _has_proof(node):
            for player in range(lane.search.rules.players):
                lane.row.rewards[player] = node.row.outcome[player]
            lane.row.open = 0
        elif _is_decided(descent):
            _prove(descent, descent.depth, lane.row.rewards, 0)
            lane.row.open = 0

    def after_backup(self, descent: Descent) -> None:
        lane, depth = descent.lane, descent.depth
        while depth > 0 and _has_proof(lane.node(depth)):
            parent = lane.node(depth - 1).position
            if parent.player == CHANCE:
                return
            best = self.proving_child(parent)
            if best.is_root:
                return
            depth -= 1
            _prove(descent, depth, best.position.row.outcome, best.position.row.proof_plies + 1)
        if _has_proof(lane.tree.root):
            descent.stop()

    def is_proven(self, node: Node) -> bool:
        return _has_proof(node)

    def is_lost(self, node: Node) -> bool:
        return node.position.row.proof == _PROVEN_LOSS

    def outcome(self, node: Node, player: int) -> float:
        return float(node.position.row.outcome[player])

    def proving_child(self, node: Node) -> Node:
        """The child that proves the node's value, or the root if none does yet.

        Of equal outcomes it takes the quickest win, and otherwise the longest resistance.
        """
        best, outcome, haste, all_proven = node.tree.root, -1.0, -math.inf, True
        for child in node.all_children:
            if not _has_proof(child):
                all_proven = False
                continue
            row = child.position.row
            value = row.outcome[node.player]
            speed = -row.proof_plies if value >= 1 else row.proof_plies
            if value > outcome or (value == outcome and speed > haste):
                best, outcome, haste = child, value, speed
        return best if all_proven or outcome >= 1 else node.tree.root

    def reopen(self, root: Node) -> None:
        """A reused root is proven again at once, along with the move that proves it."""
        root.row.proof = _UNPROVEN

    def merge(self, total: Node, part: Node, is_first: bool) -> None:
        if _has_proof(part):
            row, source = total.row, part.position.row
            row.proof, row.proof_plies = source.proof, source.proof_plies
            for player in range(self.players):
                row.outcome[player] = source.outcome[player]


def _has_proof(node: Node) -> bool:
    return atomic_read(node.position.row, "proof") != _UNPROVEN


def _is_decided(descent: Descent) -> bool:
    """If the result is certain, put it in the lane's rewards."""
    rules, rewards, state = descent.lane.search.rules, descent.lane.row.rewards, descent.state
    if rules.is_over(state):
        for player in range(rules.players):
            rewards[player] = rules.reward(state, player)
        return True
    if descent.lane.search.rules.has_bounds:
        low, high = rules.game.score_bounds(state, 0)
        if descent.depth > 0 and (low > 0 or high < 0):
            rewards[0], rewards[1] = float(low > 0), float(high < 0)
            return True
    return False


def _prove(descent: Descent, depth: int, outcome: Any, plies: int) -> None:
    lane = descent.lane
    edge = lane.node(depth)
    row, value = edge.position.row, outcome[lane.path[depth].mover]
    if _has_proof(edge):
        return
    for player in range(lane.search.rules.players):
        row.outcome[player] = outcome[player]
    row.proof_plies = plies
    # Policies then see the exact value as the mean. Other threads' rewards must not be lost.
    if not descent.lane.search.forest.shape.shared:
        row.total = value * row.visits
    atomic_write(row, "proof", _PROVEN_LOSS if value <= 0 else _PROVEN)
