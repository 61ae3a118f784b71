"""Thompson sampling, on one level of the tree or on several."""

from dataclasses import dataclass, field
from typing import Any

from mcts.errors import InputError, require_int, require_number
from mcts.native.bits import lowest_bit, select
from mcts.native.marks import compiled, derived
from mcts.native.maths import larger
from mcts.native.rng import Rng
from mcts.native.vector_draws import beta_odds
from mcts.native.vectors import WIDTH, Vector, filled, largest_lane, true_lanes, with_lane
from mcts.policies.choosing import as_seen_by
from mcts.search.tree import Children, Node

_WORTH_A_VECTOR = 4  # children; fewer are quicker to draw one by one


@dataclass(frozen=True)
class BetaPosterior:
    """A child's mean has the posterior Beta(a + S, b + F), where `prior` is (a, b)."""

    prior: tuple[float, ...] = field(default=(1.0, 1.0), kw_only=True)

    final = "mean"

    def __post_init__(self) -> None:
        shapes = self.prior if isinstance(self.prior, tuple | list) else [self.prior]
        if len(shapes) not in (1, 2):
            raise InputError(f"prior must be two numbers, such as 1/1, or one for both: {shapes}")
        for shape in shapes:
            require_number("each number of prior", shape, 0.01, 1e9)
        object.__setattr__(self, "prior", (float(shapes[0]), float(shapes[-1])))

    def shapes(self, child: Node) -> tuple[float, float]:
        return self.prior[0] + child.successes, self.prior[1] + child.failures

    def draw(self, child: Node, rng: Rng) -> float:
        a, b = self.shapes(child)
        return rng.beta(a, b)

    def best_draw(self, node: Node, rng: Rng, enough: float) -> tuple[float, int]:
        """The largest of a draw for each child that is not lost, and that child's place.

        The drawing may stop at a value of `enough`.
        """
        children, top, best = node.children, 0.0, 0
        if len(children) < _WORTH_A_VECTOR:
            for rank in range(len(children)):
                drawn = select(children[rank].is_lost, 0.0, self.draw(children[rank], rng))
                best, top = select(drawn > top, rank, best), larger(drawn, top)
            return top, best
        for first in range(0, len(children), WIDTH):
            odds = self._odds(children, first, rng)
            highest = largest_lane(odds)
            best = select(highest > top, first + lowest_bit(true_lanes(odds == highest)), best)
            top = larger(highest, top)
            if first + WIDTH < len(children) and top >= enough * (1 + top):
                break
        return top / (1 + top), best

    def _odds(self, children: Children, first: int, rng: Rng) -> Vector:
        """Of the draws for the children from `first` on, as many as a vector holds."""
        a, b, count, lost = filled(1), filled(1), min(len(children) - first, WIDTH), 0
        for lane in range(WIDTH):  # a loop of a fixed length has no jump to mispredict
            child = children[first + min(lane, count - 1)]
            shapes, lost = self.shapes(child), lost | child.is_lost << lane
            a, b = with_lane(a, lane, shapes[0]), with_lane(b, lane, shapes[1])
        return beta_odds(a, b, (1 << count) - 1 & ~lost, rng)

    def leader(self, node: Node, rng: Rng) -> Node:
        return node.children[self.best_draw(node, rng, 2.0)[1]]


@compiled
@dataclass(frozen=True)
class Thompson(BetaPosterior):
    """Draw from every child's posterior, and take the largest."""

    def choose(self, node: Node, rng: Rng) -> Node:
        return self.leader(node, rng)


# A line of play is one number: its first move's place among the children, plus the number of
# moves times the rest of the line.
_EMPTY_LINE = 1
_FEW = 4


@compiled
@dataclass(frozen=True)
class Lookahead:
    """Backs up posterior draws through one ply, and through one more for each level `below`."""

    below: Any

    @staticmethod
    def of(plies: int) -> Any:
        return Lookahead(Lookahead.of(plies - 1)) if plies else None

    def best_line(self, policy: Any, node: Node, rng: Rng, enough: float) -> tuple[float, int]:
        """The value of the best line, for who moves at `node`, and that line.

        A value of `enough` ends the drawing, since the level
        above will then avoid this node whatever the other draws would be.
        """
        children, moves = node.children, len(node.all_children)
        if not self.below:
            best, rank = policy.best_draw(node, rng, enough)
            return best, _EMPTY_LINE * moves + rank
        best, line = -1.0, _EMPTY_LINE * moves
        for rank in range(len(children)):
            if not children[rank].is_lost:
                value, rest = self.drawn(policy, node.player, children[rank], rng, best)
                line = select(value > best, rest * moves + rank, line)
                best = select(value > best, value, best)
                # Among a few children, waiting to see whether to stop costs more than drawing.
                if len(children) > _FEW and best >= enough:
                    break
        return best, line

    def drawn(
        self, policy: Any, chooser: int, child: Node, rng: Rng, to_beat: float
    ) -> tuple[float, int]:
        """A child's drawn value for the chooser, and the line that follows it."""
        if self.below:
            if child.has_choice:
                enough = 2.0 if child.player == chooser else 1 - to_beat
                value, line = self.below.best_line(policy, child, rng, enough)
                return as_seen_by(value if value > 0 else 0.0, child.player, chooser), line
        return policy.draw(child, rng), _EMPTY_LINE


def first_step(node: Node, line: int) -> Node:
    """The child that a line starts with. It carries the rest of the line as its note."""
    moves = len(node.all_children)
    rest = line // moves
    return node.children[line - rest * moves].with_note(rest)


@compiled
@dataclass(frozen=True)
class MaximinTS(BetaPosterior):
    """Draw every node `depth` plies below, back the draws up, and follow the principal line."""

    depth: int = 2
    _lookahead: Any = derived()

    final = "visits"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_int("depth", self.depth, 1, 8)
        object.__setattr__(self, "_lookahead", Lookahead.of(self.depth))

    def choose(self, node: Node, rng: Rng) -> Node:
        line = node.note
        if line <= _EMPTY_LINE:
            line = self._lookahead.best_line(self, node, rng, 2.0)[1]
        return first_step(node, line)


@compiled
@dataclass(frozen=True)
class MaximinTTTS(MaximinTS):
    """As maximin-TS, but with probability 1 - `beta` the root takes the second best of the draw."""

    beta: float = 0.5

    final = "mean"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("beta", self.beta, 0, 1)

    def choose(self, node: Node, rng: Rng) -> Node:
        line = node.note
        if node.is_root and rng.random() > self.beta:
            line = self._second_line(node, rng)
        if line <= _EMPTY_LINE:
            line = self._lookahead.best_line(self, node, rng, 2.0)[1]
        return first_step(node, line)

    def _second_line(self, node: Node, rng: Rng) -> int:
        children = node.children
        first = second = (-1.0, _EMPTY_LINE)
        for rank in range(len(children)):
            if not children[rank].is_lost:
                value, rest = self._lookahead.drawn(
                    self, node.player, children[rank], rng, second[0]
                )
                drawn = value, rest * len(node.all_children) + rank
                second = select(value > first[0], first, select(value > second[0], drawn, second))
                first = select(value > first[0], drawn, first)
        return second[1]
