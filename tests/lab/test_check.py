import random
import re
from typing import NamedTuple

import numpy as np
import pytest

import mcts
from mcts.checking.ready import ready_game
from tests.toys import Nim, plain


class Mutating(Nim):
    def initial_state(self):
        return [self.heap, 0]

    def play(self, state, move):
        state[0] -= move
        return [state[0], 1 - state[1]]


class Dicey(Nim):
    def play(self, state, move):
        return max(0, state[0] - random.randint(1, 1000) % 7), 1 - state[1]


class OffTheBoard(Nim):
    def player(self, state):
        return np.zeros(21, int)[state[0]]


class Signed(Nim):
    def reward(self, state, player):
        return 1 if player != state[1] else -1


class NotANumber(Nim):
    def reward(self, state, player):
        return float("nan")


class LoadedDie(Nim):
    def player(self, state):
        return mcts.CHANCE if state[1] else 0

    def probability(self, state, move):
        return 0.3


class FromOne(Nim):
    def player(self, state):
        return state[1] + 1


class Slotted:
    __slots__ = ("board", "heap", "player")

    def __init__(self, heap, player):
        self.heap, self.player, self.board = heap, player, None

    def __getitem__(self, index):
        self.board = [self]  # a cache, filled late, that refers back to the state
        return (self.heap, self.player)[index]


class Caching(Nim):
    def play(self, state, move):
        return Slotted(*super().play(state, move))


class MutatingSlots(Caching):
    def play(self, state, move):
        if isinstance(state, Slotted):
            state.heap += 1
        return super().play(state, move)


class Take:
    pass


class Anonymous(Nim):
    def legal_moves(self, state):
        return [Take()]


class Printing(Nim):
    def render(self, state):
        return None


class Endless(Nim):
    def play(self, state, move):
        return state


class FromOneOfThree(FromOne):
    players = 3


class PlusMinus(Nim):
    def player(self, state):
        return 1 - 2 * state[1]


class PlusMinusWithDice(PlusMinus):
    players = (1, -1)

    def player(self, state):
        return mcts.CHANCE if state[0] == 20 else super().player(state)

    def reward(self, state, player):
        return float(player != 1 - 2 * state[1])


class Lettered(Nim):
    def player(self, state):
        return "XO"[state[1]]


class EndsSooner(Nim):
    def is_terminal(self, state):
        return state[0] < 5


class EndsLater(Nim):
    def isGameOver(self, state):
        return False


class EndsWithAWinner(Nim):
    def terminal_test(self, board):
        return "X" * (board[0] < 5)


class AlwaysLost(Nim):
    def reward(self, state, player):
        return 0


class WithNature(Nim):
    def player(self, state):
        return "chance" if state[0] == 20 else state[1]


class OneSided(Nim):
    def reward(self, state, player):
        return float(state[1])


class NotZeroSum(Nim):
    zero_sum = True

    def reward(self, state, player):
        return super().reward(state, player) / 2


class CoarseKey(Nim):
    def key(self, state):
        return state[0] // 2, state[1]


class Counting(Nim):
    """Whoever takes more stones wins."""

    def initial_state(self):
        return self.heap, 0, 0

    def play(self, state, move):
        return *super().play(state, move), state[2] + move * (1 - 2 * state[1])

    def banked(self, state, player):
        return state[2] * (1 - 2 * player)

    score = banked

    def reward(self, state, player):
        return (1 + np.sign(self.score(state, player))) / 2

    def future_key(self, state):
        return state[0]

    def score_bounds(self, state, player):
        return self.banked(state, player) - state[0], self.banked(state, player) + state[0]


class KeyWithoutLead(Counting):
    def key(self, state):
        return state[:2]


class CoarseFuture(Counting):
    def future_key(self, state):
        return state[0] // 2


class TightBounds(Counting):
    def score_bounds(self, state, player):
        return super().score_bounds((state[0] // 2, *state[1:]), player)


class TooFewArguments(Nim):
    def heuristic(self, state):
        return 0.5


@mcts.compiled
class Overflowing(NamedTuple):
    def initial_state(self):
        return 0

    def player(self, state):
        return state % 2

    def legal_moves(self, state):
        return range(2 if state < 5 else 0)

    def play(self, state, move):
        return state + 1

    def reward(self, state, player):
        return float(state**28 > 2.0**64) * player


BROKEN = [
    (Mutating, r"play\(\) mutated the state"),
    (Dicey, "not deterministic"),
    (OffTheBoard, r"out of range.*test_check.py, line \d+"),
    (Signed, r"reward\(\) gave -1.*reward_range"),
    (NotANumber, r"reward\(\) gave NaN"),
    (LoadedDie, "sum to 1"),
    (FromOne, r"players count from 0.*players = \(1, 2\)"),
    (FromOneOfThree, r"player 0 never moves.*players = \(1, 2\)"),
    (PlusMinus, r"players = \(1, -1\)"),
    (PlusMinusWithDice, "chance_player"),
    (Lettered, r"players = \('X', 'O'\)"),
    (EndsSooner, r"is_terminal\(\) says that the game is over.*return \[\]"),
    (EndsLater, r"isGameOver\(\) says that the game goes on"),
    (OneSided, "the same in every game.*cooperative = True"),
    (EndsWithAWinner, r"terminal_test\(\) says that the game is over"),
    (AlwaysLost, "the same in every game"),
    (WithNature, "chance_player = 'chance'"),
    (NotZeroSum, "zero_sum is set"),
    (CoarseKey, r"key\(\) is the same for different positions"),
    (KeyWithoutLead, r"key\(\) is the same for different positions"),
    (CoarseFuture, r"future_key\(\) is the same for different positions"),
    (TightBounds, r"score_bounds\(\) gave"),
    (MutatingSlots, "mutated"),
    (Anonymous, "__eq__"),
    (Printing, r"render\(\) must return a string"),
]


@pytest.mark.parametrize(
    ("game", "message"),
    [*BROKEN, (Endless, "no end"), (Overflowing, r"test_check.py, line \d+: OverflowError")],
)
def test_check_names_the_fault(game, message):
    result = mcts.check(game(), games=10, seed=1, speed=False)
    assert not result.ok
    assert re.search(message, result.problems[0])


@pytest.mark.parametrize(("game", "message"), BROKEN)
def test_new_rules_are_checked_before_their_first_use(game, message):
    with pytest.raises(mcts.InputError, match=message):
        mcts.match(game(), "uct", "random")


def test_sound_rules_pass_and_are_counted():
    result = mcts.check(Caching(4), perft=5, seed=1, speed=False)
    assert (result.ok, result.perft) == (True, [3, 6, 4, 1, 0])


def test_sound_promises_pass():
    assert mcts.check(Counting(), seed=1, speed=False).problems == []


def test_a_method_with_other_parameters_is_named():
    with pytest.raises(mcts.InputError, match=r"line \d+: heuristic.*\(self, state, player\)"):
        mcts.analyse(TooFewArguments(), "uct")


@pytest.mark.parametrize("name", ["kalah", "othello", "pig:target=20", "maximin", "bandit"])
def test_our_own_rules_would_pass_as_a_users(name):
    twin = plain(mcts.load_game(name))
    assert ready_game(twin) is twin
