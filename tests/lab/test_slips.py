"""Ordinary things that users write give the right answer or a clear message."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pytest

import mcts
from mcts.agents.loading import adjusted
from tests.toys import Explicit, Nim, Treadmill, plain


@dataclass(frozen=True)
class Heap:
    stones: int
    player: int

    def __getitem__(self, index):
        return (self.stones, self.player)[index]


class Boxed(Nim):
    def play(self, state, move):
        return Heap(*super().play(state, move))


def test_states_of_a_users_class_can_be_told_apart_in_workers():
    assert mcts.match(Boxed(), "alphabeta", "random", 4, seed=1, workers=1).wins == 4


@mcts.compiled
class Walk(NamedTuple):
    """Four steps of -1, 0 or 1; the reward grows with their sum."""

    branch_free = True
    players = 1

    def initial_state(self):
        return 0, 0

    def player(self, state):
        return 0

    def legal_moves(self, state):
        return range(-1, 2 if state[1] < 4 else -1)

    def play(self, state, move):
        return state[0] + move, state[1] + 1

    def reward(self, state, player):
        return (state[0] + 4) / 8


@mcts.compiled
class Drift(Walk):
    def play(self, state, move):
        return state[0] + 0.25 * move, state[1] + 1


@mcts.compiled
class Pick(NamedTuple):
    index: int
    shift: int = 0

    def choose(self, game, state, moves, memory, rng):
        return moves[self.index] + self.shift


def test_negative_moves_survive_vector_lanes():
    found = mcts.analyse(Walk(), "flat:playouts=32,iterations=300", seed=1)
    assert [move.value for move in found.moves] == pytest.approx([3 / 8, 4 / 8, 5 / 8], abs=0.015)


@mcts.compiled
class LateDrift(Walk):
    """Its random games all start from 0, and so never meet the fraction."""

    def play(self, state, move):
        return state[0] + (0.25 if state[0] > 50 else move), state[1] + 1

    def reward(self, state, player):
        return 0.5


def test_a_state_that_turns_from_int_to_float_keeps_its_fraction_or_is_refused():
    assert mcts.solve(Drift(), root_only=True).value == 5 / 8
    with pytest.raises(mcts.InputError, match=r"0\.0 for 0"):
        mcts.load_agent("flat:iterations=5").search(LateDrift(), (60, 0))


def test_compiled_code_indexes_moves_as_python_does():
    assert mcts.analyse(Walk(), mcts.Flat(playout=Pick(-1))).value == 1
    with pytest.raises(IndexError):
        mcts.analyse(Walk(), mcts.Flat(playout=Pick(3)))
    with pytest.raises(mcts.InputError, match="not legal"):
        mcts.analyse(Walk(), mcts.Flat(playout=Pick(0, 7)))


def test_solve_does_not_assume_that_players_are_opposed():
    together = (1, {"both": [1, 1], "even": [0.5, 0.5]})
    game = Explicit((0, {"trust": together, "hold": [0.5, 0.5]}))
    game.cooperative = True
    assert mcts.solve(game, root_only=True).value == 1


def test_solve_respects_the_length_cap_with_or_without_a_score():
    class Scored(Treadmill):
        def score(self, state, player):
            return 2 * player - 1

    assert [mcts.solve(Scored(length, max_plies=6)).value for length in (6, 7, None)] == [
        0,
        None,
        None,
    ]


class Meddler:
    def search(self, game, state, seed):
        state[0] -= 1
        return 1


class Listed(Nim):
    def play(self, state, move):
        return list(super().play(state, move))


def test_an_agent_that_changes_the_state_forfeits():
    result = mcts.match(Listed(), Meddler(), "random", 2, seed=1, workers=1)
    assert result.losses == 2 and "changed the state" in result.forfeit_details["Meddler"]


class Rare(Nim):
    calls = 0

    def reward(self, state, player):
        self.calls += 1
        return {True: float(player != state[1])}[self.calls < 400]


def test_an_error_in_the_rules_is_not_blamed_on_a_users_policy():
    with pytest.raises(mcts.InputError, match=r"test_slips\.py, line \d+: KeyError"):
        mcts.match(Rare(), plain(mcts.UCT()), "random", 2, workers=1)


class Weighted:
    def __init__(self, weights):
        self.table = weights

    def search(self, game, state, seed):
        return max(game.legal_moves(state), key=lambda move: self.table[move - 1])


def test_an_agent_with_other_weights_cannot_resume_a_run(tmp_path):
    mcts.match(Nim(), Weighted(np.arange(3)), "random", 2, out=tmp_path, workers=1)
    with pytest.raises(mcts.InputError, match="the data of Weighted changed"):
        mcts.match(Nim(), Weighted(-np.arange(3)), "random", 4, out=tmp_path)


def test_objects_can_be_adjusted_like_specs():
    changes = {"c": 0.5, "iterations": 9, "playout.temperature": 0.3}
    expected = mcts.MCTS(mcts.UCT(0.5), iterations=9, playout=mcts.MAST(0.3))
    assert (
        adjusted(mcts.MCTS(playout="mast"), changes)
        == adjusted("uct:playout=mast", changes)
        == expected
    )


class Options(Nim):
    def __init__(self, misere=False, heaps=(1, 2), mode: Literal["easy", "hard"] = "easy"):
        self.given = misere, heaps, mode


def test_specs_follow_a_constructors_defaults_and_annotations():
    spec = f"{__file__}::Options:misere=no,heaps=3/5,mode=HARD"
    assert mcts.load_game(spec).given == (False, (3, 5), "hard")
    assert mcts.spec_of(mcts.load_game(spec)) == "Options:heaps=3/5,mode=hard"


def test_another_package_can_add_names(tmp_path, python):
    info = tmp_path / "extra-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: extra\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[mcts.games]\nnim = tests.toys:Nim\n[mcts.agents]\nfirst = tests.toys:First\n"
    )
    assert python("-m", "mcts", "analyse", "nim:heap=5", "first", "--json").json["move"] == "1"
