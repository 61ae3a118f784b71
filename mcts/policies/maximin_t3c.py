"""T3C for maximin trees: sample the comparison that Chernoff's stopping rule is waiting for."""

import math
from dataclasses import dataclass

from mcts.compile.marks import compiled
from mcts.maths import transport_cost
from mcts.policies import lucb
from mcts.policies.choosing import highest
from mcts.policies.simple import TIE_BREAK
from mcts.policies.stopping import leaf, leaf_count
from mcts.policies.thompson import BetaPosterior, Lookahead
from mcts.rng import Rng
from mcts.search.tree import Node


@compiled
@dataclass(frozen=True)
class MaximinT3C(BetaPosterior):
    variant: int = 0
    k: float = 0.0
    final = "maximin"

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "_lookahead", Lookahead.of(2))

    def choose(self, node: Node, rng: Rng) -> Node:
        if node.note:
            return node.children[node.note - 1]
        if not node.is_root or len(node.children) == 1:
            return highest(self, node, rng)
        if self.variant & 1:
            leader = lucb.leader_of(node)
        else:
            leader = node.children[
                self._lookahead.best_line(self, node, rng, 2.0)[1] % len(node.children)
            ]
        rival, least, own, theirs = leader, math.inf, 0, 0
        for move in node.children:
            if move.slot == leader.slot:
                continue
            top, tj, tk = -1.0, 0, 0
            for k in range(leaf_count(move)):
                n, m = leaf(move, k, node.player)
                low, lj = math.inf, 0
                for j in range(leaf_count(leader)):
                    n2, m2 = leaf(leader, j, node.player)
                    w = (
                        transport_cost(n2, m2, n, m)
                        + TIE_BREAK * rng.random()
                        + self.k * math.log(n2 + 1)
                    )
                    if w < low:
                        low, lj = w, j
                if low > top:
                    top, tj, tk = low, lj, k
            top += self.k * math.log(move.visits + 1)
            if top < least:
                rival, least, own, theirs = move, top, tj, tk
        if self.variant & 4 and leader.has_choice:
            own = highest(self, leader, rng).slot - leader.children.first
        if self.variant & 2 and rival.has_choice:
            theirs = highest(self, rival, rng).slot - rival.children.first
        a, b = leaf(leader, own, node.player)[0] + 1, leaf(rival, theirs, node.player)[0] + 1
        if rng.random() * (a + b) < b:
            return leader.with_note(own + 1)
        return rival.with_note(theirs + 1)
