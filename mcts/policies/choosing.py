"""Helpers that turn scores into choices."""

import math
from typing import Any

from mcts.errors import InputError
from mcts.native.bits import select
from mcts.native.marks import careful_for_users
from mcts.native.maths import larger
from mcts.native.memory import in_users_code
from mcts.search.tree import Node


@careful_for_users
def highest(policy: Any, node: Node, given: Any) -> Node:
    """The child with the highest `policy.score(child, given)`. Proven losses come last."""
    children = node.children
    best, top = 0, -math.inf
    for rank in range(len(children)):
        child = children[rank]
        score = select(child.is_lost, -math.inf, policy.score(child, given))
        if score != score and in_users_code():
            raise InputError("a policy's `score` gave NaN")
        best, top = select(score > top, rank, best), larger(score, top)
    return children[best]


def as_seen_by(value: float, owner: int, viewer: int) -> float:
    """One player's value as another's. With over two players, all are against the viewer."""
    return select(owner == viewer, value, 1 - value)
