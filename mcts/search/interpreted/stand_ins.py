"""Compiled objects that take the place of plain parts, and call them through the interpreter.

Only numbers cross over. States wait in a buffer, from which Python fetches them.
"""

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mcts.compile.state_forms import StateForm
from mcts.errors import InputError
from mcts.game import Game, State
from mcts.native.bits import bits_of_float, float_from_bits
from mcts.native.marks import compiled
from mcts.native.memory import live_rows, offset
from mcts.native.python_calls import Held, call_for_float, call_for_int, call_only
from mcts.native.rng import Rng
from mcts.search.descent import Descent
from mcts.search.interpreted.nodes import LiveTree, LiveTrees
from mcts.search.lane import Search
from mcts.search.tree import Children, Node
from mcts.support.origins import place_of


@compiled
@dataclass(frozen=True)
class OfNodes:
    """For the methods that are given no descent."""

    function: Held

    def choose(self, node: Node, rng: Rng) -> Node:
        tree = node.tree
        slot = call_for_int(self.function, rng.row.number, tree.header.number, node.slot, node.note)
        return Node(tree, slot, rng.row.note)

    def value(self, node: Node) -> float:
        return call_for_float(self.function, node.tree.header.number, node.slot)

    def adjust_mean(self, node: Node, mean: float) -> float:
        tree = node.tree.header.number
        return call_for_float(self.function, tree, node.slot, bits_of_float(mean))


@compiled
@dataclass(frozen=True)
class OfDescents:
    function: Held
    states: Any

    def choose(self, node: Node, rng: Rng, descent: Descent) -> Node:
        self.states[0] = descent.state
        return OfNodes(self.function).choose(node, rng)

    def choose_at_root(self, node: Node, rng: Rng, descent: Descent) -> Node:
        return self.choose(node, rng, descent)

    def expands(self, leaf: Node, descent: Descent) -> bool:
        return call_for_int(self.function, self._lane(descent), leaf.slot) != 0

    def width(self, node: Node, descent: Descent) -> float:
        return call_for_float(self.function, self._lane(descent), node.slot)

    def rank(self, move: int, descent: Descent) -> float:
        return call_for_float(self.function, self._lane(descent), move)

    def on_start(self, children: Children, descent: Descent) -> None:
        self.on_expand(children, descent)

    def on_expand(self, children: Children, descent: Descent) -> None:
        call_only(self.function, self._lane(descent), children.first, children.width)

    def on_move(self, player: int, move: int, after: State, descent: Descent) -> None:
        self.states[1] = after
        call_only(self.function, self._lane(descent), player, move)

    def at_leaf(self, node: Node, descent: Descent) -> None:
        call_only(self.function, self._lane(descent), node.slot)

    def after_backup(self, descent: Descent) -> None:
        call_only(self.function, self._lane(descent))

    def _lane(self, descent: Descent) -> int:
        self.states[0] = descent.state
        return descent.lane.number


def _truth(answer: Any) -> bool | None:
    """None, from a missing `return`, is left to be refused."""
    return None if answer is None else bool(answer)


class LiveLane:
    """What `Descent` reads of a `Lane`, for Python."""

    def __init__(self, search: Search, number: int, trees: LiveTrees) -> None:
        self.search, self.number, self._trees = search, number, trees
        self.row = live_rows(search.lanes)[number]
        self.path = live_rows(offset(search.paths, number * search.path_capacity))
        self.rng = Rng(self.row)

    @property
    def tree(self) -> LiveTree:
        return self._trees[self.row.tree]

    def node(self, depth: int) -> Node:
        return self.tree.node(self.path[depth].slot, 0)


class StandIns:
    """Makes the stand-ins of one thread, which work once its search is attached."""

    def __init__(self, trees: LiveTrees, form: StateForm) -> None:
        self._trees, self._form = trees, form
        self._lanes: list[LiveLane] = []
        self.is_used = False

    @functools.cached_property
    def _states(self) -> Any:
        states = self._form.new_states(2)
        self._state = self._form.reader(states)
        return states

    def attach(self, search: Search, game: Game) -> None:
        if self.is_used:
            rules = dataclasses.replace(search.rules, game=game)
            plain = dataclasses.replace(search, rules=rules)
            self._lanes[:] = [LiveLane(plain, n, self._trees) for n in range(len(search.lanes))]

    def of(self, part: Any, name: str, takes_descent: bool = True) -> Any:
        """A stand-in for one method of a part."""
        self.is_used, method = True, getattr(part, name)
        if name.startswith("choose"):
            function = self._chooser(method, takes_descent)
        else:
            function = functools.wraps(method)(self._callers(method)[name])
        if takes_descent and name not in ("value", "adjust_mean"):
            return OfDescents(Held(function), self._states)
        return OfNodes(Held(function))

    def _descent(self, lane: int) -> Descent:
        return Descent(self._lanes[lane], self._state(0))  # type: ignore[arg-type]

    def _callers(self, method: Any) -> dict[str, Callable[..., Any]]:
        trees, lanes, descent = self._trees, self._lanes, self._descent

        def at_node(lane: int, slot: int) -> Any:
            return method(lanes[lane].tree.node(slot, 0), descent(lane))

        def at_children(lane: int, first: int, width: int) -> None:
            method(lanes[lane].tree.children(first, width), descent(lane))

        return {
            "value": lambda tree, slot: method(trees[tree].node(slot, 0)),
            "adjust_mean": lambda tree, slot, mean: method(
                trees[tree].node(slot, 0), float_from_bits(mean)
            ),
            "expands": lambda lane, slot: _truth(at_node(lane, slot)),
            "width": at_node,
            "rank": lambda lane, move: method(trees.decode(move), descent(lane)),
            "on_start": at_children,
            "on_expand": at_children,
            "on_move": lambda lane, player, move: method(
                player, trees.decode(move), self._state(1), descent(lane)
            ),
            "at_leaf": at_node,
            "after_backup": lambda lane: method(descent(lane)),
        }

    def _chooser(self, method: Any, takes_descent: bool) -> Callable[..., int]:
        trees, lanes = self._trees, self._lanes

        def choose(number: int, tree: int, slot: int, note: int) -> int:
            lane, node = lanes[number], trees[tree].node(slot, note)
            if takes_descent:
                child = method(node, lane.rng, self._descent(number))
            else:
                child = method(node, lane.rng)
            if not isinstance(child, Node):
                raise InputError(
                    f"{place_of(method)}{method.__qualname__} must return one of node.children, "
                    f"not {child!r:.60}"
                )
            lane.row.note = child.note
            return child.slot

        return choose
