import random

import numpy as np
import pytest

import mcts
from games import TicTacToe
from mcts.game import random_move
from mcts.search.features import Features
from scripts.examples.table_game import TableGame
from tests.published import MCTX_GUMBEL
from tests.toys import Nim


@pytest.mark.parametrize(("iterations", "considered", "visits", "policy"), MCTX_GUMBEL)
def test_gumbel_equals_mctx(iterations, considered, visits, policy):
    game, rule = TableGame(5), mcts.Gumbel(considered, noise=0)
    agent = mcts.MCTS(rule, evaluator=game.evaluate, iterations=iterations)
    result = agent.search(game, game.initial_state(), seed=1)
    assert [move.visits for move in result.moves] == visits
    assert result.policy == pytest.approx(policy, abs=1e-6)


def test_gumbel_noise_draws_the_first_move_from_the_prior():
    game = TableGame(5)
    agent = mcts.MCTS("gumbel:considered=1", evaluator=game.evaluate, iterations=1)
    moves = [agent.search(game, (0, 0), seed).move for seed in range(1500)]
    assert np.bincount(moves, minlength=5) / 1500 == pytest.approx(game.priors[0], abs=0.035)


@pytest.mark.long
def test_root_noise_is_dirichlet_and_the_move_is_drawn_by_its_visits():
    game = TableGame(5)
    rule = mcts.PUCT(noise=0.25, alpha=0.5)
    agent = mcts.MCTS(
        rule, evaluator=game.evaluate, iterations=30, final="sample:temperature=0.5", memory=0.1
    )
    noise, hits, expected = [], 0, 0
    for seed in range(400):
        search = agent.start(game, (0, 0), seed).run()
        priors = [prior for _, prior in sorted((c.move, c.prior) for c in search.root.children)]
        noise.append((priors - 0.75 * game.priors[0]) / 0.25)
        squares = np.square([move.visits for move in search.result().moves])
        hits += search.result().move == squares.argmax()
        expected += squares.max() / squares.sum()
    assert np.mean(noise, axis=0) == pytest.approx([0.2] * 5, abs=0.035)
    assert np.var(noise) == pytest.approx(0.2 * 0.8 / 3.5, rel=0.1)
    assert hits == pytest.approx(expected, abs=25)


def test_analyse_gives_an_evaluator_the_leaves_of_many_positions():
    game, sizes = TableGame(5), []
    evaluate = lambda states: sizes.append(len(states)) or game.evaluate(states)  # noqa: E731
    agent, lines = mcts.MCTS("gumbel", evaluator=evaluate, iterations=9), ["0", "1 2", "4"] * 23
    together = mcts.analyse(game, agent, positions=lines, seed=1)
    assert max(sizes) == 64
    for line, result in list(zip(lines, together))[-7:]:
        alone = mcts.analyse(game, agent, moves=line, seed=1)
        assert (result.moves, result.policy, result.state) == (
            alone.moves,
            alone.policy,
            alone.state,
        )


def by_features(features):
    """Likes the centre, and the cells with high numbers."""
    return 0.5 + 0.3 * (features[:, 0, 1, 1] - features[:, 1, 1, 1]), np.tile(
        np.arange(1.0, 10), (len(features), 1)
    )


def by_states(states):
    values, priors = by_features(np.array([TicTacToe().features(state) for state in states]))
    return values, [dict(enumerate(row)) for row in priors]


def test_selfplay_rows_replay_as_games_however_they_are_made(tmp_path):
    game = TicTacToe()
    fast, slow = (mcts.MCTS("gumbel", evaluator=e, iterations=12) for e in (by_features, by_states))
    data = mcts.selfplay(game, fast, 70, seed=1, workers=1)
    mcts.selfplay(game, slow, 5, seed=1, workers=1, out=tmp_path)
    stored = mcts.selfplay(game, slow, 70, workers=2, out=tmp_path)
    assert len(stored.files) == 2 and stored.positions == data.positions
    for name in ("features", "masks", "policies", "outcomes", "moves", "games"):
        assert np.array_equal(np.concatenate([np.load(f)[name] for f in stored.files]), data[name])
    assert (
        data["policies"].sum(axis=1) == pytest.approx(1)
        and not data["policies"][~data["masks"]].any()
    )
    for number in range(1, 71):
        state, rows = game.initial_state(), np.flatnonzero(data["games"] == number)
        for row in rows:
            assert np.array_equal(data["features"][row], game.features(state))
            assert np.flatnonzero(data["masks"][row]).tolist() == game.legal_moves(state)
            state = game.play(state, data["moves"][row])
        for move in game.legal_moves(state):  # the ninth is forced
            state = game.play(state, move)
        assert data["outcomes"][rows].tolist() == [
            game.reward(state, ply % 2) for ply in range(len(rows))
        ]


def test_selfplay_says_what_a_game_lacks():
    class Seen(Nim):
        def features(self, state):
            return [state[0]]

    with pytest.raises(mcts.InputError, match="needs a method features"):
        mcts.selfplay(Nim(), "random")
    with pytest.raises(mcts.InputError, match="move_count"):
        mcts.selfplay(Seen(), "random")
    Seen.move_count = 4
    data = mcts.selfplay(Seen(5), "random", 3, workers=1)
    assert data["masks"][0].tolist() == [False, True, True, True] and data["features"][0] == 5
    assert data["policies"].argmax(axis=1).tolist() == data["moves"].tolist()


GAMES = ["kalah", "connect-four", "othello", "hex", "pig", "hearts", "kuhn-poker", "goofspiel"]


def random_choices(game):
    rng, state = random.Random(1), game.initial_state()
    while game.legal_moves(state):
        yield from [state] * (game.player(state) != mcts.CHANCE)
        state = game.play(state, random_move(game, state, rng))


@pytest.mark.parametrize("name", GAMES)
def test_features_tell_positions_apart_and_show_no_secret(name):
    game = mcts.load_game(name)
    states = list(random_choices(game))[:30]
    assert len({game.features(state).tobytes() for state in states}) > 0.4 * len(set(states))
    for state in states * hasattr(game, "determinise"):
        twin = game.determinise(state, game.player(state), mcts.Rng.from_seed(1))
        assert np.array_equal(game.features(twin), game.features(state))


@pytest.mark.long
@pytest.mark.parametrize("name", GAMES)
def test_compiled_features_are_the_plain_ones(name):
    game = mcts.load_game(name)
    states = list(random_choices(game))
    assert np.array_equal(Features(game).of_states()(states), [game.features(s) for s in states])
