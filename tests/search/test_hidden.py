import collections
import dataclasses
import io
import itertools
import random

import pytest

import mcts
from mcts.game import random_move
from tests.toys import plain
from tests.uncertain_toys import BiasedRps, Guess, HighCards, LateGuess, RareTrump, compiled

SEARCHES = ["uct:observers=multiple", "uct:observers=single", "uct:determinisations=8"]
POLICIES = """thompson maximin-ts ttts lucb grave puct kl-ucb ucb1-tuned sequential-halving
regret-matching flat flat-ucb expert time-division:child=5 grave:observers=single
puct:observers=single"""
KEYS = """playout=mast playout=nst playout=decisive transpositions=true batch=4 threads=2 playouts=4
expansion=widening final=agree memory=0.004 observers=single,memory=0.004 observers=single,threads=2
determinisations=4,transpositions=true"""
OPTIONS = POLICIES.split() + [f"uct:{keys}" for keys in KEYS.split()]


def values(result):
    return {result.name(each.move): each.value for each in result.moves}


def twins(game, count):
    """Pairs of different states that their player cannot tell apart."""
    rng = random.Random(1)
    while count:
        state = game.initial_state()
        while game.legal_moves(state):
            if game.player(state) != mcts.CHANCE and rng.random() < 0.2:
                drawn = mcts.Rng.from_seed(rng.getrandbits(32))
                twin = game.determinise(state, game.player(state), drawn)
                if str(twin) != str(state):
                    count -= 1
                    yield state, twin
                    break
            state = game.play(state, random_move(game, state, rng))


def assert_no_peeking(game, spec, count):
    agent = mcts.load_agent(spec)
    for seed, pair in enumerate(twins(game, count)):
        one, other = (agent.search(game, state, seed) for state in pair)
        assert (one.move, one.moves, one.line) == (other.move, other.moves, other.line)


@pytest.mark.parametrize("spec", SEARCHES)
def test_states_with_one_observation_give_one_search(spec):
    assert_no_peeking(HighCards(), spec, 3)
    assert_no_peeking(BiasedRps(), spec, 1)


@pytest.mark.long
@pytest.mark.parametrize("spec", SEARCHES + OPTIONS)
def test_no_option_peeks(spec):
    for game in ("hearts", "kuhn-poker", "goofspiel:cards=5", "openspiel:game=leduc_poker"):
        assert_no_peeking(mcts.load_game(game), spec, 3)


@pytest.mark.parametrize("spec", SEARCHES[:2])
@pytest.mark.parametrize("coin", ["heads", "tails"])
def test_a_choice_rests_on_what_is_known_when_it_is_made(spec, coin):
    spec += ",iterations=5000"
    assert values(mcts.analyse(Guess(), spec, moves=coin, seed=1)) == pytest.approx(
        {"heads": 0.5, "tails": 0.5, "stay": 0.6}, abs=0.06
    )
    blind, shown = (mcts.analyse(LateGuess(p), spec, moves=coin, seed=1) for p in (False, True))
    assert (blind.move, shown.move) == ("stay", "wait") and shown.value > 0.97


def test_worlds_searched_apart_count_on_knowing_the_coin():
    result = mcts.analyse(LateGuess(), "uct:determinisations=8,iterations=4001", moves="heads")
    assert result.move == "wait" and result.value > 0.9
    assert sum(move.visits for move in result.moves) == result.iterations == 4001
    many = mcts.analyse(Guess(), "uct:determinisations=64", moves="heads", seed=1)
    assert values(many)["heads"] + values(many)["tails"] == pytest.approx(1)


@pytest.mark.parametrize("spec", SEARCHES[:2])
def test_a_rival_plays_its_best_card_whenever_it_holds_it(spec):
    spec += ",iterations=5000"
    result = mcts.analyse(RareTrump(), spec, moves="0", seed=1)
    assert result.move == "dare" and result.value == pytest.approx(0.8, abs=0.025)


def test_a_single_observer_counts_how_often_each_move_was_legal():
    agent, game = mcts.MCTS(observers="single", iterations=4000), RareTrump()
    root = agent.start(game, (0, ()), seed=1).run().root
    rival = next(n for n in map(root.tree.node, range(3, 9), [0] * 6) if len(n.all_children) == 4)
    offers = {child.move: child.row.offers for child in rival.all_children}
    assert sum(child.visits for child in rival.all_children) == rival.visits - 1
    assert {move: count / rival.visits for move, count in offers.items()} == pytest.approx(
        {0: 0.2, 1: 0.6, 2: 0.6, 3: 0.2}, abs=0.03
    )


@pytest.mark.parametrize("moves", ["", "0"])
def test_regret_matching_finds_the_mixed_equilibrium_in_either_seat(moves):
    result = mcts.analyse(BiasedRps(), "regret-matching:iterations=100000", moves=moves, seed=1)
    shares = [move.visits / result.iterations for move in result.moves]
    assert shares == pytest.approx([1 / 16, 10 / 16, 5 / 16], abs=0.03)


def test_regret_matching_draws_its_move_but_never_one_that_it_only_explored():
    agent = mcts.load_agent("regret-matching:iterations=300")
    signs = {agent.search(BiasedRps(), ((None, None), 0), seed).move for seed in range(12)}
    trumps = {agent.search(RareTrump(), (0, ("dare",)), seed).move for seed in range(30)}
    assert len(signs) > 1 and trumps == {0}


def test_compiled_hearts_gives_the_search_of_its_plain_form():
    game = mcts.load_game("hearts")
    state, _ = next(twins(game, 1))
    agent = mcts.MCTS(iterations=60, observers="single")
    assert agent.search(game, state, 1).moves == agent.search(plain(game), state, 1).moves


@pytest.mark.long
def test_a_compiled_game_gives_the_same_search():
    one, other = (
        mcts.analyse(game(), "uct", moves="0 1 4 3 7 6 4", seed=2)
        for game in (HighCards, compiled(HighCards))
    )
    assert one.moves == other.moves


@dataclasses.dataclass
class Cheat:
    """Calls the coin that it is shown, and fails if it learns of it in any other way."""

    def search(self, game, state, seed, history):
        assert history == (None,)
        return state[0]

    def end_game(self, game, state, rewards):
        self.seen = state


def test_no_agent_is_handed_the_true_state():
    result = mcts.match(Guess(), Cheat(), Cheat(), games=200, seed=1, workers=1)
    right = [record["moves"][0] == record["moves"][1] for record in result.records]
    assert not result.forfeits and 0.35 < sum(right) / 200 < 0.65
    guesses = {mcts.analyse(Guess(), Cheat(), moves="heads", seed=seed).move for seed in range(12)}
    assert guesses == {"heads", "tails"}
    told = set()
    for seed in range(12):
        played = mcts.play(Guess(), cheat := Cheat(), "random", seed=seed)
        told |= {(played["moves"][0] == played["moves"][1], played["moves"][0] == cheat.seen[0])}
    assert {each[0] for each in told} == {each[1] for each in told} == {True, False}


def test_both_seatings_get_the_same_cards_and_no_random_moves():
    records = list(mcts.match("hearts", "random", "random", games=6, seed=1, workers=1).records)
    deals = collections.Counter(tuple(record["moves"][:52]) for record in records)
    assert list(deals.values()) == [2] * 3
    assert {record["opening_plies"] for record in records} == {52}


def test_a_person_sees_only_their_own_cards(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\nquit\n"))
    shown = cli("play", "hearts", "random", "--hints", "random", "--seed", 1).out
    monkeypatch.setattr("sys.stdin", io.StringIO("quit\n"))
    moves = mcts.play("hearts", "random", seed=1)["moves"]
    known, deal = {*moves[:52:4], *moves[52:]}, set(moves[:52])
    assert deal & set(shown.replace("(", " ").replace(";", " ").split()) == known


class Blind(HighCards):
    def determinise(self, state, player, rng):
        return state


class Forgetful(HighCards):
    def determinise(self, state, player, rng):
        return super().determinise(state, 1 - player, rng)


class Unseeded(HighCards):
    def determinise(self, state, player, rng):
        return super().determinise(state, player, random)


class Leaky(HighCards):
    def determinise(self, state, player, rng):
        return dataclasses.replace(state, deck=tuple(rng.sample(state.deck, 2)))


class Announced(BiasedRps):
    public_moves = True


class Shuffled:
    """Guess whether the next card is higher. The deck is shuffled at once, so twins are rare."""

    players = 1

    def __init__(self, peeks):
        self.peeks = peeks

    def initial_state(self):
        return (), ()

    def player(self, state):
        return 0 if state[0] else mcts.CHANCE

    def legal_moves(self, state):
        return ["shuffle"] if not state[0] else [False, True] * (len(state[1]) < 3)

    def play(self, state, move, rng):
        return (state[0], (*state[1], move)) if state[0] else (tuple(rng.sample(range(999), 6)), ())

    def reward(self, state, player):
        return sum((b > a) == said for a, b, said in zip(state[0], state[0][1:], state[1])) / 3

    def observation(self, state, player):
        return state[0][: len(state[1]) + 1], state[1]

    def determinise(self, state, player, rng):
        kept = len(state[1]) + 1 + self.peeks
        return (*state[0][:kept], *(rng.below(999) for _ in range(6 - kept))), state[1]


def test_check_finds_a_card_left_on_top_of_a_shuffled_deck():
    sound, leaky = (mcts.check(Shuffled(p), games=8, seed=1, speed=False) for p in (False, True))
    assert sound.problems == [] and "keeps state[0][" in leaky.problems[0]


class Listed(HighCards):
    def observation(self, state, player):
        return list(state.hands[player])


class Handless(HighCards):
    def observation(self, state, player):
        return state.shown


@pytest.mark.parametrize(
    ("game", "words"),
    [
        (Blind, "never changed a state|keeps state"),
        (Forgetful, "changed the player's observation"),
        (Unseeded, "use only its `rng`"),
        (Leaky, r"keeps .*state\.hands\[\d\]"),
        (Announced, "public_moves is set"),
        (Listed, "not hashable"),
        (Handless, "same observation.. but other legal moves"),
    ],
)
def test_faulty_secrets_are_refused_before_use(game, words):
    with pytest.raises(mcts.InputError, match=words):
        mcts.analyse(game(), "random", state=game().initial_state())


def test_an_observation_needs_determinise():
    class Half(Guess):
        determinise = property(lambda self: self.missing)

    with pytest.raises(mcts.InputError, match="needs both"):
        mcts.load_game(Half())


@pytest.mark.parametrize("game", [Guess, LateGuess, RareTrump, BiasedRps, HighCards])
def test_sound_secrets_pass(game):
    assert mcts.check(game(), games=12, seed=1, speed=False).problems == []


def test_eight_players_take_every_seat_and_neighbour():
    agents = [f"random:name={name}" for name in "abcdefgh"]
    result = mcts.tournament("kuhn-poker:players=8", agents, games=480, seed=1, workers=1)
    seatings = [record["seats"] for record in result.records]
    assert {pair for seats in seatings for pair in itertools.pairwise(seats)} == set(
        itertools.permutations("abcdefgh", 2)
    )
    assert sum(row.mean_reward for row in result.standings) == pytest.approx(0, abs=1e-9)
