import random

import pytest

import mcts
from games import ConnectFour, Kalah, Othello, TicTacToe
from tests.published import KALAH_MARGINS, KALAH_POSITIONS
from tests.toys import Explicit, Nim, Treadmill, minimax


@pytest.mark.parametrize(("size", "margins"), KALAH_MARGINS.items())
def test_small_kalah_boards(size, margins):
    solution = mcts.solve(Kalah(*size))
    assert [move.margin for move in solution.moves] == margins
    assert (
        mcts.solve(Kalah(*size), root_only=True, memory=0.01).margin
        == solution.margin
        == max(margins)
    )


def test_kalah_positions():
    solutions = mcts.solve("kalah", positions=list(KALAH_POSITIONS))
    assert [{m.name: m.margin for m in each.moves} for each in solutions] == list(
        KALAH_POSITIONS.values()
    )


def test_move_ordering_keeps_a_proof_small():
    assert mcts.solve(Kalah(6, 3), root_only=True).nodes < 10_000_000


def late_positions(game, plies, count):
    rng = random.Random(1)
    while count:
        states = [game.initial_state()]
        while moves := game.legal_moves(states[-1]):
            states.append(game.play(states[-1], rng.choice(moves)))
        if len(states) > plies + 1:
            count -= 1
            yield states[plies]


@pytest.mark.parametrize(
    ("game", "plies"), [(TicTacToe(), 1), (ConnectFour(), 31), (Othello(), 54)]
)
def test_values_match_plain_minimax(game, plies):
    for state in late_positions(game, plies, 8):
        expected = minimax(game, state, game.player(state))
        assert {move.move: move.value for move in mcts.solve(game, state).moves} == expected


def random_tree(rng, depth, players, is_duel):
    if depth == 0 or rng.random() < 0.1:
        rewards = [rng.random() for _ in range(players)]
        return [rewards[0], 1 - rewards[0]] if is_duel else rewards
    mover = rng.randrange(-1, players)
    return mover, {
        move: random_tree(rng, depth - 1, players, is_duel) for move in range(rng.randint(1, 3))
    }


@pytest.mark.parametrize(("players", "is_duel"), [(1, False), (2, True), (2, False), (3, False)])
def test_trees_with_chance_and_extra_turns_match_plain_recursion(players, is_duel):
    rng = random.Random(players)
    for _ in range(25):
        mover = rng.randrange(players)
        game = Explicit(
            (mover, {move: random_tree(rng, 5, players, is_duel) for move in "ab"}), players
        )
        game.zero_sum = is_duel
        assert {m.move: m.value for m in mcts.solve(game).moves} == pytest.approx(
            minimax(game, (), mover)
        )


def test_running_out_of_time_gives_no_value():
    solution = mcts.solve("connect-four", seconds=0.05)
    assert (solution.solved, solution.value, solution.moves[-1].value) == (False, None, None)
    assert "0.05 s" in solution.reason


def test_endless_play_gives_no_value_unless_a_win_can_be_forced():
    assert "max_plies" in mcts.solve(Treadmill()).reason

    class Exit(Treadmill):
        def legal_moves(self, state):
            return [] if state == "out" else ["exit"] * (state == 1) + ["left", "right"]

        def play(self, state, move):
            return "out" if move == "exit" else super().play(state, move)

    assert mcts.solve(Exit(), moves="left", root_only=True).value == 1


def test_alphabeta_proves_what_it_can_see_and_no_more():
    deep = mcts.AlphaBeta(iterations=100_000).search(Nim(), (22, 0), seed=1)
    assert (deep.move, deep.value, deep.proven) == (2, 1.0, True)
    shallow = mcts.AlphaBeta(depth=3).search(Nim(), (22, 0), seed=1)
    assert (shallow.value, shallow.proven) == (0.5, False)


def test_alphabeta_at_a_fixed_depth_has_the_minimax_value_of_the_heuristic():
    game = ConnectFour()

    def value(state, depth):
        if not game.legal_moves(state):
            return game.reward(state, game.player(state))
        if depth == 0:
            return 0.5 + 0.999 * (game.heuristic(state, game.player(state)) - 0.5)
        return max(1 - value(game.play(state, move), depth - 1) for move in game.legal_moves(state))

    for state in late_positions(game, 6, 4):
        assert mcts.AlphaBeta(depth=4).search(game, state, 1).value == pytest.approx(
            value(state, 4)
        )


def test_alphabeta_keeps_to_its_nodes_and_repeats_with_a_seed():
    agent, game = mcts.AlphaBeta(iterations=30_000), Kalah()
    first, again = (agent.search(game, game.initial_state(), 1) for _ in range(2))
    assert (first.move, first.value, first.iterations) == (again.move, again.value, 30_000)
