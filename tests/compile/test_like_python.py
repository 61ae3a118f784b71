"""Compiled code gives Python's answer, or stops at the user's file and line."""

import collections
import itertools
import math
import traceback
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pytest

import mcts
from games import Kalah
from mcts import bits
from mcts.compile.kernels import bind
from mcts.compile.layouts import INT
from scripts import random_rules
from tests.toys import plain


@pytest.mark.long
def test_generated_rules_agree_with_python_or_stop():
    outcomes = collections.Counter(each for s in range(12) for each in random_rules.compare(s))
    assert set(outcomes) <= {"equal", "both stop", "compiled stops", "refused"}
    assert outcomes["equal"] > 8 * outcomes["compiled stops"] and outcomes["both stop"] > 1000


EDGES = [0, 1, -1, 2, 63, 64, 65, -64, 255, 2**32, 2**62, 2**63 - 1, -(2**63), bits.EACH_BYTE]


def primitives(_, a, b):
    return (
        bits.wrapping_add(a, b),
        bits.wrapping_multiply(a, b),
        bits.shift_left(a, b),
        bits.shift_right(a, b),
        bits.popcount(a),
        bits.lowest_bit(a),
        bits.nth_bit(a, b % bits.popcount(a)) if a else 0,
        bits.bits_of_float(bits.float_from_bits(a)),
        bits.select(a & 1, a, b),
        bits.digest((a, bits.float_from_bits(b >> 1 & 2**62 - 1), a < b, [a, b])),
        bits.mix_in(a, b),
    )


def test_each_primitive_is_its_python_body():
    native = bind(primitives, 0, INT, INT)
    for a, b in itertools.product(EDGES, EDGES):
        with np.errstate(all="raise"):
            assert native(a, b) == primitives(0, a, b) == primitives(0, *np.array([a, b]))


def test_a_digest_tells_where_one_list_ends():
    assert bits.digest(([1], [2, 3])) != bits.digest(([1, 2], [3]))


BYTES = np.array([100, 1], np.int8)


class Pair(NamedTuple):
    first: int
    second: int = 7


def squared(value):
    return value * value  # hidden


def doubled(value):
    return value * 2  # passed


@mcts.compiled
@dataclass(frozen=True)
class Slips:
    table: np.ndarray = field(default_factory=lambda: mcts.table([1, 2, 3]))

    def slip(self, name, one):
        if one > 1:
            late = [one]
        cells, flags = np.zeros((2, 2), np.int8), np.ones(2) > 0
        counts = [0, 0]
        if name == 0:
            return late[0]  # unbound
        if name == 1:
            return int(1.5 / (one - 1))  # zero
        if name == 2:
            return one << 64  # shift
        if name == 3:
            cells.flat[4 * one] = 1  # flat
        if name == 4:
            cells[0, 0] = 200 * one  # store
        if name == 5:
            return doubled(BYTES[0] + one)
        if name == 6:
            return flags[0] + flags[one]  # booleans
        if name == 7:
            return self.table[3 * one]  # table
        if name == 8:
            return int(math.log(one - 1))  # domain
        if name == 9:
            counts[0] = one / 2  # fraction
        if name == 10:
            return one | 0x8000000000000000  # unsigned
        if name == 11:
            cells.fill(200 * one)  # fill
        if name == 12:
            return np.array([200 * one], np.int8)[0]  # array
        if name == 13:
            try:  # noqa: SIM105
                squared(one << 40)
            except Exception:
                pass
        if name == 14:
            either = 381 * one
            for _ in range(2 * one):
                either = np.int8(either)  # either
        if name == 15:
            return self.table[one] & 0xFFFFFFFFFFFFFFFF  # mask
        steps = np.arange(4)
        steps[1:] += steps[:-1]
        return (
            steps[3]
            + Pair(one).second
            + doubled(int(BYTES[0]) + one)
            + (-one >> 64)
            + int(cells.flat[-one])
            + self.table[-1]
        )


def slip(slips, name, one):
    return slips.slip(name, one)


MARKS = "unbound zero shift flat store passed booleans table domain fraction unsigned"
MARKS += " fill array hidden either mask"


@pytest.mark.parametrize(("number", "mark"), list(enumerate(MARKS.split())))
def test_a_slip_stops_at_its_line(number, mark):
    with pytest.raises((ArithmeticError, LookupError, NameError, TypeError, ValueError)) as raised:
        bind(slip, Slips(), INT, INT)(number, 1)
    assert traceback.extract_tb(raised.tb)[-1].line.endswith(f"# {mark}")


def test_what_only_looks_like_a_slip_gives_pythons_answer():
    assert bind(slip, Slips(), INT, INT)(99, 1) == slip(Slips(), 99, 1) == 216


@mcts.compiled
class Inverts(NamedTuple):
    def slip(self, name, one):
        return ~(name == one)


def test_inverting_a_bool_is_refused():
    with pytest.raises(mcts.InputError, match=r"like_python.py, line \d+.*write `not`"):
        bind(slip, Inverts(), INT, INT)


@mcts.compiled
@dataclass(frozen=True)
class Tally:
    """Counts down in lanes, by rules that would fail after the end."""

    factor: int = 1
    players = (1, -1)
    branch_free = True

    def initial_state(self):
        return 12, 1, 1

    def player(self, state):
        return state[1]

    def legal_moves(self, state):
        return range(1, 1 + min(3, state[0]))

    def play(self, state, move):
        return state[0] - move + 0 // state[0], -state[1], state[2] * self.factor  # grows

    def reward(self, state, player):
        return float(player != state[1])


def test_vector_lanes_spare_finished_games_and_still_see_slips():
    agent = mcts.load_agent("uct:playouts=16,iterations=200")
    found = agent.search(Tally(), (12, 1, 1), seed=1)
    assert found.moves == agent.search(plain(Tally()), (12, 1, 1), seed=1).moves
    with pytest.raises(mcts.InputError, match="passed 64 bits") as raised:
        agent.search(Tally(2), (200, 1, 1), seed=1)
    assert traceback.extract_tb(raised.tb)[-1].line.endswith("# grows")


@mcts.compiled
class Small(NamedTuple):
    """Its state holds an int8 from an array, and its moves come from a set."""

    def initial_state(self):
        return 0, 0

    def player(self, state):
        return state[0] % 2

    def legal_moves(self, state):
        return set(range(1, 18 * (state[0] < 3), 8))

    def play(self, state, move):
        return state[0] + 1, BYTES[int(move != 17 or state[0] != 2)]

    def reward(self, state, player):
        return float(state[1] << 1 > 0) * player  # wraps


@pytest.mark.long
def test_a_small_numpy_integer_stays_small_through_a_state():
    with pytest.raises(OverflowError, match="int8") as raised:
        mcts.solve(Small())
    assert traceback.extract_tb(raised.tb)[-1].line.endswith("# wraps")


@mcts.compiled
class Learner(NamedTuple):
    slip: int = 0

    def new_memory(self):
        return np.zeros((2, 8))

    def choose(self, game, state, moves, memory, rng):
        if self.slip == 1:
            game.play(state, 10**8)  # illegal
        if self.slip == 2:
            rng.choice(np.zeros(0, np.int64))  # empty
        return moves[int(memory[-1].sum() + len(memory)) % len(moves)]

    def observe(self, game, player, state, move, after, memory):
        memory[player, move + 10**8 * (self.slip == 3)] += 1  # outside

    def learn(self, rewards, memory):
        memory[1, 0] += rewards[len(rewards) - 1 + (self.slip == 4)]  # third


class PlainLearner(Learner):
    pass


@pytest.mark.long
def test_a_playout_policy_sees_arrays_and_real_rules():
    def search(policy):
        return mcts.analyse(Kalah(), mcts.MCTS(playout=policy, iterations=40), seed=1).moves

    assert search(Learner()) == search(PlainLearner())
    for number, mark in enumerate(("illegal", "empty", "outside", "third"), 1):
        with pytest.raises((IndexError, mcts.InputError)) as raised:
            search(Learner(number))
        assert traceback.extract_tb(raised.tb)[-1].line.endswith(f"# {mark}")
