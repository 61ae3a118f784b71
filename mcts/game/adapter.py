"""Presents a game as the rest of the package expects it, where its author has other habits.

Players become seats, counted from 0. Moves become a list in one order, with no player's move twice.
`play` takes no `rng`.
"""

import functools
from typing import Any, NamedTuple

from mcts.errors import RulesError
from mcts.game import CHANCE, Game, Move, State, player_count, player_names
from mcts.game.moves import default_name, is_anonymous, move_key, rank_of, sort_key
from mcts.game.sampling import is_sampled, played
from mcts.native.marks import compiled, compiles_as, is_compiled, ordinary
from mcts.native.memory import live_rows, zeros
from mcts.native.rng import STREAM, Rng
from mcts.support.snapshots import has_changed, snapshot

AS_GIVEN, BY_VALUE, BY_PARTS, BY_NAME = "as given", "by value", "by parts", "by name"


class Habits(NamedTuple):
    """What a check has seen of a game."""

    order: str = AS_GIVEN  # how its moves must be sorted
    has_chance: bool = False
    has_loose_key: bool = False  # its `key` joins mirror images, or ignores whose turn it is


class Adapted:
    """`adapted` makes a subclass for each kind of game. In Python, other members are the game's."""

    python_only: tuple[str, ...] = ("habits",)
    seat_names: tuple  # what the game calls each seat's player
    chance_name: Any
    is_renamed: bool
    has_chance_name: bool

    def __init__(self, game: Any, habits: Habits) -> None:
        self.adapted_game, self.habits = game, habits

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # such as a NamedTuple's, which would make this look like one
            raise AttributeError(name)
        return getattr(self.adapted_game, name)

    def __reduce__(self) -> tuple:
        return adapted, (self.adapted_game, self.habits)

    @property
    def players(self) -> int:
        return player_count(self.adapted_game)

    def player(self, state: State) -> int:
        player = self.adapted_game.player(state)
        if not self.is_renamed:
            return player
        for seat in range(len(self.seat_names)):
            if player == self.seat_names[seat]:
                return seat
        if self.has_chance_name:
            if player == self.chance_name:
                return CHANCE
        raise RulesError("player() gave something that is not in `players`; run `mcts check`")

    def legal_moves(self, state: State) -> Any:
        return self.adapted_game.legal_moves(state)

    def play(self, state: State, move: Move) -> State:
        return self.adapted_game.play(state, move)


class _Sampled(Adapted):
    """A move without a seed draws on `dice`. A search sets those, and copies the game to do so."""

    python_only = ("habits", "_own_rng")

    def __init__(self, game: Any, habits: Habits) -> None:
        super().__init__(game, habits)
        self.dice = zeros(1, STREAM)
        self.dice["stream"] = Rng.from_seed(0).row.stream
        self._own_rng = Rng(live_rows(self.dice)[0])

    @compiles_as(lambda self: Rng(self.dice[0]))
    def _rng(self) -> Rng:
        return self._own_rng

    def play(self, state: State, move: Move) -> State:
        if hasattr(move, "outcome_seed"):
            return played(self.adapted_game, state, move)
        return self.adapted_game.play(state, move, self._rng())


class _ByValue(Adapted):
    def legal_moves(self, state: State) -> Any:
        moves = self._sorted(state)
        # An outcome that is listed twice, like a card in a deck, is twice as likely.
        if len(moves) < 2 or self.player(state) == CHANCE:
            return moves
        return self._distinct(state, moves)

    def _sorted(self, state: State) -> list[Move]:
        return _in_order(self.adapted_game.legal_moves(state))

    def _distinct(self, state: State, moves: list[Move]) -> list[Move]:
        return _without_repeats(moves)


@ordinary
def _in_order(moves: Any) -> list[Move]:
    return sorted(moves)


@ordinary
def _without_repeats(moves: list[Move]) -> list[Move]:
    for place in range(1, len(moves)):
        if moves[place] == moves[place - 1]:
            return [moves[i] for i in range(len(moves)) if i == 0 or moves[i] != moves[i - 1]]
    return moves


class _ByParts(_ByValue):
    def _sorted(self, state: State) -> list[Move]:
        return _in_order_of_parts(self.adapted_game.legal_moves(state))


@ordinary
def _in_order_of_parts(moves: Any) -> list[Move]:
    return sorted(moves, key=sort_key)


class _ByName(_ByValue):
    """For moves that have no order, or no value, of their own. It is never compiled."""

    _listed: tuple[State, list[Move]] | None = None

    def _sorted(self, state: State) -> list[Move]:
        game = self.adapted_game
        name = (
            functools.partial(game.move_name, state) if hasattr(game, "move_name") else default_name
        )
        moves = sorted(game.legal_moves(state), key=name)
        self._listed = state, moves
        return moves

    def _distinct(self, state: State, moves: list[Move]) -> list[Move]:
        return distinct_moves(self.adapted_game, state, moves)

    def play(self, state: State, move: Move) -> State:
        """The move may come from another copy of the state, and refer to that copy's pieces."""
        if move_key(move) is not move:
            listed = self._listed
            moves = listed[1] if listed and listed[0] is state else self._sorted(state)
            if (
                not any(move is each for each in moves)
                and (rank := rank_of(move, moves)) is not None
            ):
                move = moves[rank]
        return super().play(state, move)


def distinct_moves(game: Game, state: State, moves: list[Move]) -> list[Move]:
    """The first of each set of moves with equal contents, which must all do the same."""
    first: dict[Any, Move] = {}
    for move in moves:
        if (other := first.setdefault(move_key(move), move)) is not move and is_anonymous(move):
            if has_changed(*(snapshot(played(game, state, each)) for each in (other, move))):
                raise RulesError(
                    f"two different moves both look like {default_name(move)}; let each move hold "
                    "what tells it apart, such as its piece's place or number"
                )
    return list(first.values())


class _Forwarded:
    """A subclass takes those of these methods that its game has."""

    adapted_game: Any
    seat_names: tuple

    def reward(self, state: State, player: int) -> float:
        return self.adapted_game.reward(state, self.seat_names[player])

    def heuristic(self, state: State, player: int) -> float:
        return self.adapted_game.heuristic(state, self.seat_names[player])

    def score(self, state: State, player: int) -> int:
        return self.adapted_game.score(state, self.seat_names[player])

    def score_bounds(self, state: State, player: int) -> tuple[int, int]:
        return self.adapted_game.score_bounds(state, self.seat_names[player])

    def banked(self, state: State, player: int) -> int:
        return self.adapted_game.banked(state, self.seat_names[player])

    def observation(self, state: State, player: int) -> Any:
        return self.adapted_game.observation(state, self.seat_names[player])

    def determinise(self, state: State, player: int, rng: Rng) -> State:
        return self.adapted_game.determinise(state, self.seat_names[player], rng)

    def probability(self, state: State, move: Move) -> float:
        return self.adapted_game.probability(state, move)

    def predicates(self, state: State) -> int:
        return self.adapted_game.predicates(state)

    def features(self, state: State) -> Any:
        return self.adapted_game.features(state)

    def key(self, state: State) -> Any:
        return self.adapted_game.key(state)

    def future_key(self, state: State) -> Any:
        return self.adapted_game.future_key(state)


_FORWARDED = {name: method for name, method in vars(_Forwarded).items() if callable(method)}
_SORTING = {AS_GIVEN: (), BY_VALUE: (_ByValue,), BY_PARTS: (_ByParts,), BY_NAME: (_ByName,)}


@functools.cache
def _class_for(name: str, bases: tuple, is_native: bool, methods: tuple, **constants: Any) -> type:
    members = {method: _FORWARDED[method] for method in methods} | constants
    cls = type(name, (*bases, Adapted), members | {"__module__": __name__})
    return compiled(cls) if is_native else cls


def adapted(game: Game, habits: Habits) -> Any:
    """The game itself, if it needs no adapting."""
    names, chance = player_names(game), getattr(game, "chance_player", CHANCE)
    bases = _SORTING[habits.order] + (_Sampled,) * is_sampled(game)
    if names is None and chance == CHANCE and not bases and not habits.has_loose_key:
        return game
    seat_names = names or tuple(range(player_count(game)))
    cls = _class_for(
        type(game).__name__,
        bases,
        is_compiled(game),
        tuple(method for method in _FORWARDED if hasattr(game, method)),
        seat_names=seat_names,
        name_types=tuple(type(name).__name__ for name in seat_names),  # True is equal to 1
        is_renamed=names is not None or chance != CHANCE,
        chance_name=chance,
        has_chance_name=chance not in seat_names,
    )
    return cls(game, habits)
