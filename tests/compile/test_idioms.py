"""What compiles of ordinary Python, what is said about the rest, and the memory that it runs in."""

import linecache
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest

import mcts
from mcts.compile.kernels import bind
from mcts.compile.layouts import INT
from mcts.compile.sources import definition_of
from mcts.search.rules import rules_of
from mcts.workers.shipping import pack, unpack
from scripts.bench.ordinary import FOLDER, write_compiled
from tests.compile import idioms


@mcts.compiled
class Quiz:
    """Its random games show the idioms to the compiler."""

    players = 1

    def initial_state(self):
        return 0

    def player(self, state):
        return 0

    def legal_moves(self, state):
        return range(2, 2 if state else 12)

    def play(self, state, move):
        return 1 + sum(idioms.results(move))

    def reward(self, state, player):
        return state % 2


def result_of(_, number, which):
    return idioms.results(number)[which]


def test_each_idiom_gives_what_python_gives():
    native = bind(result_of, rules_of(Quiz())[0], INT, INT)
    for which, idiom in enumerate(idioms.IDIOMS):
        numbers = range(2, 15)
        assert [native(n, which) for n in numbers] == list(map(idiom, numbers)), idiom.__name__


@mcts.compiled
class Marathon:
    """Its copies add up to 16 GB in one playout, and no call may hold over 1 GB."""

    players, max_plies = 1, 10**6

    def initial_state(self):
        return np.zeros(2000, np.int64), 0

    def player(self, state):
        return 0

    def legal_moves(self, state):
        return [] if state[1] == 10**6 else [0, 1]

    def play(self, state, move):
        counts = state[0].copy()
        counts[state[1] % 2000] += 1
        return counts, state[1] + 1

    def reward(self, state, player):
        return float(np.all(state[0] == 500))


@pytest.mark.long
def test_memory_is_used_again_within_a_playout():
    found = mcts.MCTS(iterations=1).search(Marathon(), Marathon().initial_state())
    assert found.mean_reward == 1 and found.capped_playouts == 0


@dataclass
class Awkward:
    owners: dict
    past: frozenset


class Stubborn:
    def initial_state(self):
        return 6, 0

    def player(self, state):
        return state[1]

    def legal_moves(self, state):
        return sorted(Counter(range(1, min(state[0], 2) + 1)))  # counter

    def play(self, state, move):
        return state[0] - int(f"{move}"), 1 - state[1]  # text

    def reward(self, state, player):
        return float(player != state[1])


class Hoarding(Stubborn):
    def initial_state(self):
        return 6, 0, Awkward({(0, 0): 1}, frozenset())

    def play(self, state, move):
        return state[0] - move, 1 - state[1], state[2]


def test_check_names_every_line_that_would_not_compile():
    result = mcts.check(Stubborn(), games=5, seed=1)
    assert result.ok and result.compiles is False and list(result.speeds) == ["plain"]
    first, second = result.obstacles
    assert "# counter" in first and "count in a list" in first
    assert "# text" in second and "f-string" in second


def test_check_names_every_field_that_would_not_compile():
    first, second = mcts.check(Hoarding(), games=5, seed=1).obstacles
    assert "state[2].owners holds a dict" in first and "state[2].past holds a frozenset" in second


class Laborious(Stubborn):
    def legal_moves(self, state):
        noise = state[0]
        for _ in range(3000):
            noise = noise * 31 % 1009
        return [take for take in (1, 2) if take <= state[0] and noise >= 0 and noise != 1008]

    def play(self, state, move):
        return state[0] - move, 1 - state[1]


def test_check_times_both_forms_of_a_plain_game(cli):
    found = cli("check", f"{__file__}::Laborious", "--games", 20, "--json").json
    assert found["ok"] and found["compiles"] and list(found["speeds"]) == ["plain", "compiled"]
    for speed in found["speeds"].values():
        assert max(speed["shares"], key=speed["shares"].get) == "legal_moves"
        assert sum(speed["shares"].values()) == pytest.approx(1)


def test_check_compares_states_whose_classes_have_no_code():
    result = mcts.check(f"{FOLDER}/clobber.py::Game:height=2,width=3", games=5, seed=1)
    assert result.ok and result.compiles and not result.obstacles


def test_a_job_takes_the_source_of_a_compiled_game_along(tmp_path):
    parcel = pack(mcts.load_game(spec := write_compiled(tmp_path, "kalah")))
    next(tmp_path.glob("*/kalah.py")).unlink()
    linecache.clearcache()
    assert definition_of(type(unpack(parcel.content)).play), spec
