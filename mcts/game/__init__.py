"""What a game is, and the defaults for its optional members (see docs/reference.md)."""

import enum
import functools
import random
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol, TypeVar

from mcts.errors import InputError
from mcts.game.moves import Rolled, default_name, is_anonymous, rank_of
from mcts.game.sampling import rolled, takes_rng


class Chance(int):
    """Equal to -1, but a check can tell it from a player who is called that."""


CHANCE: int = Chance(-1)
MAX_PLAYERS = 8
LARGEST_REWARD = 1e15  # in size, where the range is unknown
DEFAULT_MAX_PLIES = 10_000
DEFAULT_MOVE_COUNT = 4096
METHODS = ("initial_state", "player", "legal_moves", "play", "reward")
OPTIONAL_METHODS = (
    *("probability", "key", "score", "score_bounds", "banked", "future_key"),
    *("heuristic", "predicates", "move_name", "observation", "determinise", "features"),
)

State = Any
Move = Any
Play = TypeVar("Play", bound=Callable[..., Any])


class Game(Protocol):
    """Five pure methods over states that are never changed in place.

    Optional attributes:
        players: how many play, from 1 to 8 (default 2); or their names, such as ("X", "O").
        chance_player: what `player` gives when chance moves (default CHANCE).
        cooperative: the players are meant to get the same reward.
        reward_range: the lowest and highest reward (default (0, 1)), or None if unknown.
        max_plies: a game this long is stopped (default 10,000), and pays `capped_reward`.
        zero_sum: with two players, their rewards always add up to the same.
        move_count: every move is an integer in range(move_count).
        tree_depth: the game is a fixed tree with this many levels of choice, then noise.
        public_moves: with hidden information, every player's moves are seen by all.
        observers: "single" if the search should have one observer, where the agent does not say.
        predicate_names: one name for each bit of `predicates`.

    Optional methods:
        probability(state, move): the chance of a move of CHANCE (default: all equal).
        key(state): equal for states that are the same position (default: the state).
        score(state, player): the player's margin in a finished game, a whole number.
        score_bounds(state, player): the lowest and highest margin that can still come about.
        heuristic(state, player): an estimate of the player's reward, in [0, 1].
        predicates(state): an integer with bit i set if predicate i holds.
        features(state): the inputs of a learned model, as an array or a list of numbers.
        observation(state, player): a hashable of all that the player knows.
        determinise(state, player, rng): a random state that the player cannot tell from this.
        render_observation(observation): that in text (default: str(observation)).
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
        """The next state. With a third parameter, `rng`, it may be a random one."""

    def reward(self, state: State, player: int) -> float:
        """That player's result in a finished game."""


def checked(play: Play) -> Play:
    """Make a game's `play` refuse illegal moves. Our own compiled search skips the check."""

    @functools.wraps(play)
    def checked_play(game: Game, state: State, move: Move, *rng: Any) -> State:
        moves = list(game.legal_moves(state))
        if (rank := rank_of(move, moves)) is None:
            raise InputError(f"illegal move {move!r}; the legal moves are {moves}")
        return play(game, state, moves[rank], *rng)

    def checked_natively(game: Game, state: State, move: Move) -> State:
        if move not in game.legal_moves(state):
            raise InputError("illegal move")
        return play(game, state, move)

    def checked_with_rng(game: Game, state: State, move: Move, rng: Any) -> State:
        if move not in game.legal_moves(state):
            raise InputError("illegal move")
        return play(game, state, move, rng)

    careful_form = checked_with_rng if takes_rng(play) else checked_natively
    vars(checked_play).update(native_form=play, careful_form=careful_form)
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


def reward_range(game: Game) -> tuple[float, float] | None:
    """None if it is unknown."""
    return getattr(game, "reward_range", (0.0, 1.0))


def scaled_rewards(game: Game, state: State) -> list[float]:
    """Every player's result in a finished game, scaled to [0, 1] if the range is known."""
    low, high = reward_range(game) or (0, 1)
    return [
        float(game.reward(state, player) - low) / (high - low)
        for player in range(player_count(game))
    ]


def capped_reward(players: int) -> float:
    """What each gets from a game that is stopped at its length cap: a draw, or if alone nothing."""
    return 1 / players if players > 1 else 0.0


def capped_rewards(game: Game, state: State) -> list[float]:
    """Without a range there is no draw and no lowest reward, so each keeps what it has so far."""
    if reward_range(game) is None:
        return scaled_rewards(game, state)
    return [capped_reward(player_count(game))] * player_count(game)


def capped_worth(players: int, has_range: bool = True) -> str:
    if not has_range:
        return "earn what they had by then"
    return "count as draws" if players > 1 else "earn the lowest reward"


def own_units(span: Sequence[float] | None, value: float | None) -> float | None:
    """A value in [0, 1] as a reward in this range."""
    return None if value is None or span is None else float(span[0] + value * (span[1] - span[0]))


def unscaled(rewards: Sequence[float], span: Sequence[float] | None) -> list[float]:
    """Rewards in [0, 1], back in the game's own range if that is known."""
    if span is None:
        return list(rewards)
    low, high = span
    return [float(f"{low + each * (high - low):.12g}") for each in rewards]


def is_over(game: Game, state: State) -> bool:
    return len(game.legal_moves(state)) == 0


def random_move(game: Game, state: State, rng: random.Random) -> Move:
    """A move of chance by its probability, or a player's move uniformly; with its outcome."""
    moves = list(game.legal_moves(state))
    if hasattr(game, "probability") and game.player(state) == CHANCE:
        move = rng.choices(moves, [game.probability(state, move) for move in moves])[0]
    else:
        move = rng.choice(moves)
    return rolled(game, state, move, rng)


def move_name(game: Game, state: State, move: Move) -> str:
    if type(move) is Rolled:
        return f"{move_name(game, state, move.move)}@{move.outcome_seed}"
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
