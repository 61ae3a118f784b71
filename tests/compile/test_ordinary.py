"""Games in ordinary Python compile as they are, and play as they do in the interpreter.

`scripts/ordinary_games.py` tries all the examples, under more options.
"""

import pytest

import mcts
from scripts.bench.ordinary import FOLDER, write_compiled
from tests.toys import recorded


@pytest.mark.parametrize(
    "name",
    [
        "connect_four",
        *(pytest.param(n, marks=pytest.mark.long) for n in ("dots_and_boxes", "oware")),
    ],
)
def test_the_search_is_that_of_the_plain_game(tmp_path, name):
    native, plain = (
        mcts.analyse(spec, "uct:iterations=80", seed=1)
        for spec in (write_compiled(tmp_path, name), f"{FOLDER / name}.py::Game")
    )
    assert repr(native.moves) == repr(plain.moves)


@pytest.mark.long
def test_options_give_the_same_games_and_workers_share_the_cache(tmp_path, capfd):
    agent = "uct:iterations=60,solver=true,reuse=true,transpositions=true,playout=mast"
    native = mcts.load_game(write_compiled(tmp_path, "clobber") + ":height=3,width=4")
    plain = mcts.load_game(f"{FOLDER}/clobber.py::Game:height=3,width=4")
    for name, game in (("native", native), ("plain", plain)):
        mcts.match(game, agent, "random", games=4, seed=1, workers=1, out=tmp_path / name)
    assert recorded(tmp_path / "native") == recorded(tmp_path / "plain")
    assert "not cached" not in capfd.readouterr().err
