"""An agent loses for its own faults, always, and for nothing else."""

import os
import sys
import time

import pytest

import mcts
from mcts.workers.places import core_count
from tests.toys import KILL, Faulty, First, Nim, plain, recorded


@pytest.mark.parametrize("reason", ["error", "illegal move", "overtime", "hang", "crash"])
def test_a_faulty_agent_forfeits_with_its_reason(tmp_path, reason):
    faulty = Faulty(reason, seconds=0.01 if reason == "overtime" else None)
    result = mcts.match(Nim(), "random", faulty, games=2, seed=1, timeout=0.5, out=tmp_path)
    assert (result.wins, list(result.forfeits.values())) == (2, [{reason: 2}])
    assert [(game["end"], game["forfeit"]) for game in recorded(tmp_path)] == [
        (reason, 1),
        (reason, 0),
    ]
    assert "FORFEITS" in str(result)
    if reason == "error":
        assert "toys.py, line" in recorded(tmp_path)[0]["detail"]


class Unlucky:
    """Its worker dies the first two times that it is asked, as if killed from outside."""

    def __init__(self, folder):
        self.folder = folder

    def search(self, game, state, seed):
        deaths = len(list(self.folder.glob("death*")))
        if deaths < 2:
            (self.folder / f"death{deaths}").touch()
            os.kill(os.getpid(), KILL)
        return game.legal_moves(state)[0]


@pytest.mark.skipif(sys.platform == "win32", reason="a kill looks like a crash there")
def test_a_worker_lost_by_chance_forfeits_nothing(tmp_path):
    result = mcts.match(Nim(), Unlucky(tmp_path), "random", games=10, seed=1, workers=1)
    undisturbed = mcts.match(Nim(), First(), "random", games=10, seed=1, workers=1)
    assert (result.forfeits, result.wins) == ({}, undisturbed.wins)


def test_a_long_search_is_not_taken_for_a_hang():
    result = mcts.match(
        "kalah:pits=2,seeds=2",
        "uct:iterations=6000000",
        "random",
        2,
        timeout=0.3,
        opening_plies=0,
        seed=1,
    )
    assert result.forfeits == {}


class Once:
    """Goes wrong one time in all, so that its fault can never be seen again."""

    def __init__(self, mark, fault):
        self.mark, self.fault = mark, Faulty(fault)

    def slip(self, game, state):
        if not self.mark.exists():
            self.mark.touch()
            return self.fault.search(game, state, 0)
        return 1

    def search(self, game, state, seed):
        return self.slip(game, state)

    def __call__(self, states):
        self.slip(Nim(), states[0])
        return [0.5] * len(states), None


@pytest.mark.parametrize("reason", ["error", "illegal move", "hang", "crash"])
def test_a_fault_that_does_not_repeat_still_costs_its_game(tmp_path, reason):
    once = Once(tmp_path / "mark", reason)
    result = mcts.match(Nim(), once, "random", 6, workers=1, timeout=0.5)
    assert list(result.forfeits.values()) == [{reason: 1}]


class OnceInABatch(Once):
    search = None

    def __call__(self, states):
        return super().__call__(states) if len(states) > 1 else ([0.5], None)


def test_a_fault_in_a_search_of_many_games_costs_one(tmp_path):
    agent = mcts.MCTS("puct", evaluator=OnceInABatch(tmp_path / "mark", "error"), iterations=5)
    result = mcts.match(Nim(), agent, "random", 20, workers=1, seed=1)
    assert (result.games, list(result.forfeits.values())) == (20, [{"error": 1}])


class Trap(Nim):
    """Goes wrong after nine ones in a row, which the check before a run does not meet."""

    def __init__(self, fault):
        self.heap, self.fault = 21, fault

    def initial_state(self):
        return self.heap, 0, 0

    def play(self, state, move):
        state = list(state)
        while state[2] == 9 and self.fault == "hang":
            time.sleep(0.01)
        if state[2] == 9:
            Faulty(self.fault).search(self, state, 0)
        return *super().play(state, move), (state[2] + 1) * (move == 1)


class Digger:
    def search(self, game, state, seed):
        while game.legal_moves(state):
            state = game.play(state, 1)
        return 1


@pytest.mark.parametrize("agent", [Digger(), "uct:iterations=100000,c=9"], ids=["users", "ours"])
@pytest.mark.parametrize(
    ("fault", "message"),
    [("error", r"line \d+: KeyError"), ("hang", r"line \d+: play\(\) hangs"), ("crash", "rules")],
)
def test_rules_that_fail_stop_the_run_and_cost_no_agent_a_game(agent, fault, message, tmp_path):
    with pytest.raises(mcts.InputError, match=message):
        mcts.match(Trap(fault), agent, "random", 2, seed=1, workers=1, timeout=0.7, out=tmp_path)
    assert not (tmp_path / "games.jsonl").exists()


class Frozen(Nim):
    def play(self, state, move):
        while True:
            time.sleep(0.01)


def test_rules_that_hang_in_the_first_check_are_named():
    with pytest.raises(mcts.InputError, match=r"test_blame.py, line \d+: the rules hang"):
        mcts.match(Frozen(), "random", "random", timeout=0.2)


class Careless:
    def __init__(self, slip):
        self.slip = slip

    def search(self, game, state, seed):
        if self.slip == "recursion":
            return game.legal_moves(state) and self.search(game, state, seed)
        if self.slip == "overshoot":
            return game.legal_moves(game.play(state, 99))
        return game.play(state, "x") if self.slip == "move" else game.legal_moves(None)


class Strict(Nim):
    def legal_moves(self, state):
        assert state[0] >= 0
        return super().legal_moves(state)


@pytest.mark.parametrize("slip", ["move", "state", "overshoot", "recursion"])
def test_an_agent_that_breaks_the_rules_with_nonsense_is_at_fault(slip):
    assert mcts.match(Strict(), Careless(slip), "random", 2, seed=1).losses == 2


class LoadsLate:
    seconds, model = 0.01, None

    def load(self):
        if self.model is None:
            time.sleep(0.7)
            self.model = 1

    def search(self, game, state, seed):
        self.load()
        return 1


class LoadsFirst(LoadsLate):
    def start_up(self, game):
        self.load()


@pytest.mark.parametrize(("agent", "timeout"), [(LoadsLate(), 30), (LoadsFirst(), 0.3)])
def test_starting_up_is_off_the_clock(agent, timeout):
    assert mcts.match(Nim(), agent, "uct:seconds=0.001", 2, timeout=timeout).forfeits == {}


class Slow(Nim):
    def play(self, state, move):
        time.sleep(0.005)
        return super().play(state, move)


@pytest.mark.parametrize("policy", [mcts.UCT(), plain(mcts.UCT())], ids=["ours", "users"])
def test_a_playout_that_would_outlast_the_budget_is_given_up(policy):
    result = mcts.MCTS(policy, seconds=0.02).search(Slow(), (2000, 0))
    assert result.iterations == 0 and result.move in (1, 2, 3)  # a whole one takes five seconds


class Signs:
    seconds = 0.01

    def __init__(self, folder):
        self.folder = folder

    def search(self, game, state, seed):
        (self.folder / str(os.getpid())).touch()
        return 1


def test_agents_on_a_clock_never_share_a_core(tmp_path):
    mcts.match(Nim(), Signs(tmp_path), "random", 200, workers=4 * core_count())
    assert len(list(tmp_path.iterdir())) <= core_count()


def test_an_agent_that_forfeits_loses_in_all_its_seats():
    result = mcts.match("pig:players=3,target=10", Faulty("error"), "random", 6, opening_plies=0)
    assert (result.losses, result.score, result.mean_reward) == (6, 0, 0)
