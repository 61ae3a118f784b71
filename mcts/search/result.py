"""What a search found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mcts.display.showing import Result
from mcts.game import Move, State, move_name, own_units, player_count, reward_range
from mcts.game.sampling import played


class MoveResult(NamedTuple):
    """One move's statistics. `value` is for the player who makes it, and None if it is untried."""

    move: Move
    visits: int
    value: float | None
    proven: bool = False
    replies: Sequence["MoveResult"] = ()  # filled to the depth that was asked for


@dataclass
class SearchResult(Result):
    """The chosen move and its value in [0, 1] for the player to move (None if unknown)."""

    move: Move
    value: float | None = None
    iterations: int = 0
    moves: Sequence[MoveResult] = ()
    seconds: float = 0.0
    seed: int | None = None
    proven: bool = False
    line: Sequence[Move] = ()  # the expected continuation, starting with `move`
    playouts: int = 0
    tree_bytes: int = 0
    memory_full: bool = False  # the tree stopped growing at its cap
    capped_playouts: int = 0  # stopped at the game's `max_plies`
    game: Any = field(default=None, repr=False, compare=False)  # with `state`, to name the moves
    state: State = field(default=None, repr=False, compare=False)
    policy: Sequence[float] = ()  # for each of `moves`: its share of visits, or an improved one
    best_line: Sequence[Move] | None = None  # for one player: the best whole sequence met,
    best_reward: float | None = None  # and its reward in the game's own units
    learnt_range: tuple[float, float] | None = None  # what values are shares of, without a range

    @property
    def mean_reward(self) -> float | None:
        """`value` in the game's own units."""
        return self.in_own_units(self.value)

    def in_own_units(self, value: float | None) -> float | None:
        return own_units(reward_range(self.game) or self.learnt_range, value)

    def name(self, move: Move) -> str:
        return move_name(self.game, self.state, move)

    def line_names(self, line: Sequence[Move] | None = None) -> list[str]:
        names, state = [], self.state
        for move in self.line if line is None else line:
            names.append(move_name(self.game, state, move))
            state = state if self.game is None else played(self.game, state, move)
        return names

    def to_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {key: getattr(self, key) for key in _PLAIN_KEYS} | {
            "move": self.name(self.move),
            "line": self.line_names(),
            "moves": _named(self, self.state, self.moves),
        }
        for row, probability in zip(found["moves"], self.policy):
            row["policy"] = probability
        if reward_range(self.game) is None:
            found["learnt_range"] = self.learnt_range
        if player_count(self.game) == 1:
            names = self.best_line and self.line_names(self.best_line)
            found |= {"best_line": names, "best_reward": self.best_reward}
        return found

    def rows(self) -> list[dict[str, Any]]:
        moves = self.moves or [MoveResult(self.move, self.iterations, self.value, self.proven)]
        return _named(self, self.state, [move._replace(replies=()) for move in moves])


_PLAIN_KEYS = [
    "move",
    "value",
    "mean_reward",
    "iterations",
    "seconds",
    "seed",
    "proven",
    "playouts",
    "tree_bytes",
    "memory_full",
    "capped_playouts",
]


def _named(result: SearchResult, state: State, moves: Sequence[MoveResult]) -> list[dict[str, Any]]:
    game = result.game
    return [
        {"move": move_name(game, state, move), "visits": visits, "value": value}
        | {"mean_reward": result.in_own_units(value), "proven": proven}
        | ({"replies": _named(result, game.play(state, move), replies)} if replies else {})
        for move, visits, value, proven, replies in moves
    ]
