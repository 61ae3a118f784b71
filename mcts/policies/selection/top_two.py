"""Top-two Thompson sampling: play the leader of a draw, or else a challenger to it."""

import math
from dataclasses import dataclass

import numpy as np

from mcts.errors import require_int, require_number
from mcts.native.bits import select
from mcts.native.marks import compiled
from mcts.native.maths import transport_cost
from mcts.native.rng import Rng
from mcts.policies.selection.beta_tails import gibbs_winner, upset_winner
from mcts.policies.selection.simple import TIE_BREAK
from mcts.policies.selection.thompson import BetaPosterior
from mcts.search.tree import Node

_REDRAWS = 4


@dataclass(frozen=True)
class TopTwo(BetaPosterior):
    """The leader is played with probability `beta`."""

    beta: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("beta", self.beta, 0, 1)

    def choose(self, node: Node, rng: Rng) -> Node:
        leader = self.leader(node, rng)
        if len(node.children) == 1 or rng.random() < self.beta:
            return leader
        return self.challenger(node, leader, rng)

    def challenger(self, node: Node, leader: Node, rng: Rng) -> Node:
        raise NotImplementedError

    def all_shapes(self, node: Node) -> tuple[np.ndarray, np.ndarray]:
        children = node.children
        a, b = np.empty(len(children)), np.empty(len(children))
        for rank in range(len(children)):
            a[rank], b[rank] = self.shapes(children[rank])
        return a, b


@compiled
@dataclass(frozen=True)
class TTTS(TopTwo):
    """The challenger leads a new draw, given that the leader does not (Russo 2016)."""

    def challenger(self, node: Node, leader: Node, rng: Rng) -> Node:
        for _ in range(_REDRAWS):
            winner = self.leader(node, rng)
            if winner.slot != leader.slot:
                return winner
        a, b = self.all_shapes(node)
        return node.children[upset_winner(a, b, leader.slot - node.children.first, rng)]


@compiled
@dataclass(frozen=True)
class TTGTS(TopTwo):
    """The challenger comes from `sweeps` of Gibbs sampling, which only approximate TTTS's."""

    sweeps: int = 25

    def __post_init__(self) -> None:
        super().__post_init__()
        require_int("sweeps", self.sweeps, 1, 100_000)

    def challenger(self, node: Node, leader: Node, rng: Rng) -> Node:
        a, b = self.all_shapes(node)
        return node.children[
            gibbs_winner(a, b, leader.slot - node.children.first, self.sweeps, rng)
        ]


@compiled
@dataclass(frozen=True)
class FakeTTTS(TopTwo):
    """The challenger is second in the leader's draw."""

    def choose(self, node: Node, rng: Rng) -> Node:
        children = node.children
        first = second = (-math.inf, 0)
        for rank in range(len(children)):
            drawn = select(children[rank].is_lost, -1.0, self.draw(children[rank], rng)), rank
            second = select(drawn[0] > first[0], first, select(drawn[0] > second[0], drawn, second))
            first = select(drawn[0] > first[0], drawn, first)
        return children[first[1] if second[0] < 0 or rng.random() < self.beta else second[1]]


@compiled
@dataclass(frozen=True)
class T3C(TopTwo):
    """The challenger is the child with the least evidence against it (Shang et al. 2020)."""

    def challenger(self, node: Node, leader: Node, rng: Rng) -> Node:
        closest, least = leader, math.inf
        for child in node.children:
            if child.slot != leader.slot and not child.is_lost:
                cost = transport_cost(leader.visits, leader.mean, child.visits, child.mean)
                cost += TIE_BREAK * rng.random()
                if cost < least:
                    closest, least = child, cost
        return closest
