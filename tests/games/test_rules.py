import itertools
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mcts
from games import Kalah
from mcts import bits
from mcts.agents.counterparts import counterpart
from mcts.game import random_move, scaled_rewards
from scripts.examples.student_kalah import StudentKalah
from tests.published import PERFECT_KALAH, PERFT


@pytest.mark.parametrize(
    ("spec", "games"),
    [
        ("kalah", 2000),
        ("connect-four", 500),
        ("tic-tac-toe", 300),
        ("othello", 100),
        ("hex:size=2", 20),
        ("hex:size=8", 40),
        ("hex:size=11", 30),
        ("hex:size=13", 30),
        ("pig:target=30", 50),
        ("pig:players=3,target=20", 50),
        ("pig:players=4,target=20,sides=4", 50),
    ],
)
def test_agrees_with_openspiel_move_for_move(spec, games):
    game, rng = mcts.load_game(spec), random.Random(1)
    spiel, action, _ = counterpart(game)
    for _ in range(games):
        ours, theirs = game.initial_state(), spiel.new_initial_state()
        while not theirs.is_terminal():
            player = game.player(ours)
            assert player == theirs.current_player()
            assert [
                action(player, move) for move in game.legal_moves(ours)
            ] == theirs.legal_actions()
            move = random_move(game, ours, rng)
            ours = game.play(ours, move)
            theirs.apply_action(action(player, move))
        assert len(game.legal_moves(ours)) == 0
        expected = [0.5 if result == 0 else float(result > 0) for result in theirs.returns()]
        assert scaled_rewards(game, ours) == expected


@pytest.mark.parametrize("empty_capture", [False, True])
def test_kalah_agrees_with_sowing_seed_by_seed_at_every_size(empty_capture):
    rng = random.Random(2)
    for pits, seeds, _ in itertools.product(range(1, 9), range(1, 13), range(4)):
        game, reference = (
            Kalah(pits, seeds, empty_capture),
            StudentKalah(pits, seeds, empty_capture),
        )
        ours, theirs = game.initial_state(), reference.initial_state()
        while moves := reference.legal_moves(theirs):
            assert game.legal_moves(ours) == moves
            move = rng.choice(moves)
            ours, theirs = game.play(ours, move), reference.play(theirs, move)
            expected = theirs[0].reshape(2, -1).tolist()
            if not reference.legal_moves(theirs):
                expected = [[0] * pits + [sum(side)] for side in expected]
            assert list(game.sides(ours)) == expected
            assert game.player(ours) == theirs[1]
        assert game.legal_moves(ours) == []
        assert game.reward(ours, 0) == reference.reward(theirs, 0)


@pytest.mark.parametrize("pit", [0, 7])
def test_kalah_sows_a_pit_of_over_127_seeds(pit):
    game, reference = Kalah(8, 12), StudentKalah(8, 12)
    board = reference.initial_state()[0] * 0
    board[pit], board[9] = 190, 2
    state = (bits.word(190 << 8 * pit), 2, 0, 0)
    assert game.legal_moves(state) == [pit]
    after = game.sides(game.play(state, pit))
    assert [*itertools.chain(*after)] == reference.play((board, 0), pit)[0].tolist()


@pytest.mark.parametrize(("pits", "seeds", "margin", "line"), PERFECT_KALAH)
def test_kalah_replays_the_published_perfect_games(pits, seeds, margin, line):
    game = Kalah(pits, seeds, empty_capture=True)
    state = game.initial_state()
    for turn, moves in enumerate(line.split("-")):
        for move in moves:
            assert game.player(state) == turn % 2
            state = game.play(state, int(move))
    assert game.legal_moves(state) == []
    assert game.score(state, 0) == margin
    north, south = map(int, re.findall(r"\d+", game.render(state).splitlines()[3]))
    assert (south - north, south + north) == (margin, 2 * pits * seeds)


def test_kalahs_predicates_describe_the_board():
    game, rng = Kalah(4, 2), random.Random(3)
    for _ in range(50):
        state = game.initial_state()
        while moves := game.legal_moves(state):
            sides, facts = game.sides(state), []
            for (*pits, store), other in (sides, sides[::-1]):
                facts += [
                    store > other[-1],
                    max(pits) <= 2,
                    max(pits) > 2,
                    0 in pits,
                    0 not in pits,
                ]
            assert game.predicates(state) == sum(fact << bit for bit, fact in enumerate(facts))
            state = game.play(state, rng.choice(moves))


@pytest.mark.parametrize("spec", PERFT)
def test_perft_matches_the_published_counts(spec):
    result = mcts.check(spec, perft=len(PERFT[spec]), games=10, seed=1, speed=False)
    assert (result.problems, result.perft) == ([], PERFT[spec])


@pytest.mark.parametrize(
    "spec",
    [
        "kalah:pits=8,seeds=12",
        "hex:size=13",
        "pig:target=20",
        "maximin",
        "maximin:depth=5",
        "bandit:example=notes",
    ],
)
def test_built_in_games_pass_check_and_refuse_illegal_moves(spec):
    assert mcts.check(spec, games=5, seed=1, speed=False).problems == []
    game = mcts.load_game(spec)
    for move in (-1, 200, "1", None):
        with pytest.raises(ValueError, match="illegal move"):
            game.play(game.initial_state(), move)


@given(st.lists(st.integers(0, 255), min_size=8, max_size=8))
def test_nonzero_bytes_treats_each_byte_alone(values):
    packed = int.from_bytes(values, "little", signed=True)
    assert bits.nonzero_bytes(packed) == int.from_bytes([value > 0 for value in values], "little")


@pytest.mark.parametrize(
    "board",
    ["0/2/1/5+3/0/1/4", "0 2 1 5 | 3 0 1 4", "0/2/1/5/3/0/1/4", [[0, 2, 1, 5], [3, 0, 1, 4]]],
)
def test_kalah_starts_from_a_given_board(board):
    game = Kalah(board=board, mover=1)
    start = game.initial_state()
    assert game.sides(start) == ([0, 2, 1, 5], [3, 0, 1, 4]) and game.player(start) == 1
    assert game.sides(game.play(start, 0)) == ([0, 2, 1, 5], [0, 1, 2, 5])
    assert mcts.load_game(mcts.spec_of(game)) == game


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("board=1/2/3+1/2", "pits and then their store"),
        ("board=1/-2/3+1/2/0", "pits and then their store"),
        ("board=0/0/3+1/2/0", "already over"),
        ("board=100/0+100/0", "at most 192"),
        ("board=1/0+1/0,pits=3", "leave those out"),
    ],
)
def test_a_wrong_kalah_board_is_explained(settings, message):
    with pytest.raises(mcts.InputError, match=message):
        mcts.load_game(f"kalah:{settings}")


def test_a_board_with_every_seed_in_one_pit_is_sown_and_scored_rightly():
    game = Kalah(board="191/0/0+0/1/0")
    after = game.play(game.initial_state(), 0)
    assert game.legal_moves(game.initial_state()) == [0]
    assert game.sides(after) == ([38, 39, 38], [38, 39, 0]) and game.score(after, 0) == 38


@pytest.mark.parametrize(
    ("spec", "moves", "winning"),
    [
        ("tic-tac-toe", "0 1 4 2 8", [0, 4, 8]),
        ("connect-four", "1 2 2 3 3 4 3 4 4 7 4", [17, 23, 29, 35]),
        ("hex:size=3", "a1 a2 c3 b2 b1 c1", [2, 3, 4]),
    ],
)
def test_a_picture_shows_the_winning_line(spec, moves, winning):
    game = mcts.load_game(spec)
    picture = game.picture(mcts.position_after(game, moves))
    assert sorted(picture.winning) == winning
    assert {picture.contents[place] for place in winning} == {"OX"[len(moves.split()) % 2]}
    assert not game.picture(mcts.position_after(game, moves.split()[:-1])).winning
