"""Lets the compiled search call policies that stay in the interpreter."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mcts.errors import InputError
from mcts.game import Game, State, player_count
from mcts.game.moves import rank_of
from mcts.native.marks import compiled
from mcts.native.memory import as_array
from mcts.native.python_calls import Held, call_for_int
from mcts.native.rng import Rng
from mcts.search.plain_games import MoveNumbers
from mcts.search.tree import Forest, Node
from mcts.support.origins import as_written


@compiled
@dataclass(frozen=True)
class PlainChooser:
    """A tree policy or a final-move rule. It sees the same `Node` and `Rng` as a compiled one."""

    function: Held

    @staticmethod
    def of(policy: Any, forest: Forest, lanes: Any) -> "PlainChooser":
        trees = [forest.tree(index) for index in range(len(forest.headers))]

        def choose(lane: int, tree: int, slot: int, note: int) -> int:
            child = policy.choose(Node(trees[tree], slot, note), Rng(lanes[lane]))
            if not isinstance(child, Node):
                name = type(policy).__name__
                raise InputError(f"{name}.choose must return one of node.children, not {child!r}")
            lanes[lane].note = child.note
            return child.slot

        return PlainChooser(Held(choose))

    def choose(self, node: Node, rng: Rng) -> Node:
        slot = call_for_int(
            self.function, rng.row.number, node.tree.header.number, node.slot, node.note
        )
        return Node(node.tree, slot, rng.row.note)


@compiled
@dataclass(frozen=True)
class PlainPlayout:
    """A playout policy. It sees the game's own states and moves, so the rules run in Python too."""

    _choose: Held
    _observe: Held
    _learn: Held

    @staticmethod
    def of(policy: Any, game: Game, numbers: MoveNumbers, parts: "PlayoutParts") -> "PlainPlayout":
        own = as_written(game)

        def memory(start: int) -> np.ndarray:
            return as_array(parts.memories[start:], parts.memory_shape)

        def choose(state: State, moves: Any, start: int, job: int) -> int:
            move = policy.choose(own, state, moves, memory(start), Rng(parts.jobs[job]))
            if (rank := rank_of(move, list(moves))) is None:
                raise InputError(f"{type(policy).__name__} chose {move!r}, which is not legal")
            return numbers[moves[rank]]

        def observe(player: int, state: State, move: int, after: State, start: int) -> int:
            if hasattr(policy, "observe"):
                policy.observe(own, player, state, numbers.moves[move], after, memory(start))
            return 0

        def learn(start: int) -> int:
            if hasattr(policy, "learn"):
                policy.learn(parts.rewards[: player_count(game)].tolist(), memory(start))
            return 0

        return PlainPlayout(Held(choose), Held(observe), Held(learn))

    def choose(self, game: Any, state: State, moves: Any, memory: Any, rng: Rng) -> int:
        return call_for_int(self._choose, state, moves.sequence, int(memory[-1]), rng.row.number)

    def observe(
        self, game: Any, player: int, state: State, move: int, after: State, memory: Any
    ) -> None:
        call_for_int(self._observe, player, state, move, after, int(memory[-1]))

    def learn(self, rewards: Any, memory: Any) -> None:
        call_for_int(self._learn, int(memory[-1]))


@dataclass(frozen=True)
class PlayoutParts:
    """The buffers that a plain playout policy reaches by number.

    The number before each memory holds that memory's start, so a pointer can be turned back.
    """

    memories: Any
    memory_shape: tuple[int, ...]
    jobs: Any
    rewards: Any
