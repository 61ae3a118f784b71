from types import SimpleNamespace

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms.evaluate_bots import evaluate_bots

import mcts
from games import OpenSpiel
from mcts.agents import openspiel


@pytest.mark.parametrize(
    "game", ["breakthrough(rows=6,columns=6)", "pig(players=3,winscore=10)", "catch", "nim"]
)
def test_openspiels_games_finish_a_match(game):
    result = mcts.match(
        f"openspiel:game={game}", "uct:iterations=20", "random", games=2, seed=1, workers=1
    )
    assert (
        result.games >= 2 and result.iterations > 0 and not (result.forfeits or result.capped_games)
    )


def test_a_game_searches_the_same_through_openspiel():
    ours, theirs = (
        mcts.analyse(game, "uct", seed=1) for game in ("connect-four", OpenSpiel("connect_four"))
    )
    assert ours.moves == theirs.moves


@pytest.mark.parametrize("name", ["mancala", "breakthrough(rows=5,columns=5)"])
def test_our_agents_are_openspiel_bots(name):
    game = pyspiel.load_game(name)
    bots = [
        pyspiel.make_uniform_random_bot(0, 1),
        mcts.openspiel_bot(game, "uct:iterations=200", seed=1),
    ]
    results = [
        evaluate_bots(game.new_initial_state(), bots, np.random.RandomState(1)) for _ in range(3)
    ]
    assert results == [[-1, 1]] * 3


def test_openspiels_mcts_analyses_our_positions():
    result = mcts.analyse("connect-four", "openspiel:solver=true", moves="1 2 1 2 1 3", seed=1)
    assert result.name(result.move) == "1"


def set_up(game, before, after=()):
    """A state whose history holds only the actions `after`."""
    state = game.new_initial_state()
    for action in before:
        state.apply_action(action)
    state = game.new_initial_state(state.to_json())
    for action in after:
        state.apply_action(action)
    return state


@pytest.mark.parametrize("agent", ["uct", "openspiel:solver=true"])
def test_a_bot_searches_a_state_that_lacks_its_history(agent):
    game = pyspiel.load_game("connect_four")
    bot = mcts.openspiel_bot(game, agent, seed=1)
    assert bot.step(set_up(game, [0, 1, 0, 1, 0, 2])) == 0
    assert bot.step(set_up(game, [6, 1, 6, 1], [6, 2])) == 6


def test_a_bot_forgets_its_game_when_the_root_is_another():
    class Counting(mcts.MCTS):
        def player(self, game, slots=1):
            player = super().player(game, slots)
            forget = player.new_game
            player.new_game = lambda slot: (fresh.append(slot), forget(slot))
            return player

    game, fresh = pyspiel.load_game("connect_four"), []
    bot = mcts.openspiel_bot(game, Counting(iterations=20), seed=1)
    for before, after, trees in [([0, 1], [], 1), ([0, 1], [2, 3], 1), ([5, 6], [2, 3, 4, 4], 2)]:
        bot.step(set_up(game, before, after))
        assert len(fresh) == trees


def test_openspiels_mcts_refuses_a_state_without_its_moves():
    game = mcts.load_game("connect-four")
    with pytest.raises(mcts.InputError, match="needs the moves"):
        mcts.analyse(game, "openspiel", state=game.play(game.initial_state(), 0))


def test_openspiels_mcts_stops_at_its_iterations_despite_a_clock():
    capped, timed = (
        mcts.analyse("connect-four", f"openspiel:iterations=100{clock}", seed=1)
        for clock in ("", ",seconds=5")
    )
    assert (timed.iterations, timed.moves) == (100, capped.moves)


@pytest.mark.parametrize("iterations", [2, 100, 900, 1100, 3000, 10**9])
@pytest.mark.parametrize("speed_up", [1, 2])
def test_openspiels_mcts_stops_at_the_nearer_limit(monkeypatch, iterations, speed_up):
    clock, sizes = SimpleNamespace(now=0.0), []
    monkeypatch.setattr(openspiel, "time", SimpleNamespace(perf_counter=lambda: clock.now))

    def search(most, seconds):
        rate = 1000 * (speed_up if most > 100 else 1)
        sizes.append(int(seconds * rate) if seconds > 0 else most)
        clock.now += sizes[-1] / rate
        return SimpleNamespace(explore_count=sizes[-1])

    count = openspiel._search_within(search, iterations, 1.0).explore_count
    assert 0.95 * min(iterations, 1000) <= count <= max(sizes) <= iterations
    assert clock.now <= 1.001
