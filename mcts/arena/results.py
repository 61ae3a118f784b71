"""The results of matches and tournaments. A figure that the games cannot give is not finite."""

from dataclasses import asdict, dataclass, field
from typing import Any

from mcts.display.showing import Result, strict


@dataclass
class Standing:
    agent: str
    games: int
    score: float
    elo: float
    elo_low: float
    elo_high: float
    superiority: float | None  # the likelihood of being stronger than the next in the standings
    iterations_per_move: float
    seconds_per_move: float
    iterations_per_second: float
    forfeits: dict[str, int]
    mean_reward: float  # of one seat in one game, in the game's own units
    mean_reward_low: float
    mean_reward_high: float


@dataclass
class Meeting:
    """One cell of the crosstable, from `agent`'s side."""

    agent: str
    opponent: str
    wins: int
    draws: int
    losses: int
    score: float
    superiority: float


@dataclass(kw_only=True)
class RunResult(Result):
    """What matches and tournaments both report. Intervals are 95%."""

    game: str
    games: int
    distinct_games: int
    capped_games: int
    forfeit_details: dict[str, str]  # what happened in each agent's first forfeit
    iterations: int
    graded: bool  # rewards say more than who won, so the mean reward is the main result
    notes: list[str]  # what a reader of the figures should know
    seed: int
    seconds: float = 0.0
    interrupted: bool = False

    def __post_init__(self) -> None:
        self.records: Any = ()  # the games, which are no part of the figures or of their JSON

    def to_json(self) -> dict[str, Any]:
        return strict(asdict(self))


@dataclass(kw_only=True)
class TournamentResult(RunResult):
    """Finite ratings have mean 0. `by_game` is filled when there are several games."""

    forfeits: int
    standings: list[Standing]
    crosstable: list[Meeting]
    by_game: list["TournamentResult"] = field(default_factory=list)

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"game": part.game} | vars(row) | {"forfeits": sum(row.forfeits.values())}
            for part in (*self.by_game, self)
            for row in part.standings
        ]


@dataclass(kw_only=True)
class MatchResult(RunResult):
    """From the first agent's side."""

    agents: list[str]
    wins: int
    draws: int
    losses: int
    score: float
    score_low: float
    score_high: float
    elo: float
    elo_low: float
    elo_high: float
    superiority: float
    mean_reward: float
    mean_reward_low: float
    mean_reward_high: float
    opponent_mean_reward: float
    opponent_mean_reward_low: float
    opponent_mean_reward_high: float
    forfeits: dict[str, dict[str, int]]
    seconds_per_move: list[float]  # of each agent
    sprt: dict[str, Any] | None = None

    def rows(self) -> list[dict[str, Any]]:
        return self.records.rows()
