"""What a game is, and the defaults for its optional members (see docs/reference.md)."""

import enum
import functools
import random
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol, TypeVar

from mcts.errors import InputError
from mcts.game.moves import default_name, is_anonymous, rank_of


class Chance(int):
    """Equal to -1, but a check can tell it from a player who is called that."""


CHANCE: int = Chance(-1)
MAX_PLAYERS = 4
DEFAULT_MAX_PLIES = 10_000
DEFAULT_MOVE_COUNT = 4096
METHODS = ("initial_state", "player", "legal_moves", "play", "reward")
OPTIONAL_METHODS = (
    *("probability", "key", "score", "score_bounds", "banked", "future_key"),
    *("heuristic", "predicates", "move_name"),
)

State = Any
Move = Any
Play = TypeVar("Play", bound=Callable[..., Any])


class Game(Protocol):
    """Five pure methods over states that are never changed in place.

    Optional attributes:
        players: how many play, from 1 to 4 (default 2); or their names, such as ("X", "O").
        chance_player: what `player` gives when chance moves (default CHANCE).
        cooperative: the players are meant to get the same reward.
        reward_range: the lowest and highest reward (default (0, 1)).
        max_plies: a game this long is stopped (default 10,000), and pays `capped_reward`.
        zero_sum: with two players, their rewards always add up to the same.
        move_count: every move is an integer in range(move_count).
        tree_depth: the game is a fixed tree with this many levels of choice, then noise.
        predicate_names: one name for each bit of `predicates`.

    Optional methods:
        probability(state, move): the chance of a move of CHANCE (default: all equal).
        key(state): equal for states that are the same position (default: the state).
        score(state, player): the player's margin in a finished game, a whole number.
        score_bounds(state, player): the lowest and highest margin that can still come about.
        heuristic(state, player): an estimate of the player's reward, in [0, 1].
        predicates(state): an integer with bit i set if predicate i holds.
        move_name(state, move): the move in text (default: str(move)).
        render(state): the position in text (default: repr(state)).
        picture(state): the position as a `Picture`, for reports.
    """

    def initial_state(self) -> State:
        """The first state."""

    def player(self, state: State) -> int:
        """Who moves, counted from 0, or CHANCE."""

    def legal_moves(self, state: State) -> Sequence[Hashable]:
        """The moves; none exactly when the game is over."""

    def play(self, state: State, move: Move) -> State:
        """The next state."""

    def reward(self, state: State, player: int) -> float:
        """That player's result in a finished game."""


def checked(play: Play) -> Play:
    """Make a game's `play` refuse illegal moves. Our own compiled search skips the check."""

    @functools.wraps(play)
    def checked_play(game: Game, state: State, move: Move) -> State:
        moves = list(game.legal_moves(state))
        if (rank := rank_of(move, moves)) is None:
            raise InputError(f"illegal move {move!r}; the legal moves are {moves}")
        return play(game, state, moves[rank])

    def checked_natively(game: Game, state: State, move: Move) -> State:
        if move not in game.legal_moves(state):
            raise InputError("illegal move")
        return play(game, state, move)

    checked_play.native_form = play  # type: ignore[attr-defined]
    checked_play.careful_form = checked_natively  # type: ignore[attr-defined]
    return checked_play  # type: ignore[return-value]


def unchecked_play(game: Game) -> Callable[[Game, State, Move], State]:
    """For callers that know their moves to be legal."""
    play = getattr(type(game), "play", None)
    return getattr(play, "native_form", None) or (lambda game, state, move: game.play(state, move))


def player_names(game: Game) -> tuple[Any, ...] | None:
    players = getattr(game, "players", None)
    return tuple(players) if isinstance(players, tuple | list | str | enum.EnumType) else None


def player_count(game: Game) -> int:
    players = getattr(game, "players", 2)
    return players if type(players) is int or not (names := player_names(game)) else len(names)


def max_plies(game: Game) -> int:
    return getattr(game, "max_plies", DEFAULT_MAX_PLIES)


def move_count(game: Game) -> int:
    return getattr(game, "move_count", DEFAULT_MOVE_COUNT)


def numbered(move: int, count: int) -> int:
    """A move as an index into a table of `count` moves."""
    if not 0 <= move < count:
        raise InputError(
            "this policy keeps a table of moves, so the game's `move_count` (default 4,096) must "
            "exceed every move of a compiled game, or the number of different moves of a plain one"
        )
    return move


def reward_range(game: Game) -> tuple[float, float]:
    return getattr(game, "reward_range", (0.0, 1.0))


def scaled_rewards(game: Game, state: State) -> list[float]:
    """Every player's result in a finished game, scaled to [0, 1]."""
    low, high = reward_range(game)
    return [
        float(game.reward(state, player) - low) / (high - low)
        for player in range(player_count(game))
    ]


def capped_reward(players: int) -> float:
    """What each gets from a game that is stopped at its length cap: a draw, or if alone nothing."""
    return 1 / players if players > 1 else 0.0


def capped_worth(players: int) -> str:
    return "count as draws" if players > 1 else "earn the lowest reward"


def own_units(game: Game, value: float | None) -> float | None:
    """A value in [0, 1] as a reward of the game's."""
    low, high = reward_range(game)
    return None if value is None else float(low + value * (high - low))


def unscaled(rewards: Sequence[float], span: Sequence[float] | None) -> list[float]:
    """Rewards in [0, 1], back in the game's own range if that is known."""
    low, high = span or (0, 1)
    return [float(f"{low + each * (high - low):.12g}") for each in rewards]


def is_over(game: Game, state: State) -> bool:
    return len(game.legal_moves(state)) == 0


def random_move(game: Game, state: State, rng: random.Random) -> Move:
    """A move of chance by its probability, or a player's move uniformly."""
    moves = list(game.legal_moves(state))
    if hasattr(game, "probability") and game.player(state) == CHANCE:
        return rng.choices(moves, [game.probability(state, move) for move in moves])[0]
    return rng.choice(moves)


def move_name(game: Game, state: State, move: Move) -> str:
    if hasattr(game, "move_name"):
        return game.move_name(state, move)
    name = default_name(move)
    if is_anonymous(move):  # such as one of several pieces that look alike
        alike = [each for each in game.legal_moves(state) if default_name(each) == name]
        if rank := rank_of(move, alike):
            return f"{name}#{rank + 1}"
    return name


def own_move(game: Game, state: State, move: Move, chooser: str) -> Move:
    """The legal move that equals one that the user's code chose."""
    moves = list(game.legal_moves(state))
    if (rank := rank_of(move, moves)) is None:
        raise InputError(f"{chooser} chose {move!r}, which is not legal")
    return moves[rank]


def render(game: Game, state: State) -> str:
    return game.render(state) if hasattr(game, "render") else repr(state)


def require_choice(game: Game, state: State) -> Sequence[Move]:
    """The legal moves of a position in which a player has to choose; any other is refused."""
    moves = game.legal_moves(state)
    if len(moves) == 0:
        raise InputError("the game is over in this position, so there is no move to choose")
    if game.player(state) == CHANCE:
        raise InputError("chance moves next in this position; add its outcome to the moves")
    return moves
