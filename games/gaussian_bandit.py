"""A bandit whose arms pay normally distributed rewards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import mcts
from games.bandit import MOST_ARMS
from games.bandit_file import MOST_PAYOUT
from mcts.errors import InputError, require_number
from mcts.native.marks import derived

State = tuple[int, float]  # the arm, or -1 before it is pulled; and its payout


@mcts.compiled
@dataclass(frozen=True)
class GaussianBandit:
    """Arms with these `means`, and one standard deviation `sd`."""

    means: Sequence[float] = (0.0, 0.0, 0.0, 0.0, 0.5)
    sd: float = 1.0
    move_count: int = derived()
    _means: Any = derived()

    python_only = ("means",)
    players = tree_depth = max_plies = 1
    reward_range = None

    def __post_init__(self) -> None:
        if not 1 <= len(self.means) <= MOST_ARMS:
            raise InputError(f"a bandit has 1 to {MOST_ARMS:,} arms")
        for arm, mean in enumerate(self.means):
            require_number(f"the mean of arm {arm}", mean, -MOST_PAYOUT, MOST_PAYOUT)
        require_number("sd", self.sd, 0, MOST_PAYOUT)
        vars(self).update(move_count=len(self.means), _means=mcts.table(self.means, float))

    def initial_state(self) -> State:
        return -1, 0.0

    def player(self, state: State) -> int:
        return 0

    def legal_moves(self, state: State) -> range:
        return range(self.move_count if state[0] < 0 else 0)

    @mcts.checked
    def play(self, state: State, move: int, rng: mcts.Rng) -> State:
        return move, rng.gauss(float(self._means[move]), self.sd)

    def reward(self, state: State, player: int) -> float:
        return state[1]

    def render(self, state: State) -> str:
        return f"{self.move_count} arms" if state[0] < 0 else f"arm {state[0]} paid {state[1]:g}"
