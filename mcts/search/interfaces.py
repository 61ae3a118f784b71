"""The parts that the search is made of. A part needs the methods, not these base classes.

Abstract methods are required, and the others optional. `load_part` checks a part against them.
Every value is in [0, 1]. A node's belongs to the player who moved into it.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from mcts.game import Game, Move, State
from mcts.native.rng import Rng
from mcts.search.descent import Descent
from mcts.search.tree import Children, Node


class Statistic(Protocol):
    """Keeps numbers of its own in the nodes. Any other part may have these members too."""

    node_fields: Mapping[str, Any]  # each name, with how trees merge it: sum, mean, max or min
    needs: Sequence[Any]  # "prior", "squares", "amaf", or other statistics

    def prepare(self, game: Game) -> Any:
        """The part as it runs on this game. Raises InputError if it cannot."""

    def on_start(self, children: Children, descent: Descent) -> None:
        """A search starts at the root with these children, which may be new or reused."""

    def on_expand(self, children: Children, descent: Descent) -> None:
        """A player's node has got these children."""

    def on_move(self, player: int, move: Move, after: State, descent: Descent) -> None:
        """A player has moved from `descent.state`, in the tree or in a playout."""

    def at_leaf(self, node: Node, descent: Descent) -> None:
        """The descent has ended here. The playout comes next."""

    def after_backup(self, descent: Descent) -> None:
        """The rewards have been added to the nodes on the path."""

    def adjust_mean(self, node: Node, mean: float) -> float:
        """What `node.mean` is to be, for every part that reads it."""


class TreePolicy(Protocol):
    final: Any  # its default final-move rule

    @abstractmethod
    def choose(self, node: Node, rng: Rng, descent: Descent) -> Node:
        """One of `node.children`. The last parameter may be left out."""


class RootPolicy(Protocol):
    policy: Any  # the tree policy for every other node

    @abstractmethod
    def choose_at_root(self, root: Node, rng: Rng, descent: Descent) -> Node:
        """One of `root.children`, which are always all the moves."""


class Expansion(Protocol):
    def expands(self, leaf: Node, descent: Descent) -> bool:
        """Whether the leaf gets its children now. By default it does on its second visit."""

    def width(self, node: Node, descent: Descent) -> int:
        """How many of the node's moves are open to the tree policy by now. By default, all."""

    def rank(self, move: Move, descent: Descent) -> float:
        """Moves open in the order of their priors, and then of this, the highest first."""


class PlayoutPolicy(Protocol):
    @abstractmethod
    def choose(self, game: Game, state: State, moves: Any, memory: Any, rng: Rng) -> Move:
        """One of `moves`."""

    def new_memory(self) -> Any:
        """The floats that `memory` holds at the start of a game."""

    def observe(
        self, game: Game, player: int, state: State, move: Move, after: State, memory: Any
    ) -> None:
        """A player has moved, in the tree or below it."""

    def learn(self, rewards: Any, memory: Any) -> None:
        """A playout has ended with these rewards."""

    def between_moves(self, memory: Any) -> None:
        """Another search of the same game is about to start."""


class Evaluator(Protocol):
    @abstractmethod
    def __call__(self, states: list[State]) -> tuple[Any, Any]:
        """A batch of leaves' values, in place of playouts, and their moves' priors or None."""


class Backup(Protocol):
    @abstractmethod
    def value(self, node: Node) -> float:
        """What the node is worth to who moves there, given that a child has been visited."""


class FinalRule(Protocol):
    @abstractmethod
    def choose(self, root: Node, rng: Rng, descent: Descent) -> Node:
        """The child whose move is played. The last parameter may be left out."""
