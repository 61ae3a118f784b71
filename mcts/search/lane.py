"""The working memory of a search. A lane carries one descent from the root to its back-up."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from mcts.game import MAX_PLAYERS
from mcts.native.marks import Static, compiled
from mcts.native.memory import offset, record
from mcts.native.rng import Rng
from mcts.search.rules import Rules
from mcts.search.tree import Forest, Node, Tree

LANE = record(
    {
        "stream": "i8",
        "number": "i8",
        "tree": "i8",
        "memory": "i8",  # where this lane's playout policy keeps its tables
        "root_ply": "i8",  # counted from the start of the game
        "ply": "i8",  # with `depth` added, that of the descent's state
        "root_moves": "i8",  # with hidden information, a hash of them; 0 before the search
        "budget": "i8",  # iterations still to run
        "iterations": "i8",
        "capped": "i8",  # playouts that reached max_plies
        "depth": "i8",  # of the leaf
        "note": "i8",  # what a plain Python policy attached to its choice
        "open": "i8",  # 1 while the leaf waits to be evaluated
        "is_starting": "i4",  # 1 in one lane of each tree, until `on_start` has been called
        "is_backing_up": "i4",
        "rewards": ("f8", MAX_PLAYERS),
    }
)
STEP = record({"slot": "i4", "mover": "i4"})  # a node on the path, and who is credited for it


@compiled
@dataclass(frozen=True)
class Search:
    """All that one thread's search is made of."""

    rules: Rules
    policy: Any  # a `Chooser`, or `AtRoot`
    expansion: Any  # what says when a leaf gets children, or None for the second visit
    widening: Any  # what opens a node's children bit by bit, or None
    outcomes: Any  # what finds the next node where a move may lead to many, or None
    scale: Any  # a `LearntRange`, or None
    evaluator: Any  # gives each open leaf its rewards
    hooks: Any  # the statistics, by when they are called
    guard: Any  # makes the threads of one tree take turns in it, or None
    streaks: Any  # spares them most writes to its top nodes, or None
    forest: Forest
    tree_depth: int  # if above 0, the tree is this deep from the start and never deeper
    expands_leaves: Static  # each leaf gets its children at once, to hold an evaluator's priors
    plan: Any  # one number: `Descent.budget`
    lanes: Any
    paths: Any
    path_capacity: int
    roots: Any
    leaves: Any

    def lane(self, index: int) -> "Lane":
        return Lane(self, index)


@compiled
class Lane(NamedTuple):
    search: Search
    number: int

    @property
    def row(self) -> Any:
        return self.search.lanes[self.number]

    @property
    def tree(self) -> Tree:
        return self.search.forest.tree(self.row.tree)

    @property
    def rng(self) -> Rng:
        return Rng(self.row)

    @property
    def path(self) -> Any:
        """The steps from the root, at 0, to the leaf, at `row.depth`."""
        return offset(self.search.paths, self.number * self.search.path_capacity)

    def node(self, depth: int) -> Node:
        return Node(self.tree, int(self.path[depth].slot), 0)
