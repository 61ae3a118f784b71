"""Maximin trees: two players move in turn down a tree, and a noisy leaf pays the first 0 or 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import mcts
from games.maximin_file import read_means
from mcts.bits import mix_in, select, shift_right
from mcts.errors import InputError, require_int, require_number, unknown
from mcts.native.marks import derived
from mcts.native.memory import record, table
from mcts.support.spreadsheets import number

# The node, the ply (or _PAID plus the payout, at the end), and the seed of a generated tree.
State = tuple[int, int, int]

EXAMPLES = {
    "3x3": [[0.50, 0.45, 0.55], [0.60, 0.40, 0.35], [0.30, 0.47, 0.52]],  # Li 2017, Table 1
    "security": [[0.9, 0.5], [0.2, 0.4]],  # the introduction of Li 2017
    "2x2-a": [[0.4, 0.5], [0.3, 0.35]],  # Garivier, Kaufmann and Koolen 2016, Table 1
    "2x2-b": [[0.4, 0.5], [0.3, 0.45]],
    "2x2-c": [[0.4, 0.5], [0.3, 0.6]],
}
MOST_DEPTH, MOST_BRANCHING, MOST_LEAVES = 60, 10_000, 10**18
_PAID = 1024
_NODE = record({"first": "i4", "width": "i4", "payout": "f8"})


def _lay_out(means: Any) -> tuple[list[tuple[int, int, float]], int]:
    """The nodes of nested lists in level order, and the depth."""
    nodes, depth = [], 0
    queue: list[tuple[Any, tuple[int, ...]]] = [(means, ())]
    for subtree, path in queue:
        place = "means" + "".join(f"[{step}]" for step in path)
        depth = max(depth, len(path))
        if isinstance(subtree, str) or not hasattr(subtree, "__len__"):
            require_number(place, subtree, 0, 1)
            nodes.append((0, 0, float(subtree)))
            continue
        if not 1 <= len(subtree) <= MOST_BRANCHING or depth >= MOST_DEPTH:
            raise InputError(
                f"{place} must hold 1 to {MOST_BRANCHING:,} moves, to depth {MOST_DEPTH}"
            )
        nodes.append((len(queue), len(subtree), 0.0))
        queue += [(child, (*path, step)) for step, child in enumerate(subtree)]
    if depth == 0:
        raise InputError("means must be a list with an entry for each first move")
    return nodes, depth


def _parse(text: str) -> list[list[Any]]:
    rows = [row.split("/") for row in text.split("+")]
    return [[cell if number(cell) is None else number(cell) for cell in row] for row in rows]


@mcts.compiled
@dataclass(frozen=True)
class Maximin:
    """A tree with noisy leaves: the thesis's 3x3, another `example`, a generated one, or yours.

    `means` is nested lists of any depth, or text such as 0.4/0.5+0.3/0.35; `file` is a CSV file.
    `depth`, `branching` and `seed` generate a tree whose leaf means are uniform on [0, 1].
    """

    means: str | Sequence[Any] | None = None
    file: str | None = None
    example: str | None = None
    depth: int | None = None
    branching: int | None = None
    seed: int | None = None
    tree_depth: int = derived()
    max_plies: int = derived()
    move_count: int = derived()
    _nodes: Any = derived()
    _branching: int = derived()  # 0 unless the tree is generated

    zero_sum = True
    # Compiled code reads only what is derived from the settings, so all trees share it.
    python_only = ("means", "file", "example", "depth", "branching", "seed")

    def __post_init__(self) -> None:
        generates = (self.depth, self.branching, self.seed) != (None, None, None)
        if generates + sum(each is not None for each in (self.means, self.file, self.example)) > 1:
            raise InputError("give only one of means, file, example, or depth with branching")
        nodes, depth, branching = [(0, 0, 0.0)], self.depth, self.branching
        if generates:
            depth, branching = 2 if depth is None else depth, 3 if branching is None else branching
            require_int("depth", depth, 1, MOST_DEPTH)
            require_int("branching", branching, 1, MOST_BRANCHING)
            require_int("seed", self.seed or 0, 0, 2**63 - 1)
            if branching**depth > MOST_LEAVES:
                raise InputError(f"{branching}^{depth} leaves are past the limit of 10^18")
        else:
            nodes, depth = _lay_out(self._given_means())
            branching = 0
        widest = max(2, branching, *(width for _, width, _ in nodes))
        vars(self).update(
            _nodes=table(nodes, _NODE),
            _branching=branching,
            tree_depth=depth,
            max_plies=depth + 1,
            move_count=widest,
        )

    def _given_means(self) -> Any:
        if self.file is not None:
            return read_means(self.file)
        if self.means is not None:
            return _parse(self.means) if isinstance(self.means, str) else self.means
        if (example := (self.example or "3x3").lower()) not in EXAMPLES:
            raise unknown("example", example, EXAMPLES)
        return EXAMPLES[example]

    def contents(self) -> list[Any] | None:
        """The means that `file` held, as nested lists; None without a file."""
        return None if self.file is None else self._means_below(0)

    def _means_below(self, node: int) -> Any:
        first, width, payout = self._nodes[node].tolist()
        return [self._means_below(first + move) for move in range(width)] if width else payout

    def initial_state(self) -> State:
        return 0, 0, self.seed or 0

    def fresh_state(self, seed: int) -> State:
        """The root of another generated tree of the same shape."""
        if not self._branching:
            raise InputError("fresh trees need a generated maximin, such as maximin:branching=3")
        return 0, 0, seed

    def _width(self, state: State) -> int:
        """The number of moves; 0 at a leaf."""
        if self._branching:
            return self._branching if state[1] < self.tree_depth else 0
        return int(self._nodes[state[0]].width)

    def mean(self, state: State) -> float:
        """A leaf's true mean. Policies never see it."""
        if self._branching:
            return shift_right(mix_in(mix_in(0, state[2]), state[0]), 11) * 2.0**-53
        return float(self._nodes[state[0]].payout)

    def player(self, state: State) -> int:
        return state[1] & 1 if self._width(state) else mcts.CHANCE

    def legal_moves(self, state: State) -> range:
        return range(0 if state[1] >= _PAID else self._width(state) or 2)

    def probability(self, state: State, payout: int) -> float:
        return self.mean(state) if payout else 1 - self.mean(state)

    @mcts.checked
    def play(self, state: State, move: int) -> State:
        node, ply, seed = state
        if not self._width(state):
            return node, _PAID + move, seed
        first = node * self._branching + 1 if self._branching else int(self._nodes[node].first)
        return first + move, ply + 1, seed

    def reward(self, state: State, player: int) -> float:
        return float(select(player == 0, state[1] - _PAID, 1 + _PAID - state[1]))

    def render(self, state: State) -> str:
        if state[1] >= _PAID:
            return f"leaf {state[0]} paid {state[1] - _PAID}"
        return f"node {state[0]}, {state[1]} plies down"
