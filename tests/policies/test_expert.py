import re
from pathlib import Path

import pytest

import mcts
from mcts.agents.expert import MODELS
from tests.toys import Nim

PAGE = (Path(__file__).parents[2] / "docs" / "strength.md").read_text()
SET_UPS = dict(re.findall(r"^\| ([A-Z][\w ]+) \| `([^`]+)` \|$", PAGE, re.MULTILINE))


class Kalah(Nim):
    """Only its name is that of a built-in game."""


@pytest.mark.parametrize(
    ("title", "game"),
    [
        ("Kalah of other sizes or rules", "kalah:seeds=3"),
        *((title, title) for title in ("Hex", "Pig", "Hearts", "Goofspiel")),
        ("Bandits and maximin trees", "bandit"),
        ("Bandits and maximin trees", "maximin"),
        ("Any other", "tic-tac-toe"),
        ("Any other", Kalah()),
    ],
)
def test_expert_is_the_set_up_in_the_manual_with_the_given_budget(title, game):
    game, keys = mcts.load_game(game), "iterations=77,seconds=2,threads=3,parallel=tree,memory=5"
    expert, set_up = mcts.load_agent(f"expert:{keys}"), SET_UPS[title]
    expert.check(game)
    assert expert.for_game(game) == mcts.load_agent(
        f"{set_up}{',' if ':' in set_up else ':'}{keys}"
    )


@pytest.mark.parametrize("game", ["kalah", "connect-four", "othello"])
def test_expert_has_a_model_that_fits_the_rules(game):
    agent = mcts.Expert(iterations=77).for_game(mcts.load_game(game))
    agent.check(game)
    assert (agent.model.game, agent.iterations) == (game, 77)


def test_the_models_are_under_a_megabyte():
    assert 0 < sum(file.stat().st_size for file in MODELS.iterdir()) < 10**6


def test_expert_beats_uct_at_kalah():
    assert mcts.match("kalah", "expert", "uct", 60, seed=1, workers=1).score_low > 0.7
