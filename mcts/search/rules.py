"""A game as the search uses it: with rewards scaled, chance sampled, and slips caught."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mcts.compile.examples import Examples
from mcts.compile.explain import CompileError
from mcts.compile.inference import layout_of
from mcts.compile.layouts import OBJECT
from mcts.compile.state_forms import StateForm
from mcts.errors import RulesError
from mcts.game import (
    CHANCE,
    Move,
    State,
    max_plies,
    player_count,
    reward_range,
)
from mcts.game.adapter import BY_NAME, Adapted
from mcts.native.bits import digest
from mcts.native.marks import Static, StaticInt, compiled, is_compiled
from mcts.search.ordinary_games import OrdinaryGame, examples_of
from mcts.search.plain_games import PlainGame
from mcts.support.origins import is_built_in


@compiled
@dataclass(frozen=True)
class Rules:
    game: Any
    players: StaticInt
    lowest_reward: float
    reward_span: float
    max_plies: int
    has_probability: Static
    has_key: Static
    has_bounds: Static
    has_heuristic: Static
    examples: Static  # of a user's compiled game, for the compiler; or None

    def player(self, state: State) -> int:
        player = int(self.game.player(state))
        if not CHANCE <= player < self.players:
            raise RulesError("player() must return 0 to players - 1, or CHANCE; run `mcts check`")
        return player

    def is_over(self, state: State) -> bool:
        return len(self.game.legal_moves(state)) == 0

    def reward(self, state: State, player: int) -> float:
        reward = float(self.game.reward(state, player))
        if self.reward_span != 1 or self.lowest_reward != 0:
            reward = (reward - self.lowest_reward) / self.reward_span
        if not 0 <= reward <= 1:
            raise RulesError("reward() left the game's reward_range, or is NaN; run `mcts check`")
        return reward

    def heuristic(self, state: State, player: int) -> float:
        estimate = float(self.game.heuristic(state, player))
        if not 0 <= estimate <= 1:
            raise RulesError("heuristic() must return a number from 0 to 1; run `mcts check`")
        return estimate

    def probability(self, state: State, moves: Any, rank: int) -> float:
        if self.has_probability:
            return self.game.probability(state, moves[rank])
        return 1 / len(moves)

    def chance_rank(self, state: State, moves: Any, rng: Any) -> int:
        """The place in `moves` of a randomly drawn outcome."""
        if not self.has_probability:
            return rng.below(len(moves))
        rank, left = 0, rng.random()
        for earlier in range(len(moves) - 1):
            left -= self.game.probability(state, moves[earlier])
            rank += left > 0
        return rank

    def key(self, state: State) -> int:
        if self.has_key:
            return digest(self.game.key(state))
        return digest(state)


def rules_of(
    game: Any, interpreted: bool = False, by_value: bool = False
) -> tuple[Rules, StateForm]:
    """The rules for compiled code to call, and the form of their states.

    With `by_value`, states may have one key if they are just worth the same to the mover.
    """
    is_loose = isinstance(game, Adapted) and game.habits.has_loose_key
    uses_key = hasattr(game, "key") and (by_value or not is_loose)
    is_plain = interpreted or not is_compiled(game)
    examples = None if is_plain or is_built_in(game) else examples_of(game)
    played: Any
    if is_plain:
        played, layout = PlainGame.of(game, uses_key), OBJECT
    elif examples is None:
        played, layout = game, layout_of(game.initial_state())
    else:
        _require_compilable(game, examples)
        played, layout = OrdinaryGame.of(game, examples), examples.state
    low, high = reward_range(game)
    rules = Rules(
        played,
        players=StaticInt(player_count(game)),
        lowest_reward=float(low),
        reward_span=float(high - low),
        max_plies=max_plies(game),
        has_probability=Static(hasattr(game, "probability")),
        has_key=Static(is_plain or uses_key),
        has_bounds=Static(hasattr(game, "score_bounds") and player_count(game) == 2),
        has_heuristic=Static(hasattr(game, "heuristic")),
        examples=Static(examples),
    )
    return rules, StateForm(layout)


def _require_compilable(game: Any, examples: Examples) -> None:
    faults = list(examples.faults)
    if isinstance(game, Adapted) and game.habits.order == BY_NAME:
        faults.append(
            "its moves are objects that are not equal to their copies, or have no order; make "
            "them numbers, tuples or frozen dataclasses"
        )
    if faults:
        raise CompileError([f"{type(game).__name__} cannot be compiled: {each}" for each in faults])


def move_codes(rules: Rules) -> tuple[Callable[[Move], int], Callable[[int], Move]]:
    """Functions from the game's moves to the integers that compiled code holds, and back."""
    if isinstance(rules.game, PlainGame):
        return rules.game.numbers.value.__getitem__, rules.game.moves.value.__getitem__
    if isinstance(rules.game, OrdinaryGame) and rules.game.table:
        return rules.game.table.encode, rules.game.table.move
    return int, int
