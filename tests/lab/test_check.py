import random
import re
from typing import NamedTuple

import numpy as np
import pytest

import mcts
from tests.toys import Nim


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


class Lazy(Nim):
    def legal_moves(self, state):
        return (take for take in (1, 2) if take <= state[0])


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
        return float(state**28 > 2.0**64)


BROKEN = [
    (Mutating, r"play\(\) mutated the state"),
    (Dicey, "not deterministic"),
    (OffTheBoard, r"out of range.*test_check.py, line \d+"),
    (Signed, r"reward\(\) gave -1.*reward_range"),
    (NotANumber, r"reward\(\) gave NaN"),
    (LoadedDie, "sum to 1"),
    (FromOne, "players count from 0"),
    (MutatingSlots, "mutated"),
    (Anonymous, "__eq__"),
    (Printing, r"render\(\) must return a string"),
    (Lazy, "not generator"),
]


@pytest.mark.parametrize(
    ("game", "message"),
    [*BROKEN, (Endless, "no end"), (Overflowing, "compiled and plain results differ in reward")],
)
def test_check_names_the_fault(game, message):
    result = mcts.check(game(), games=10, seed=1)
    assert not result.ok
    assert re.search(message, result.problems[0])


@pytest.mark.parametrize(("game", "message"), BROKEN)
def test_new_rules_are_checked_before_their_first_use(game, message):
    with pytest.raises(mcts.InputError, match=message):
        mcts.match(game(), "uct", "random")


def test_sound_rules_pass_and_are_counted():
    result = mcts.check(Caching(4), perft=5, seed=1)
    assert (result.ok, result.perft) == (True, [3, 6, 4, 1, 0])
