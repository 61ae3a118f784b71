"""Lets the search play a compiled game whose states or moves are more than numbers."""

import random
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from mcts.compile.examples import Examples
from mcts.compile.flat import conform
from mcts.compile.inference import layout_of
from mcts.compile.layouts import INT, Layout, Like, is_numbers
from mcts.compile.splitting import Specialised
from mcts.game import CHANCE, Game, Move, State, max_plies, player_count, random_move
from mcts.game.hiding import disguised, is_hidden
from mcts.native.marks import Static, compiled
from mcts.native.rng import Rng
from mcts.search.move_numbers import MoveTable, NumberedMoves
from mcts.specs.loading import spec_of
from mcts.support.origins import as_written

_GAMES, _PLIES = 12, 800  # the examples end with the game in which they pass either
_LONGEST_GAME = 2000

_learnt: weakref.WeakKeyDictionary[type, dict[Any, Examples]] = weakref.WeakKeyDictionary()


def examples_of(game: Game) -> Examples:
    known = _learnt.setdefault(type(as_written(game)), {})
    if (key := (spec_of(game), layout_of(game.initial_state()))) not in known:
        known[key] = Examples(lambda: _random_games(game), getattr(game, "branch_free", False))
    return known[key]


def _random_games(game: Any) -> Iterator[tuple[State, Any]]:
    """Always the same ones, so that compiled code is found in the cache."""
    rng, plies = random.Random(0), 0
    for number in range(_GAMES):
        state = game.initial_state()
        for ply in range(min(max_plies(game), _LONGEST_GAME) + 1):
            moves = list(game.legal_moves(state))
            yield state, moves
            if not moves:
                for player in range(player_count(game)):
                    game.reward(state, player)
                break
            if ply % 2 == number % 2 and is_hidden(game) and game.player(state) != CHANCE:
                game.observation(state, game.player(state))
                yield disguised(game, state, game.player(state), plies + ply), moves
            if ply % 8 == 0 and hasattr(game, "heuristic"):
                game.heuristic(state, 0)
            state = game.play(state, random_move(game, state, rng))
        if (plies := plies + ply) >= _PLIES:
            return


def has_numbered_moves(move: Layout) -> bool:
    """Whether the search holds another number for each, and not the move itself."""
    return move != INT


@compiled
@dataclass(frozen=True)
class OrdinaryGame:
    """Keeps every state in one layout, and gives moves their numbers."""

    ordinary_game: Any
    like: Any  # the states' layout, as a Static
    table: Any  # a MoveTable, or None if the moves are integers

    @staticmethod
    def of(game: Game, examples: Examples, twin: Any) -> "OrdinaryGame":
        table = twin and twin.table
        if not twin and has_numbered_moves(examples.move):
            table = MoveTable.of(examples.move)
        held = game if is_numbers(examples.state) else Specialised(game)
        return OrdinaryGame(held, Static(Like(examples.state)), table)

    def own_move(self, move: int) -> Move:
        if self.table:
            return self.table.move(move)
        return move

    def legal_moves(self, state: State) -> Any:
        if self.table:
            return NumberedMoves(self.ordinary_game.legal_moves(state), self.table)
        return self.ordinary_game.legal_moves(state)

    def play(self, state: State, move: int) -> State:
        return conform(self.like, self.ordinary_game.play(state, self.own_move(move)))

    def probability(self, state: State, move: int) -> float:
        return self.ordinary_game.probability(state, self.own_move(move))

    def player(self, state: State) -> int:
        return self.ordinary_game.player(state)

    def reward(self, state: State, player: int) -> float:
        return self.ordinary_game.reward(state, player)

    def heuristic(self, state: State, player: int) -> float:
        return self.ordinary_game.heuristic(state, player)

    def predicates(self, state: State) -> int:
        return self.ordinary_game.predicates(state)

    def score(self, state: State, player: int) -> int:
        return self.ordinary_game.score(state, player)

    def score_bounds(self, state: State, player: int) -> tuple[int, int]:
        return self.ordinary_game.score_bounds(state, player)

    def banked(self, state: State, player: int) -> int:
        return self.ordinary_game.banked(state, player)

    def key(self, state: State) -> Any:
        return self.ordinary_game.key(state)

    def future_key(self, state: State) -> Any:
        return self.ordinary_game.future_key(state)

    def features(self, state: State) -> Any:
        return self.ordinary_game.features(state)

    def observation(self, state: State, player: int) -> Any:
        return self.ordinary_game.observation(state, player)

    def determinise(self, state: State, player: int, rng: Rng) -> State:
        return conform(self.like, self.ordinary_game.determinise(state, player, rng))


def users_game(game: Any) -> Any:
    """What its author wrote, from the game that the search plays."""
    if hasattr(game, "ordinary_game"):
        return users_game(game.ordinary_game)
    if hasattr(game, "adapted_game"):
        return game.adapted_game
    return game
