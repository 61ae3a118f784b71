"""The strongest set-ups that our tournaments found. docs/strength.md has the measurements."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mcts.agents.base import Agent, Player
from mcts.agents.learned import Learned
from mcts.agents.loading import load_agent
from mcts.agents.tree_search import MCTS
from mcts.game import Game, State, reward_range
from mcts.game.hiding import is_hidden
from mcts.game.sampling import is_sampled
from mcts.learning.model import Model
from mcts.search.result import SearchResult
from mcts.search.turns import UNTIL_TOLD
from mcts.specs.loading import load_game
from mcts.specs.registry import name_of
from mcts.specs.syntax import with_settings
from mcts.support.origins import is_built_in

_PROVING = "solver=true,reuse=true"
MODELS = Path(__file__).with_name("models")  # scripts/expert_models.py makes them
LEARNT_GAMES = ("kalah", "connect-four", "othello")  # with their default settings
SET_UPS = {
    "kalah": f"uct:c=0.2,cutoff=6,minimax=0.6,transpositions=true,{_PROVING}",
    "hex": f"grave:ref=100,{_PROVING}",
    "pig": "uct:c=0.3,cutoff=0,transpositions=true,reuse=true",
    "maximin": "lucb",
    "bandit": "lucb",
    "goofspiel": "thompson",
    "hearts": "uct:c=0.4",
}
WITHOUT_PROOFS = "uct:c=0.7"
GENERAL = f"{WITHOUT_PROOFS},{_PROVING}"


@functools.cache
def _model(game: str) -> Model:
    return Model.load(MODELS / f"{game}.npz")


@dataclass(frozen=True)
class Expert(Agent):
    """MCTS as it is strongest on each built-in game, and a sound general set-up on any other."""

    iterations: int | None = None
    seconds: float | None = None
    threads: int = 1
    parallel: str = "root"
    memory: float = 1024

    def __post_init__(self) -> None:
        object.__setattr__(self, "_agents", {})
        self._agent(GENERAL)  # checks the settings

    def _agent(self, spec: str) -> MCTS:
        """A spec, or the name of a model."""
        agents: dict[str, Any] = vars(self)["_agents"]
        if spec not in agents:
            names = ("iterations", "seconds", "threads", "parallel", "memory")
            keys = {key: getattr(self, key) for key in names}
            if spec in LEARNT_GAMES:
                agents[spec] = Learned(_model(spec), **keys)
            else:
                agents[spec] = load_agent(with_settings(spec, keys))
        return agents[spec]

    def for_game(self, game: Game) -> MCTS:
        if is_built_in(game) and (name := name_of(type(game))) in LEARNT_GAMES:
            if game == type(game)():
                return self._agent(name)
        can_prove = not (is_hidden(game) or is_sampled(game) or reward_range(game) is None)
        spec = GENERAL if can_prove else WITHOUT_PROOFS
        return self._agent(SET_UPS.get(name_of(type(game)), spec) if is_built_in(game) else spec)

    def search(self, game: Game, state: State, seed: int | None = None) -> SearchResult:
        game = load_game(game) if isinstance(game, str) else game
        return self.for_game(game).search(game, state, seed)

    def on_clock(self) -> "Expert":
        return self if self.seconds else replace(self, seconds=UNTIL_TOLD)

    def check(self, game: Game) -> None:
        self.for_game(game).check(game)

    def lanes(self, game: Game) -> int:
        return self.for_game(game).lanes(game)

    def cores(self) -> int:
        return self.threads

    def player(self, game: Game, slots: int = 1) -> Player:
        return self.for_game(game).player(game, slots)
