"""Lets the compiled search play a game whose rules stay in the interpreter."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from mcts.game import Game, Move, State
from mcts.game.adapter import BY_NAME, Adapted
from mcts.game.hashing import hash_of
from mcts.game.moves import move_key
from mcts.game.sampling import is_sampled
from mcts.native.marks import compiled
from mcts.native.python_calls import (
    Held,
    call,
    call_for_float,
    call_for_int,
    length,
    list_item,
    number_of_item,
)
from mcts.native.rng import Rng, Stream


class MoveNumbers(dict):
    """Numbers each move on first sight, since trees and tables hold only integers."""

    def __init__(self) -> None:
        self.moves: list[Move] = []

    def __missing__(self, move: Move) -> int:
        self[move] = len(self.moves)
        self.moves.append(move)
        return self[move]


class KeyedMoveNumbers(MoveNumbers):
    """For moves that cannot be hashed by their value."""

    def __getitem__(self, move: Move) -> int:
        number = self.setdefault(move_key(move), len(self.moves))
        if number == len(self.moves):
            self.moves.append(move)
        return number


@compiled
class PlainMoves(NamedTuple):
    sequence: Any
    numbers: Held
    size: int

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, rank: Any) -> Any:
        return number_of_item(self.numbers, self.sequence, rank)


@compiled
@dataclass(frozen=True)
class PlainGame:
    """Every plain game has this one layout, so one compiled search serves them all."""

    numbers: Held
    moves: Held
    _player: Held
    _legal_moves: Held
    _play: Held
    _reward: Held
    _probability: Held
    _heuristic: Held
    _predicates: Held
    _score: Held
    _banked: Held
    _bound: Held
    _key: Held
    _future_key: Held
    _observation: Held
    _determinise: Held

    @staticmethod
    def of(game: Any, uses_key: bool, twin: Any) -> "PlainGame":
        is_keyed = isinstance(game, Adapted) and game.habits.order == BY_NAME
        numbers = twin.numbers.value if twin else KeyedMoveNumbers() if is_keyed else MoveNumbers()
        methods = "player legal_moves play reward probability heuristic predicates score banked"
        return PlainGame(
            Held(numbers),
            Held(numbers.moves),
            _bound=Held(lambda state, player, end: game.score_bounds(state, player)[end]),
            _key=Held(_hashed(game, "key") if uses_key else _hasher(game)),
            _future_key=Held(_hashed(game, "future_key")),
            _observation=Held(lambda state, player: hash_of(game.observation(state, player), True)),
            _determinise=Held(
                lambda state, player, stream: game.determinise(state, player, Rng(Stream(stream)))
            ),
            **{f"_{name}": Held(getattr(game, name, None)) for name in methods.split()},
        )

    def player(self, state: State) -> int:
        return call_for_int(self._player, state)

    def legal_moves(self, state: State) -> PlainMoves:
        sequence = call(self._legal_moves, state)
        return PlainMoves(sequence, self.numbers, length(sequence))

    def play(self, state: State, move: int) -> State:
        return call(self._play, state, list_item(self.moves, move))

    def reward(self, state: State, player: int) -> float:
        return call_for_float(self._reward, state, player)

    def probability(self, state: State, move: int) -> float:
        return call_for_float(self._probability, state, list_item(self.moves, move))

    def heuristic(self, state: State, player: int) -> float:
        return call_for_float(self._heuristic, state, player)

    def predicates(self, state: State) -> int:
        return call_for_int(self._predicates, state)

    def score(self, state: State, player: int) -> int:
        return call_for_int(self._score, state, player)

    def banked(self, state: State, player: int) -> int:
        return call_for_int(self._banked, state, player)

    def score_bounds(self, state: State, player: int) -> tuple[int, int]:
        bound = self._bound
        return call_for_int(bound, state, player, 0), call_for_int(bound, state, player, 1)

    def key(self, state: State) -> int:
        return call_for_int(self._key, state)

    def future_key(self, state: State) -> int:
        return call_for_int(self._future_key, state)

    def observation(self, state: State, player: int) -> int:
        return call_for_int(self._observation, state, player)

    def determinise(self, state: State, player: int, rng: Rng) -> State:
        return call(self._determinise, state, player, rng.row.stream)


def _hasher(game: Game) -> Callable[[Any], int]:
    """A key that is missed costs a sampled game its way down the tree, and not just a short cut."""
    return functools.partial(hash_of, sorts_sets=True) if is_sampled(game) else hash_of


def _hashed(game: Game, method: str) -> Callable[[State], int]:
    key, hasher = getattr(game, method, lambda state: state), _hasher(game)
    return lambda state: hasher(key(state))
