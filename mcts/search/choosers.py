"""Calls a tree policy, a root policy or a final-move rule in the way that it asks for."""

from dataclasses import dataclass
from typing import Any

from mcts.errors import InputError
from mcts.game import State
from mcts.native.marks import Static, compiled
from mcts.native.memory import present
from mcts.native.rng import Rng
from mcts.search.descent import Descent
from mcts.search.lane import Lane
from mcts.search.tree import Node


def _own_child(node: Node, child: Node) -> Node:
    if hasattr(child, "slot"):
        if 0 <= child.slot - node.children.first < node.children.width:
            return child
    if node.slot >= 0:  # always, but numba needs a result to type
        raise InputError("a policy's `choose` must return one of node.children")
    return node


@compiled
@dataclass(frozen=True)
class Chooser:
    part: Any
    takes_descent: Static
    is_for_root: Static

    def choose(self, node: Node, rng: Rng, lane: Lane, state: State) -> Node:
        if self.is_for_root:
            child = self.part.choose_at_root(node, rng, Descent(lane, state))
        elif self.takes_descent:
            child = self.part.choose(node, rng, Descent(lane, state))
        else:
            child = self.part.choose(node, rng)
        return _own_child(node, present(child))


@compiled
@dataclass(frozen=True)
class AtRoot:
    """One chooser for the root, and another below it."""

    root: Chooser
    below: Chooser

    def choose(self, node: Node, rng: Rng, lane: Lane, state: State) -> Node:
        if node.is_root:
            return self.root.choose(node, rng, lane, state)
        return self.below.choose(node, rng, lane, state)
