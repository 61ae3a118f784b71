"""A game as the search uses it: with rewards scaled, chance sampled, and slips caught."""

import copy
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
    LARGEST_REWARD,
    Move,
    State,
    max_plies,
    player_count,
    reward_range,
)
from mcts.game.adapter import BY_NAME, Adapted
from mcts.game.hiding import is_hidden
from mcts.game.sampling import is_sampled
from mcts.native.bits import digest, mix_in, wrapping_add
from mcts.native.marks import Static, StaticInt, compiled, is_compiled
from mcts.native.memory import zeros
from mcts.native.rng import STREAM, Rng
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
    is_hidden: Static
    is_sampled: Static
    learns_range: Static
    network: Any  # a learned heuristic in place of the game's, or None
    dice: Any  # the stream that outcomes are drawn from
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
        if self.learns_range:
            return _in_own_units(reward)
        if self.reward_span != 1 or self.lowest_reward != 0:
            reward = (reward - self.lowest_reward) / self.reward_span
        if not 0 <= reward <= 1:
            raise RulesError("reward() left the game's reward_range, or is NaN; run `mcts check`")
        return reward

    def heuristic(self, state: State, player: int) -> float:
        if self.network:
            return self.network.value(self.game, state, self.player(state), player)
        estimate = float(self.game.heuristic(state, player))
        if self.learns_range:
            return _in_own_units(estimate)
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

    def observation_key(self, state: State, player: int) -> int:
        return digest(self.game.observation(state, player))

    def choice_key(self, player: int, moves: Any) -> int:
        """A hash of who moves and of their moves, in any order. It is never 0."""
        total = player
        for rank in range(len(moves)):
            total = wrapping_add(total, mix_in(0, moves[rank]))
        return total << 1 | 1

    def set_dice(self, stream: int) -> None:
        self.dice[0].stream = stream

    def throw_dice(self, rng: Rng) -> None:
        """Lanes share the dice, so each sets them from its own stream before it uses them."""
        self.dice[0].stream = rng.branch(0)
        rng.bits()


def _in_own_units(reward: float) -> float:
    if not abs(reward) <= LARGEST_REWARD:
        raise RulesError("reward() or heuristic() gave NaN, or over 10^15; run `mcts check`")
    return reward


def rules_of(
    game: Any, interpreted: bool = False, by_value: bool = False, twin: Rules | None = None
) -> tuple[Rules, StateForm]:
    """The rules for compiled code to call, and the form of their states.

    With `by_value`, states may have one key if they are just worth the same to the mover.
    Moves get the numbers that they have in `twin`, the same rules for another thread.
    """
    game = copy.copy(game) if is_sampled(game) else game  # with dice of its own
    is_loose = isinstance(game, Adapted) and game.habits.has_loose_key
    uses_key = hasattr(game, "key") and (by_value or not is_loose)
    is_plain = interpreted or not is_compiled(game)
    examples = None if is_plain or is_built_in(game) else examples_of(game)
    played: Any
    if is_plain:
        played, layout = PlainGame.of(game, uses_key, twin and twin.game), OBJECT
    elif examples is None:
        played, layout = game, layout_of(game.initial_state())
    else:
        _require_compilable(game, examples)
        played, layout = OrdinaryGame.of(game, examples, twin and twin.game), examples.state
    low, high = reward_range(game) or (0, 1)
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
        is_hidden=Static(is_hidden(game)),
        is_sampled=Static(is_sampled(game)),
        learns_range=Static(reward_range(game) is None),
        network=None,
        dice=game.dice if is_sampled(game) else zeros(1, STREAM),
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
