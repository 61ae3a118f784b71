"""`solve`: exact values, or none."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mcts.checking.ready import ready_game
from mcts.display.showing import Result
from mcts.errors import require_number, require_positive
from mcts.exact.depth_first import MARGIN_LIMIT, MET_CHANCE, NOT_A_DUEL, RUNNING
from mcts.exact.engine import DUEL, MARGINS, MAX_N, Engine, Interrupted
from mcts.game import (
    Game,
    Move,
    State,
    max_plies,
    move_name,
    own_units,
    player_count,
    require_choice,
    reward_range,
)
from mcts.game.hiding import require_exactness
from mcts.game.positions import Positions, load_positions

DEFAULT_SECONDS, DEFAULT_MEGABYTES = 1800.0, 1100.0
_UNLIMITED = 2**40


class MoveValue(NamedTuple):
    move: Move
    name: str
    value: float | None
    margin: int | None


@dataclass
class Solution(Result):
    """Values are for the player to move. Whatever was not proven is None, and `reason` says why."""

    value: float | None = None
    margin: int | None = None
    moves: list[MoveValue] = field(default_factory=list)
    reason: str | None = None
    has_margins: bool = False
    nodes: int = 0
    seconds: float = 0.0
    game: Any = field(default=None, repr=False, compare=False)

    @property
    def mean_reward(self) -> float | None:
        """`value` in the game's own units."""
        return own_units(reward_range(self.game), self.value)

    @property
    def solved(self) -> bool:
        return self.reason is None

    def rows(self) -> list[dict[str, Any]]:
        """One for each move, or with `root_only` one for the position."""
        moves = self.moves or [MoveValue(None, "", self.value, self.margin)]
        return [
            {"move": name or None, "value": value}
            | {"mean_reward": own_units(reward_range(self.game), value), "margin": margin}
            for _, name, value, margin in moves
        ]

    def to_json(self) -> dict[str, Any]:
        def values(of: Any) -> dict[str, Any]:
            found = {"value": of.value, "mean_reward": own_units(reward_range(self.game), of.value)}
            return found | ({"margin": of.margin} if self.has_margins else {})

        return values(self) | {
            "moves": [{"move": move.name} | values(move) for move in self.moves],
            "solved": self.solved,
            "reason": self.reason,
            "nodes": self.nodes,
            "seconds": self.seconds,
        }


class _Unsolved(Exception):
    pass


class ExactSolver:
    """Solves positions of one game. What it learns from one speeds up the next."""

    def __init__(
        self, game: Game, seconds: float = DEFAULT_SECONDS, memory: float = DEFAULT_MEGABYTES
    ) -> None:
        require_positive("seconds", seconds)
        require_number("memory", memory, 0.001, 10**6)
        require_exactness(game, "solve")
        self.game, self.seconds, self.memory = game, seconds, memory
        # Pruning is sound only if one player's gain is the other's loss, which no sample can show.
        players, mode = player_count(game), MAX_N
        if players == 2 and hasattr(game, "score"):
            mode = MARGINS
        elif players == 1 or (players == 2 and getattr(game, "zero_sum", False)):
            mode = DUEL
        self._engine = Engine(game, mode, memory)

    def solve(self, state: State, root_only: bool = False) -> Solution:
        game, started = self.game, time.perf_counter()
        moves, player = require_choice(game, state), game.player(state)
        solution, nodes = Solution(game=game), self._engine.nodes
        values: list[float | None] = []
        self._engine.deadline = started + self.seconds
        self._engine.plies_played = int(not root_only)
        targets = [state] if root_only else [game.play(state, move) for move in moves]
        while len(values) < len(targets):
            try:
                values.append(self._value(targets[len(values)], player))
            except _Unsolved as failure:
                solution.reason = str(failure)
                values += [None] * (len(targets) - len(values))
            except Interrupted:  # the game is not of the kind that was assumed
                self._switch(DUEL if self._engine.mode == MARGINS else MAX_N)
                values, nodes = [], 0
        solution.has_margins = self._engine.mode == MARGINS
        if solution.solved:
            solution.value, solution.margin = self._read(max(v for v in values if v is not None))
        if not root_only:
            solution.moves = [
                MoveValue(move, move_name(game, state, move), *self._read(value))
                for move, value in zip(moves, values)
            ]
        solution.nodes, solution.seconds = self._engine.nodes - nodes, time.perf_counter() - started
        return solution

    def _switch(self, mode: str) -> None:
        left = self._engine.deadline - time.perf_counter()  # compiling does not count
        old, self._engine = self._engine, Engine(self.game, mode, self.memory)
        self._engine.plies_played, self._engine.deadline = (
            old.plies_played,
            time.perf_counter() + left,
        )

    def _read(self, value: float | None) -> tuple[float | None, int | None]:
        if value is None:
            return None, None
        if self._engine.mode == MARGINS:
            return 0.5 * ((value > 0) + (value >= 0)), int(value)
        return round((value + 1) / 2, 14), None

    def _value(self, state: State, viewer: int) -> float:
        try:
            if self._engine.mode == MARGINS:
                return self._margin(state, viewer)
            return self._engine.value(state, viewer, _UNLIMITED, -1.0, 1.0).value
        except Interrupted as stop:
            if stop.status == RUNNING:
                raise _Unsolved(f"not solved within {self.seconds:g} s") from None
            if stop.status in (MET_CHANCE, NOT_A_DUEL) or self._engine.mode == MARGINS:
                raise
        return self._value_by_deepening(state, viewer)

    def _margin(self, state: State, viewer: int) -> float:
        """MTD(f): close in on the margin with tests of "at least this much?"."""
        low, high, guess = -float(MARGIN_LIMIT), float(MARGIN_LIMIT), 0.0
        while low < high:
            test = guess + (guess == low)
            guess = self._engine.value(state, viewer, _UNLIMITED, test - 1, test).value
            low, high = (guess, high) if guess >= test else (low, guess)
        return guess

    def _value_by_deepening(self, state: State, viewer: int) -> float:
        """For a game whose lines can go on for ever: a forced end is still a proof."""
        engine, depth = self._engine, 1
        while not engine.has_met_chance and depth < max_plies(self.game):
            try:
                answer = engine.value(state, viewer, depth, -1.0, 1.0)
            except Interrupted:
                break
            if not answer.is_guess:
                return answer.value
            depth = math.ceil(1.5 * depth)
        raise _Unsolved(f"not solved: play can go on past max_plies ({max_plies(self.game):,})")


def solve(
    game: Any,
    state: State = None,
    *,
    moves: str | None = None,
    positions: Positions | None = None,
    root_only: bool = False,
    seconds: float = DEFAULT_SECONDS,
    memory: float = DEFAULT_MEGABYTES,
) -> Any:
    """The exact value of a position and of its moves: a `Solution`, or a list for `positions`.

    `seconds` limits each position, and `memory` (MB) the table.
    """
    found = list(solutions(game, state, moves, positions, root_only, seconds, memory))
    return found[0] if positions is None else found


def solutions(
    game: Any,
    state: State,
    moves: Any,
    positions: Any,
    root_only: bool,
    seconds: float,
    memory: float,
) -> Iterator[Solution]:
    game = ready_game(game)
    wanted = load_positions(game, moves, positions, state)
    solver = ExactSolver(game, seconds, memory)
    return (solver.solve(position.state, root_only) for position in wanted)
