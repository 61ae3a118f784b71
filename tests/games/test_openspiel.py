import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms.evaluate_bots import evaluate_bots

import mcts
from games import OpenSpiel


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
