import json
import pickle

import numpy as np
import pytest

import mcts
from games import TicTacToe
from mcts.learning.model import Model
from mcts.learning.readings import readings_for
from mcts.learning.trainer import Trainer
from mcts.search.rules import rules_of
from tests.toys import Nim, minimax


def values(model, game):
    network = model.network(rules_of(game)[1].layout)
    return lambda state: network.value(game, state, *[game.player(state)] * 2)


def practised(game, games):
    model = Model.untrained(game, 128, 1)
    trainer = Trainer(game, model, 1, 1)
    while trainer.games() < games:
        trainer.round(0.01, trainer.games() / games)
    return model


def test_practice_learns_the_exact_values_of_tic_tac_toe():
    game = TicTacToe()
    value, first = values(practised(game, 150_000), game), game.play(game.initial_state(), 0)
    for reply, exact in minimax(game, first, 0).items():
        assert value(game.play(first, reply)) == pytest.approx(exact, abs=0.1)


def test_each_leaf_gets_the_value_that_the_network_gives_it():
    game = TicTacToe()
    model = practised(game, 2000)
    state = game.play(game.initial_state(), 0)
    found = mcts.Learned(model, iterations=8).search(game, state, seed=1)
    value = values(model, game)
    expected = [1 - value(game.play(state, each.move)) for each in found.moves]
    assert [each.value for each in found.moves] == pytest.approx(expected, abs=1e-5)


def test_cells_are_grouped_by_column_where_stones_stack_up():
    rng = np.random.default_rng(1)
    heights = rng.binomial(4, rng.random((5000, 1, 1)), (5000, 1, 7))
    boards = rng.integers(1, 3, (5000, 4, 7)) * (np.arange(4)[:, None] < heights)
    readings, _ = readings_for(boards.reshape(-1, 28).astype(np.uint8))
    groups = np.split(readings["place"], np.flatnonzero(readings["start"]) + 1)
    upright = [group[0] % 7 for group in groups if len(group) == 4 and len(set(group % 7)) == 1]
    assert sorted(upright) == list(range(7))


@pytest.mark.long
def test_practice_learns_from_features_with_chance_and_three_players():
    @mcts.compiled
    class Dash:
        """Each in turn moves 1, or 0 to 3 by chance. The first to 4 wins."""

        players = 3

        def initial_state(self):
            return (0, 0, 0), 0, False

        def player(self, state):
            return mcts.CHANCE if state[2] else state[1]

        def legal_moves(self, state):
            return range(0 if max(state[0]) >= 4 else 4 if state[2] else 2)

        def play(self, state, move):
            (a, b, c), turn, is_rolling = state
            if not is_rolling and move == 0:
                return (a, b, c), turn, True
            move = move or (turn == 0)  # so that every round gets somewhere
            return (
                (a + move * (turn == 0), b + move * (turn == 1), c + move * (turn == 2)),
                (turn + 1) % 3,
                False,
            )

        def reward(self, state, player):
            return float(state[0][player] >= 4)

        def features(self, state):
            return [float(n == step) for n in state[0] for step in range(4)]

    game = Dash()
    start = game.initial_state()
    exact = max(minimax(game, start, 0).values())
    assert values(practised(game, 300_000), game)(start) == pytest.approx(exact, abs=0.03)


def test_train_saves_a_model_that_plays_resumes_and_survives_ctrl_c(cli, tmp_path, monkeypatch):
    file = tmp_path / "models" / "noughts"
    monkeypatch.setattr("mcts.lab.training._MEASURED_AT", (1.0,))
    first = cli("train", "tic-tac-toe", "--seconds", 0.5, "--out", file, "--json").json
    assert first["curve"][-1]["score"] >= 0.4 and file.with_suffix(".png").exists()
    agent = f"learned:model={file},iterations=1"
    assert mcts.analyse("tic-tac-toe", agent, moves="0", seed=1).move == 4  # the only draw
    assert mcts.train("tic-tac-toe", 0.5, out=file).games == first["games"]

    def interrupted(self, *arguments, usual=Trainer.round):
        if self.games():
            raise KeyboardInterrupt
        usual(self, *arguments)

    monkeypatch.setattr(Trainer, "round", interrupted)
    with pytest.raises(mcts.Interrupted) as stop:
        mcts.train("tic-tac-toe", 100, out=file)
    assert Model.load(file).games == stop.value.result.games > first["games"]


@pytest.fixture(scope="module")
def untrained():
    return Model.untrained(mcts.load_game("hex:size=3"), 4, 1)


def test_a_model_is_refused_for_another_game(untrained):
    mcts.Learned(untrained).check("hex:size=3")
    for game, words in (
        ("hex:size=4", "trained on hex:size=3, not hex:size=4"),
        (Nim(), "compiled"),
    ):
        with pytest.raises(mcts.InputError, match=words):
            mcts.Learned(untrained).check(game)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the file was run",)


@pytest.mark.parametrize("fault", ["pickle", "object", "cut", "index", "format"])
def test_a_bad_file_is_refused_and_neither_run_nor_replaced(untrained, fault, tmp_path):
    untrained.save(file := tmp_path / "model.npz")
    arrays = dict(np.load(file))
    changes = {
        "object": {"readings": np.array([Trap()])},
        "index": {"weights": arrays["weights"][:-1]},
        "format": {"about": json.dumps({"format": 99})},
    }
    if fault in changes:
        np.savez(file, **arrays | changes[fault])
    else:
        file.write_bytes(pickle.dumps(Trap()) if fault == "pickle" else file.read_bytes()[:-40])
    before = file.read_bytes()
    with pytest.raises(mcts.InputError, match="format 99" if fault == "format" else "damaged"):
        mcts.train("hex:size=3", 1, out=file)
    assert file.read_bytes() == before
