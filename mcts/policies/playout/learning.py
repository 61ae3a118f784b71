"""Playout policies that learn the mean result of moves or predicates: MAST and PAST."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mcts.errors import InputError, require_number
from mcts.game import Game, State, move_count, numbered, player_count
from mcts.native.bits import (
    bits_of_float,
    float_from_bits,
    popcount,
    select,
    shift_right,
    wrapping_multiply,
)
from mcts.native.marks import Static, StaticInt, compiled, derived, with_derived
from mcts.native.maths import larger, reciprocal
from mcts.native.memory import offset
from mcts.native.move_sets import bit_moves
from mcts.native.rng import Rng
from mcts.policies.playout.averages import COUNT, MEAN, PENDING, WEIGHT, Averages


@dataclass(frozen=True)
class LearningPlayout:
    """Chooses with probability proportional to exp(value / temperature).

    With `epsilon`, it takes the best move instead, and a random one with that probability.
    Between the moves of a game, the tables' counts are multiplied by `decay`.
    """

    temperature: float = 0.1
    epsilon: float | None = None
    decay: float = 1.0
    _epsilon: float = derived()
    _is_greedy: Static = derived()
    _moves: int = derived()
    averages: Any = derived()

    python_only = ("epsilon",)
    counts_by_seat = True

    def __post_init__(self) -> None:
        require_number("temperature", self.temperature, 0.002)
        require_number("decay", self.decay, 0, 1)
        if self.epsilon is not None:
            require_number("epsilon", self.epsilon, 0, 1)

    def feature_count(self, game: Game) -> int:
        raise NotImplementedError

    def weight(self, game: Any, player: int, state: State, move: int, memory: Any) -> float:
        raise NotImplementedError

    def prepare(self, game: Game) -> Self:
        return with_derived(
            self,
            averages=Averages(
                self.feature_count(game), StaticInt(player_count(game)), 1 / self.temperature
            ),
            _moves=move_count(game),
            _epsilon=float(self.epsilon or 0),
            _is_greedy=Static(self.epsilon is not None),
        )

    def new_memory(self) -> np.ndarray:
        return self.averages.new_memory()

    def between_moves(self, memory: np.ndarray) -> None:
        """Let old results count for less; with a decay of 0, forget them."""
        if self.decay == 0:
            memory[:] = self.new_memory()
        elif self.decay < 1:
            self.averages.entries(memory)[:, :, COUNT] *= self.decay

    def learn(self, rewards: Any, memory: Any) -> None:
        self.averages.learn(memory, rewards)

    def choose(self, game: Any, state: State, moves: Any, memory: Any, rng: Rng) -> int:
        if self._is_greedy:
            if rng.random() < self._epsilon:
                return rng.choice(moves)
        if len(moves) == 1:
            return moves[0]
        player, chosen, total, top = game.player(state), 0, 0.0, 0.0
        for move in moves:
            weight = self.weight(game, player, state, move, memory)
            if self._is_greedy:  # share the probability among the best moves only
                total = select(weight > top, 0.0, total)
                top = larger(weight, top)
                weight = select(weight < top, 0.0, weight)
            total += weight
            chosen = select(rng.random() * total < weight, move, chosen)
        return chosen


@compiled
@dataclass(frozen=True)
class MAST(LearningPlayout):
    """A move's value is its mean result for this player, wherever it was made."""

    def feature_count(self, game: Game) -> int:
        return move_count(game)

    def weight(self, game: Any, player: int, state: State, move: int, memory: Any) -> float:
        return memory[self.averages.entry(numbered(move, self._moves), player) + WEIGHT]

    def observe(
        self, game: Any, player: int, state: State, move: int, after: State, memory: Any
    ) -> None:
        self.averages.note(memory, numbered(move, self._moves), player)


def _predicate_count(game: Any, policy: str) -> int:
    if not (hasattr(game, "predicates") and hasattr(game, "predicate_names")):
        raise InputError(
            f"{policy} needs a game with `predicates` and `predicate_names`, "
            f"and {type(game).__name__} has none"
        )
    if not 1 <= len(game.predicate_names) <= 50:
        raise InputError(f"a game may have 1 to 50 predicates, not {len(game.predicate_names)}")
    return len(game.predicate_names)


def _named(true: int, count: int) -> int:
    if shift_right(true, count) != 0:
        raise InputError("predicates() sets a bit that has no entry in predicate_names")
    return true


_REMEMBERED = 1024  # weights that PAST keeps from one `learn` to the next


@compiled
@dataclass(frozen=True)
class PAST(LearningPlayout):
    """A move's value is the average mean result of the predicates true of the state it leads to."""

    def feature_count(self, game: Game) -> int:
        return _predicate_count(game, "past")

    def new_memory(self) -> np.ndarray:
        return self.averages.new_memory(spare=1 + 3 * _REMEMBERED)

    def weight(self, game: Any, player: int, state: State, move: int, memory: Any) -> float:
        true = game.predicates(game.play(state, move))
        # A playout meets the same few sets of predicates again and again. The keys are kept as
        # bits, because integers are compared sooner.
        key, version = true * 4 + player + 1, memory[self.averages.spare_start]
        bucket = shift_right(wrapping_multiply(key, 0x2545F4914F6CDD1D), 54)
        kept = offset(memory, self.averages.spare_start + 1 + 3 * bucket)
        if bits_of_float(kept[0]) ^ key | bits_of_float(kept[1]) ^ bits_of_float(version):
            kept[0], kept[1] = float_from_bits(key), version
            kept[2] = self.averages.weight(
                self.value(_named(true, self.averages.features), player, memory)
            )
        return kept[2]

    def value(self, true: int, player: int, memory: Any) -> float:
        total = 0.0
        for predicate in bit_moves(true):
            total += memory[self.averages.entry(predicate, player) + MEAN]
        return total * reciprocal(popcount(true)) if true else 0.5

    def observe(
        self, game: Any, player: int, state: State, move: int, after: State, memory: Any
    ) -> None:
        # Every player's entry will count the state, so the first one's keeps the number for all.
        for predicate in bit_moves(_named(game.predicates(after), self.averages.features)):
            memory[self.averages.entry(predicate, 0) + PENDING] += 1

    def learn(self, rewards: Any, memory: Any) -> None:
        for predicate in range(self.averages.features):
            pending = self.averages.entry(predicate, 0) + PENDING
            if memory[pending] > 0:
                for player in range(self.averages.players):
                    entry = self.averages.entry(predicate, player)
                    self.averages.add(memory, entry, memory[pending], rewards[player])
                memory[pending] = 0.0
        memory[self.averages.spare_start] += 1


@compiled
@dataclass(frozen=True)
class PASTPairs(LearningPlayout):
    """A move's value is its best mean under any predicate true now (Finnsson, Björnsson 2010).

    Only pairs with over 10 visits count; without one, the value is MAST's.
    """

    temperature: float = 0.08
    _predicates: int = derived()

    def feature_count(self, game: Game) -> int:
        return (_predicate_count(game, "past-pairs") + 1) * move_count(game)

    def prepare(self, game: Game) -> Self:
        return with_derived(super().prepare(game), _predicates=_predicate_count(game, "past-pairs"))

    def feature(self, predicate: int, move: int) -> int:
        """Predicate -1 stands for MAST's entry."""
        return numbered(move, self._moves) * (self._predicates + 1) + predicate + 1

    def weight(self, game: Any, player: int, state: State, move: int, memory: Any) -> float:
        best = -1.0
        for predicate in bit_moves(_named(game.predicates(state), self._predicates)):
            entry = self.averages.entry(self.feature(predicate, move), player)
            best = larger(best, memory[entry + WEIGHT] - 2 * (memory[entry + COUNT] <= 10))
        fallback = memory[self.averages.entry(self.feature(-1, move), player) + WEIGHT]
        return select(best >= 0, best, fallback)

    def observe(
        self, game: Any, player: int, state: State, move: int, after: State, memory: Any
    ) -> None:
        self.averages.note(memory, self.feature(-1, move), player)
        for predicate in bit_moves(_named(game.predicates(state), self._predicates)):
            self.averages.note(memory, self.feature(predicate, move), player)
