"""Pig, the dice game, for two to four players."""

import math
from dataclasses import dataclass

import numpy as np

import mcts
from mcts.errors import require_int
from mcts.game.pictures import Picture, Place
from mcts.native.maths import larger

# The banked scores (15 bits for each player), this turn's points, whose turn it is, and the phase.
State = tuple[int, int, int, int]

ROLL, STOP = 0, 1
_CHOOSING, _ROLLING, _OVER = 0, 1, 2
_SHARPNESS = 0.7


@mcts.compiled
@dataclass(frozen=True)
class Pig:
    """Roll to add to the turn's points, or stop to bank them; a 1 loses them. `target` wins.

    Chance's move i is the face i + 1.
    """

    players: int = 2
    target: int = 100
    sides: int = 6

    zero_sum = True

    def __post_init__(self) -> None:
        require_int("players", self.players, 2, 4)
        require_int("target", self.target, 1, 1000)
        require_int("sides", self.sides, 2, 20)

    @property
    def move_count(self) -> int:
        return self.sides

    @property
    def max_plies(self) -> int:
        return 10_000 + 100 * self.target

    def initial_state(self) -> State:
        return 0, 0, 0, _CHOOSING

    def points(self, state: State, player: int) -> int:
        """What a player has banked."""
        return state[0] >> 15 * player & 0x7FFF

    def player(self, state: State) -> int:
        return mcts.CHANCE if state[3] == _ROLLING else state[2]

    def legal_moves(self, state: State) -> range:
        _, turn_points, player, phase = state
        if phase == _CHOOSING:
            has_enough = self.points(state, player) + turn_points >= self.target
            return range(STOP if has_enough else ROLL, STOP + 1)
        return range(self.sides if phase == _ROLLING else 0)

    @mcts.checked
    def play(self, state: State, move: int) -> State:
        scores, turn_points, player, phase = state
        following = player + 1 if player + 1 < self.players else 0
        if phase == _ROLLING:
            if move == 0:
                return scores, 0, following, _CHOOSING
            return scores, turn_points + move + 1, player, _CHOOSING
        if move == ROLL:
            return scores, turn_points, player, _ROLLING
        scores += turn_points << 15 * player
        if self.points(state, player) + turn_points >= self.target:
            return scores, 0, player, _OVER
        return scores, 0, following, _CHOOSING

    def reward(self, state: State, player: int) -> float:
        return float(state[2] == player)

    def heuristic(self, state: State, player: int) -> float:
        """Shares out the win by the number of turns that each player still needs."""
        total = 0.0
        for other in range(self.players):
            total += self._pace(state, other)
        return self._pace(state, player) / total

    def _pace(self, state: State, player: int) -> float:
        needed = float(self.target - self.points(state, player))
        if player == state[2]:
            needed = self._needed_after_turn(needed, state[1], state[3] == _ROLLING)
        return math.exp(-_SHARPNESS * math.sqrt(needed + 4))

    def _needed_after_turn(self, needed: float, turn_points: int, is_rolling: bool) -> float:
        """The turn is worth its points, and less and less extra the more there is to lose."""
        points = float(turn_points)
        if is_rolling:
            points = (points + self.sides / 2 + 1) * (1 - 1 / self.sides)
        return larger(needed - points - 0.01 * larger(20 - points, 0.0) ** 2, 0.0)

    def features(self, state: State) -> np.ndarray:
        """As shares of the target: each score, from the mover's on, and the turn's points.

        The last says whether the die is rolling.
        """
        shares = np.empty(self.players + 2, np.float32)
        for place in range(self.players):
            shares[place] = self.points(state, (state[2] + place) % self.players) / self.target
        shares[self.players], shares[self.players + 1] = (
            state[1] / self.target,
            state[3] == _ROLLING,
        )
        return shares

    def move_name(self, state: State, move: int) -> str:
        return str(move + 1) if state[3] == _ROLLING else ("roll", "stop")[move]

    def render(self, state: State) -> str:
        scores = ", ".join(f"player {p}: {self.points(state, p)}" for p in range(self.players))
        return f"{scores} (to {self.target})\nplayer {state[2]} has {state[1]} this turn"

    def picture(self, state: State) -> Picture:
        seats = range(self.players)
        at_stake = [f"+{state[1]}" if state[1] and seat == state[2] else "" for seat in seats]
        return Picture(
            [Place(0, 1.2 * seat, "bar", 8, seat=seat) for seat in seats],
            [f"{self.points(state, seat)}{at_stake[seat]}/{self.target}" for seat in seats],
            [state[2]] * (state[3] == _OVER),
        )
