"""Multi-armed bandits: one player pulls one arm, and chance decides the payout."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import mcts
from games.bandit_file import MOST_PAYOUT, read_arms
from mcts.errors import InputError, require_number, unknown
from mcts.native.marks import derived
from mcts.native.memory import record, table
from mcts.support.spreadsheets import number

State = tuple[int, int]  # the arm and the outcome; -1 until they are known
Arm = list[tuple[float, float]]  # (payout, probability)

EXAMPLES = {
    "close": (0.45, 0.45, 0.45, 0.45, 0.5),  # Li 2017, Figure 7
    "spread": (0.1, 0.3, 0.5, 0.7, 0.9),  # Li 2017, Figure 8
    "notes": ({2: 1 / 3, 0: 2 / 3}, {3: 1 / 4, 2: 1 / 4, 0: 1 / 2}, {200: 0.01, 0: 0.99}),
}
MOST_ARMS = 10_000
_ARM = record({"first": "i4", "width": "i4"})
_OUTCOME = record({"payout": "f8", "probability": "f8"})


def _arm(name: Any, given: Any) -> Arm:
    """An arm from a Bernoulli mean, or from payouts with their probabilities."""
    if not isinstance(given, Mapping | list | tuple):
        require_number(f"the mean of arm {name}", given, 0, 1)
        return [(0.0, 1 - given), (1.0, given)]
    outcomes = list(given.items() if isinstance(given, Mapping) else given)
    for payout, probability in outcomes:
        require_number(f"a payout of arm {name}", payout, -MOST_PAYOUT, MOST_PAYOUT)
        require_number(f"a probability of arm {name}", probability, 0, 1)
    total = math.fsum(probability for _, probability in outcomes)
    if abs(total - 1) > 1e-6:
        raise InputError(f"the probabilities of arm {name} sum to {total:g}, not 1")
    return [(float(payout), probability / total) for payout, probability in outcomes]


def _parse(text: str) -> list[list[tuple[Any, ...]]]:
    arms = [[tuple(map(number, each.split("@"))) for each in a.split("+")] for a in text.split("/")]
    for index, arm in enumerate(arms):
        if any(len(outcome) != 2 or None in outcome for outcome in arm):
            raise InputError(f"arm {index} of {text!r} should read like 2@0.25+0@0.75")
    return arms


@mcts.compiled
@dataclass(frozen=True)
class Bandit:
    """Bernoulli arms with the given `means`, or `arms` with any discrete payouts.

    `arms` is a list of {payout: probability}, or text such as 2@0.25+0@0.75/1@1. `file` is a CSV
    file with the columns arm, payout and probability. Rewards range over the payouts.
    """

    means: Sequence[float] | None = None
    arms: str | Sequence[Any] | None = None
    file: str | None = None
    example: str | None = None
    move_count: int = derived()
    reward_range: tuple[float, float] = derived()
    _arms: Any = derived()
    _outcomes: Any = derived()
    _arm_count: int = derived()

    python_only = ("means", "arms", "file", "example")
    players = 1
    tree_depth = 1
    max_plies = 2

    def __post_init__(self) -> None:
        arms = [_arm(name, given) for name, given in self._given_arms().items()]
        if not 1 <= len(arms) <= MOST_ARMS or max(map(len, arms)) > MOST_ARMS:
            raise InputError(f"a bandit has 1 to {MOST_ARMS:,} arms, and as many payouts an arm")
        outcomes: Arm = []
        places = []
        for arm in arms:
            places.append((len(outcomes), len(arm)))
            outcomes += arm
        low, high = min(outcomes)[0], max(outcomes)[0]
        vars(self).update(
            _arms=table(places, _ARM),
            _outcomes=table(outcomes, _OUTCOME),
            _arm_count=len(arms),
            move_count=max(len(arms), *map(len, arms)),
            reward_range=(0.0, 1.0) if 0 <= low <= high <= 1 else (min(low, 0.0), max(high, 0.0)),
        )

    def _given_arms(self) -> dict[Any, Any]:
        given = [
            each for each in (self.means, self.arms, self.file, self.example) if each is not None
        ]
        if len(given) > 1:
            raise InputError("give only one of means, arms, file and example")
        if self.file is not None:
            return read_arms(self.file)
        if self.means is None and self.arms is None:
            if (example := (self.example or "close").lower()) not in EXAMPLES:
                raise unknown("example", example, EXAMPLES)
            return dict(enumerate(EXAMPLES[example]))
        return dict(enumerate(_parse(given[0]) if isinstance(given[0], str) else given[0]))

    def contents(self) -> list[Arm] | None:
        """Each arm's payouts and their probabilities, as read from `file`; None without a file."""
        if self.file is None:
            return None
        outcomes = self._outcomes.tolist()
        return [outcomes[first : first + width] for first, width in self._arms.tolist()]

    def initial_state(self) -> State:
        return -1, -1

    def player(self, state: State) -> int:
        return 0 if state[0] < 0 else mcts.CHANCE

    def legal_moves(self, state: State) -> range:
        arm, outcome = state
        if arm < 0:
            return range(self._arm_count)
        return range(int(self._arms[arm].width) if outcome < 0 else 0)

    def _outcome(self, arm: int, outcome: int) -> Any:
        return self._outcomes[self._arms[arm].first + outcome]

    def probability(self, state: State, outcome: int) -> float:
        return float(self._outcome(state[0], outcome).probability)

    @mcts.checked
    def play(self, state: State, move: int) -> State:
        return (move, -1) if state[0] < 0 else (state[0], move)

    def reward(self, state: State, player: int) -> float:
        return float(self._outcome(state[0], state[1]).payout)

    def render(self, state: State) -> str:
        if state[0] < 0:
            return f"{self._arm_count} arms"
        return f"arm {state[0]}" + (f" paid {self.reward(state, 0):g}" if state[1] >= 0 else "")
