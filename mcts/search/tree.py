"""Trees in flat memory, and the view of a node that policies read.

Each node is one slot. A node's children are consecutive slots, in random order, so that taking
the first of equals breaks ties at random. Slot 0 is the root.

With transpositions a child slot is only an edge, with its own visit count. It points to the slot
of a position, which all its edges share, and which holds the mean and the children.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from mcts.errors import InputError
from mcts.game import CHANCE
from mcts.native.marks import Static, compiled, compiles_as
from mcts.native.maths import larger, reciprocal
from mcts.native.memory import (
    as_floats,
    atomic_add,
    atomic_read,
    atomic_swap,
    atomic_write,
    clear,
    offset,
    record,
    yield_thread,
)
from mcts.native.reserving import commit

MAX_CHILDREN = 2**15 - 1
MAX_VISITS = 4_000_000_000
_SLOTS_AT_ONCE = 2**16

SLOT_FIELDS = {
    "total": "f8",  # the sum of rewards, for the player who moved into the node
    "visits": "u4",
    "first": "i4",  # the first child's slot
    "move": "i4",
    "width": "i2",  # the number of children; 0 until the node is expanded
    "player": "i1",  # who moves here; set when the node is expanded
}

HEADER = record(
    {
        "used": "i8",  # slots
        "committed": "i8",  # slots that may be touched
        "full": "i8",  # 1 once a node could not be expanded for lack of room
        "positions": "i8",  # entries in the transposition table
        "buckets": "i8",  # the part of that table in use, a power of two
        "lock": "i8",
        "number": "i8",
        "lowest": "f8",  # of the rewards met, where the game does not know its range
        "highest": "f8",
    }
)


@compiled
@dataclass(frozen=True)
class Shape:
    """How the trees of a search are laid out and read."""

    capacity: int  # slots in each tree
    shared: Static  # several descents are under way in one tree at once
    transpositions: Static
    has_table: Static  # which finds a node by its key
    widens: Static  # only the first `open` children of a node are offered to policies
    has_offers: Static  # moves are legal only now and then, and count how often
    has_squares: Static
    has_priors: Static
    prover: Any  # the statistic that proves values, or None
    adjusters: Any  # a `Chain` of the statistics that adjust means, or None
    table_slots: int  # after each node's children, for a statistic that keeps a table there
    bucket_capacity: int


@compiled
class Tree(NamedTuple):
    slots: Any
    header: Any
    buckets: Any
    shape: Shape

    @property
    def root(self) -> "Node":
        return Node(self, 0, 0)

    def reset(self) -> None:
        clear(self.slots, 0)
        self.header.used, self.header.full = 1, 0
        self.header.lowest, self.header.highest = math.inf, -math.inf

    def allocate(self, count: int) -> int:
        """The first of `count` new, zeroed slots, or 0 if the tree is full."""
        if self.header.used + count > self.shape.capacity:
            self.header.full = 1
            return 0
        if self.shape.shared:
            first = atomic_add(self.header, "used", count)
            if first + count > self.shape.capacity:
                return 0
        else:
            first = self.header.used
            self.header.used = first + count
        if first + count > self.header.committed:
            committed = min(first + count + _SLOTS_AT_ONCE, self.shape.capacity)
            commit(self.slots, committed)
            self.header.committed = committed
        for slot in range(first, first + count):
            clear(self.slots, slot)
        return first

    def floats_from(self, slot: int) -> Any:
        return as_floats(offset(self.slots, slot))

    def lock(self) -> None:
        """For short steps that call no part and no rules."""
        if self.shape.shared:
            while not atomic_swap(self.header, "lock", 0, 1):
                yield_thread()

    def unlock(self) -> None:
        if self.shape.shared:
            atomic_write(self.header, "lock", 0)


@compiled
@dataclass(frozen=True)
class Forest:
    slots: Any
    headers: Any
    buckets: Any
    shape: Shape

    def tree(self, index: int) -> Tree:
        slots = offset(self.slots, index * self.shape.capacity)
        buckets = offset(self.buckets, index * self.shape.bucket_capacity)
        return Tree(slots, self.headers[index], buckets, self.shape)


@compiled
class Node(NamedTuple):
    """A node as a policy sees it. Rewards are in [0, 1], for the player who moved into it."""

    tree: Tree
    slot: int
    note: int  # what the policy attached when it chose this node; otherwise 0

    @property
    def row(self) -> Any:
        return self.tree.slots[self.slot]

    @property
    def fields(self) -> Any:
        """The numbers that parts have named in their `node_fields`, to read and to write."""
        return self.row

    @property
    def position(self) -> "Node":
        """The node that holds this one's mean and children: itself, without transpositions."""
        if self.tree.shape.transpositions:
            return Node(self.tree, int(self.row.position) or self.slot, self.note)
        return self

    @property
    def move(self) -> int:
        return int(self.row.move)

    @property
    def visits(self) -> int:
        return int(self.row.visits)

    @property
    def mean(self) -> float:
        """The mean reward; 0 if there is none yet."""
        row = self.position.row
        mean = row.total * reciprocal(int(row.visits))
        if self.tree.shape.adjusters:
            return self.tree.shape.adjusters.adjust_mean(self, mean)
        return mean

    @property
    def successes(self) -> float:
        """The sum of the rewards."""
        if self.tree.shape.transpositions or self.tree.shape.adjusters or self.tree.shape.shared:
            mean = self.mean
            return (mean if mean < 1 else 1.0) * self.visits
        return self.row.total

    @property
    def failures(self) -> float:
        return larger(self.visits - self.successes, 0.0)

    @property
    def posterior_mean(self) -> float:
        """(S + 1) / (S + F + 2): the mean under a uniform prior."""
        return (self.successes + 1) / (self.visits + 2)

    @property
    def variance(self) -> float:
        """The variance of the rewards. The policy must have `needs = ("squares",)`."""
        if self.tree.shape.has_squares:
            row = self.position.row
            visits = larger(float(row.visits), 1.0)
            return larger(row.squares / visits - (row.total / visits) ** 2, 0.0)
        if self.slot >= 0:  # always, but numba needs a result to type
            raise InputError('to read `variance`, give the part `needs = ("squares",)`')
        return 0.0

    @property
    def prior(self) -> float:
        """The move's prior probability. The policy must have `needs = ("prior",)`."""
        if self.tree.shape.has_priors:
            return float(self.row.prior)
        if self.slot >= 0:  # always, but numba needs a result to type
            raise InputError('to read `prior`, give the part `needs = ("prior",)`')
        return 0.0

    @property
    def is_root(self) -> bool:
        return self.slot == 0

    @property
    def is_proven(self) -> bool:
        """Whether the solver knows the node's exact value, so that a descent ends here."""
        if self.tree.shape.prover:
            return self.tree.shape.prover.is_proven(self)
        return False

    @property
    def is_lost(self) -> bool:
        """Whether the solver has proven that the move into this node loses."""
        if self.tree.shape.prover:
            return self.tree.shape.prover.is_lost(self)
        return False

    def outcome(self, player: int) -> float:
        """A seat's exact reward, if the node is proven."""
        if self.tree.shape.prover:
            return self.tree.shape.prover.outcome(self, player)
        return 0.0

    @property
    def player(self) -> int:
        """Who moves here. Known only once the node has children."""
        return int(self.position.row.player)

    @property
    def children(self) -> "Children":
        """Those that a policy may choose among."""
        row = self.position.row
        if self.tree.shape.widens:
            width = atomic_read(row, "width") and (atomic_read(row, "open") or 1)
            return Children(self.tree, int(row.first), width)
        if self.tree.shape.shared:
            width = atomic_read(row, "width")
            return Children(self.tree, int(row.first), width)
        return Children(self.tree, int(row.first), int(row.width))

    @property
    def all_children(self) -> "Children":
        """With those that widening has not opened yet, or that are not legal this time."""
        if self.tree.shape.widens:
            width = atomic_read(self.position.row, "width")
            return Children(self.tree, int(self.position.row.first), width)
        return self.children

    @property
    def has_choice(self) -> bool:
        """Whether the node has children, and a player rather than chance picks among them."""
        return len(self.children) > 0 and self.player != CHANCE

    @property
    def table(self) -> Any:
        children = self.all_children
        return self.tree.floats_from(children.first + children.width)

    def with_note(self, note: int) -> "Node":
        """This node, carrying an integer that the policy will see when it chooses from it."""
        return Node(self.tree, self.slot, note)

    def add_visits(self, count: int) -> int:
        """In a shared tree, to this edge and its position. Returns what the position had."""
        if self.position.slot != self.slot:
            atomic_add(self.row, "visits", count)
        return atomic_add(self.position.row, "visits", count)

    def adopt(self, first: int, width: int, player: int) -> None:
        """Make finished slots this node's children."""
        self.row.first, self.row.player = first, player
        if self.tree.shape.shared:
            atomic_write(self.row, "width", width)
        else:
            self.row.width = width


@compiled
@dataclass
class Children:
    tree: Tree
    first: int
    width: int

    def __len__(self) -> int:
        return self.width

    @compiles_as(lambda self, rank: Node(self.tree, self.first + rank, 0))
    def __getitem__(self, rank: int) -> Node:
        return Node(self.tree, self.first + range(self.width)[rank], 0)

    def __iter__(self) -> Iterator[Node]:
        return (self[rank] for rank in range(self.width))
