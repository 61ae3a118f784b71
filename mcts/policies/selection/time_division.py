"""Time division (Li 2017, Algorithm 5)."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

from mcts.errors import InputError, require_int
from mcts.game import Game
from mcts.native.marks import Static, compiled, derived, is_compiled
from mcts.native.rng import Rng
from mcts.policies.choosing import as_seen_by, highest
from mcts.policies.final import BestMaximin, BestMean
from mcts.search.fields import Field
from mcts.search.parts import is_root_policy, is_statistic, load_policy, takes_descent
from mcts.search.tree import Node


@compiled
@dataclass(frozen=True)
class Finalists:
    """Where the root keeps its finalists: a spare node, with a child for each first move."""

    node_fields: ClassVar = {"finalists": Field(dtype="i4")}


@compiled
@dataclass(frozen=True)
class BestFinalist(BestMaximin):
    """The move whose finalist has the best posterior mean, as Algorithm 5 recommends."""

    def choose(self, node: Node, rng: Any) -> Node:
        if node.row.finalists == 0:  # each move's finalist would be its worst reply now
            return highest(self, node, node.player)
        best, top = 0, -1.0
        finalists = Node(node.tree, node.row.finalists, 0).children
        for rank in range(len(finalists)):
            move, reply = node.children[rank], finalists[rank].row.move
            value = move.posterior_mean
            if reply:
                value = as_seen_by(
                    Node(node.tree, reply, 0).posterior_mean, move.player, node.player
                )
            if value > top:
                best, top = rank, value
        return node.children[best]


@compiled
@dataclass(frozen=True)
class TimeDivision:
    """Each move gets `child` samples to find its worst reply; the rest compares those replies.

    `policy` is the sampler of both phases.
    """

    child: int = 100
    policy: Any = "thompson"
    _by_mean: BestMean = derived()
    _has_squares: Static = derived()

    tree_depth = 2
    final = BestFinalist()

    def __post_init__(self) -> None:
        require_int("child", self.child, 0, 10**9)
        sampler = load_policy(self.policy)
        needs = getattr(sampler, "needs", ())
        if not is_compiled(sampler) or "amaf" in needs or isinstance(sampler, TimeDivision):
            raise InputError("time-division needs a compiled sampler other than grave or itself")
        if is_root_policy(sampler) or is_statistic(sampler) or takes_descent(sampler):
            raise InputError(
                "time-division's sampler sees only copies of nodes: it can have no hooks or descent"
            )
        vars(self).update(
            policy=sampler, _by_mean=BestMean(), _has_squares=Static("squares" in needs)
        )

    @property
    def needs(self) -> tuple[Any, ...]:
        return (Finalists(), *getattr(self.policy, "needs", ()))

    def prepare(self, game: Game) -> "TimeDivision":
        has_own = hasattr(self.policy, "prepare")
        return replace(self, policy=self.policy.prepare(game)) if has_own else self

    def check_agent(self, agent: Any) -> None:
        if agent.reuse or agent.transpositions or agent.solver or agent.threads * agent.batch > 1:
            raise InputError(
                "time-division is one fixed plan: it takes no reuse, transpositions, solver, "
                "threads or batch"
            )
        if agent.determinisations:
            raise InputError("time-division is one fixed plan: it takes no determinisations")
        others = (agent.expansion, agent.backup, agent.statistic)
        if agent.minimax or any(
            hasattr(p, m) for p in others for m in ("width", "value", "adjust_mean")
        ):
            raise InputError(
                "time-division compares plain means: it takes no minimax, backup or widening"
            )

    def check_budget(self, moves: int, budget: int) -> None:
        if moves * self.child > budget:
            raise InputError(
                f"time-division: child={self.child} for each of {moves} first moves makes "
                f"{moves * self.child} samples, above the total budget of {budget}"
            )

    def choose(self, node: Node, rng: Rng) -> Node:
        if node.note:  # the reply that the root's choice stands for
            return Node(node.tree, node.note, 0)
        if node.is_root and node.visits < self.child * len(node.children):
            return node.children[node.visits // self.child]
        among = self._finalists(node, rng) if node.is_root else node
        chosen = self.policy.choose(among, rng)
        if among.slot == node.slot:
            return chosen.with_note(0)
        return node.children[chosen.slot - among.children.first].with_note(chosen.row.move)

    def _finalists(self, root: Node, rng: Rng) -> Node:
        """A node whose children have the statistics of each move's worst reply, as its `move`."""
        moves = root.children
        is_new = root.row.finalists == 0
        if is_new:
            root.row.finalists = spare = root.tree.allocate(1 + len(moves))
            if spare == 0:
                raise InputError("the `memory` limit is too low for time-division")
            Node(root.tree, spare, 0).adopt(spare + 1, len(moves), root.player)
        finalists = Node(root.tree, root.row.finalists, 0)
        finalists.row.visits = 0
        for rank in range(len(moves)):
            move, finalist = moves[rank], finalists.children[rank]
            reply = finalist.row.move
            if is_new and move.has_choice:
                reply = self._by_mean.choose(move, rng).slot
            root.tree.slots[finalist.slot] = root.tree.slots[reply or move.slot]
            row = finalist.row
            row.move, row.width = reply, 0
            if reply and move.player != root.player:
                if self._has_squares:
                    row.squares += row.visits - 2 * row.total
                row.total = row.visits - row.total
            finalists.row.visits += row.visits
        return finalists
