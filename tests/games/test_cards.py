import collections
import itertools
import random

import pyspiel
import pytest
from scipy.stats import chisquare

import mcts
from games import Goofspiel, Hearts, OpenSpiel
from games.dealing import dealt
from mcts.agents.counterparts import counterpart
from mcts.game import random_move


@pytest.mark.parametrize(
    ("spec", "games"),
    [
        ("hearts", 300),
        ("kuhn-poker", 100),
        ("kuhn-poker:players=3", 100),
        ("kuhn-poker:players=8", 100),
    ],
)
def test_agrees_with_openspiel_move_for_move(spec, games):
    game, rng = mcts.load_game(spec), random.Random(1)
    spiel, _, first_actions = counterpart(game)
    for _ in range(games):
        ours, theirs = game.initial_state(), spiel.new_initial_state()
        for action in first_actions:
            theirs.apply_action(action)
        while not theirs.is_terminal():
            assert game.player(ours) == theirs.current_player()
            assert game.legal_moves(ours) == theirs.legal_actions()
            theirs.apply_action(move := random_move(game, ours, rng))
            ours = game.play(ours, move)
        assert game.legal_moves(ours) == []
        assert [game.reward(ours, seat) for seat in range(game.players)] == theirs.returns()


@pytest.mark.parametrize(("cards", "players"), [(13, 2), (3, 2), (5, 3), (13, 4)])
def test_goofspiel_agrees_with_openspiel_move_for_move(cards, players):
    """OpenSpiel plays the last round by itself."""
    game, rng = Goofspiel(cards, players), random.Random(1)
    twin = OpenSpiel(f"goofspiel(num_cards={cards},players={players})")
    for _ in range(50):
        ours, theirs = game.initial_state(), twin.initial_state()
        while moves := game.legal_moves(ours):
            move = rng.choice(moves)
            if len(moves) > 1:
                assert (game.player(ours), moves) == (twin.player(theirs), twin.legal_moves(theirs))
                theirs = twin.play(theirs, move)
            ours = game.play(ours, move)
        assert [game.reward(ours, seat) for seat in range(players)] == theirs.spiel.returns()


def test_a_drawn_deal_of_hearts_allows_every_card_that_was_played():
    game, rng = Hearts(), random.Random(2)
    for seed in range(150):
        state, history = game.initial_state(), []
        for _ in range(rng.randrange(52, 104)):
            history.append(random_move(game, state, rng))
            state = game.play(state, history[-1])
        drawn = game.determinise(state, seed % 4, mcts.Rng.from_seed(seed))
        replayed = game.initial_state()
        for move in game.deal(drawn) + history[52:]:
            replayed = game.play(replayed, move)  # which refuses an illegal one
        assert replayed == drawn
        assert game.observation(drawn, seed % 4) == game.observation(state, seed % 4)


def test_every_deal_that_fits_is_equally_likely():
    possible, sizes, rng = (0b01101111, 0b11010111, 0b10111001), (3, 2, 3), mcts.Rng.from_seed(1)
    fitting = set()
    for holders in itertools.product(range(3), repeat=8):
        hands = tuple(sum(1 << c for c in range(8) if holders[c] == seat) for seat in range(3))
        if all(h & ~p == 0 and h.bit_count() == n for h, p, n in zip(hands, possible, sizes)):
            fitting.add(hands)
    counts = collections.Counter(dealt(possible, sizes, rng) for _ in range(4000))
    assert counts.keys() == fitting and chisquare(list(counts.values())).pvalue > 0.01


@pytest.mark.parametrize(
    "game", ["leduc_poker", "matrix_brps", "goofspiel(num_cards=3,players=3)", "oshi_zumo(coins=4)"]
)
def test_openspiels_hidden_and_simultaneous_games_keep_their_secrets(game):
    assert mcts.check(OpenSpiel(game), games=10, seed=1, speed=False).problems == []


def test_openspiels_bot_plays_our_card_games():
    for game in ("hearts", "kuhn-poker", "openspiel:game=leduc_poker"):
        result = mcts.match(game, "openspiel:iterations=30", "random", games=2, seed=1, workers=1)
        assert result.iterations > 0 and not result.forfeits
    calls = mcts.analyse("kuhn-poker", "openspiel:seconds=0.01", moves="J K bet", seed=1)
    assert calls.name(calls.move) == "bet" and calls.iterations > 50


def test_our_bot_is_not_shown_openspiels_true_state():
    class Tell:
        def search(self, game, state, seed):
            return int(game.deal(state)[1] == 2)

    state = pyspiel.load_game("kuhn_poker").new_initial_state().child(0).child(2)
    bot = mcts.openspiel_bot(state.get_game(), Tell(), seed=1)
    assert {bot.step(state) for _ in range(20)} == {0, 1}
