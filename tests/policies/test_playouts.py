"""NST, last good reply and decisive moves, on games that are written by hand."""

import collections
import itertools
import random

import pytest

import mcts
from tests.toys import Explicit


class Alternating:
    move_count = 3

    def player(self, ply):
        return ply % 2


class Taught:
    def __init__(self, policy, game):
        self.game, self.policy, self.rng = game, policy.prepare(game), mcts.Rng.from_seed(1)
        self.memory = self.policy.new_memory()

    def hear(self, moves):
        self.policy.between_moves(self.memory)
        for ply, move in enumerate(moves):
            self.policy.observe(self.game, ply % 2, ply, move, ply + 1, self.memory)

    def learn(self, moves, first_players_reward):
        self.hear(moves)
        self.policy.learn([first_players_reward, 1 - first_players_reward], self.memory)

    def choices(self, line, among=(0, 1, 2), times=60):
        self.hear(line)
        arguments = self.game, len(line), among, self.memory, self.rng
        return collections.Counter(self.policy.choose(*arguments) for _ in range(times))


def test_nst_averages_the_sequences_that_were_seen_often_enough():
    taught, rng, results = Taught(mcts.NST(threshold=4), Alternating()), random.Random(1), {}
    for _ in range(25):
        moves, reward = rng.choices(range(3), [5, 3, 1], k=7), rng.random()
        taught.learn(moves, reward)
        for end, length in itertools.product(range(7), range(3)):
            if length <= end:
                gram = end % 2, *moves[end - length : end + 1]
                results.setdefault(gram, []).append(abs(end % 2 - reward))
    for line in (line for size in range(1, 5) for line in itertools.product(range(3), repeat=size)):
        player = (len(line) - 1) % 2
        seen = [
            results.get((player, *line[-size:]), []) for size in range(1, min(len(line), 3) + 1)
        ]
        means = [sum(each) / len(each) for each in seen if each is seen[0] or len(each) >= 4]
        taught.hear(line[:-1])
        value = taught.policy.value(player, line[-1], taught.memory)
        assert value == pytest.approx(sum(means) / len(means))


def test_nst_is_epsilon_greedy_and_tries_unseen_moves_first():
    taught = Taught(mcts.NST(epsilon=0.3), Alternating())
    taught.learn([0], 0.9)
    taught.learn([1], 0.2)
    assert taught.choices([], times=2000)[2] / 2000 == pytest.approx(0.8, abs=0.03)
    assert taught.choices([], (0, 1), times=2000)[0] / 2000 == pytest.approx(0.85, abs=0.03)


def test_last_good_reply_remembers_wins_and_forgets_what_lost():
    taught = Taught(mcts.LastGoodReply(), Alternating())
    taught.learn([0, 2, 1], 0)
    assert set(taught.choices([0])) == {2}
    assert len(taught.choices([1])) == len(taught.choices([0, 2])) == 3  # not seen; lost
    assert len(taught.choices([1, 0])) == 3  # it was the other player's reply
    assert set(taught.choices([0], (0, 1))) == {0, 1}  # it is not legal now
    taught.learn([0, 1], 1)  # another reply loses
    taught.learn([0, 2], 0.5)
    assert set(taught.choices([0])) == {2}
    taught.learn([0, 1], 0)
    assert set(taught.choices([0])) == {1}
    taught.learn([0, 1], 1)
    assert len(taught.choices([0])) == 3


WIN, LOSS, DRAW = [1, 0], [0, 1], [0.5, 0.5]
QUIET, BLUNDER = (1, {"x": DRAW}), (1, {"x": DRAW, "y": LOSS})
AGAIN, GAMBLE = (0, {"x": LOSS, "y": DRAW}), (mcts.CHANCE, {"x": LOSS, "y": WIN})


@pytest.mark.parametrize(
    ("moves", "expected"),
    [
        ([QUIET, DRAW, WIN, BLUNDER], {2}),
        ([BLUNDER, QUIET, LOSS, DRAW, AGAIN, GAMBLE], {1, 3, 4, 5}),
        ([BLUNDER, LOSS], {0, 1}),
    ],
)
def test_decisive_takes_a_win_or_else_any_safe_move(moves, expected):
    game, rng = Explicit((0, dict(enumerate(moves)))), mcts.Rng.from_seed(1)
    policy, legal = mcts.Decisive().prepare(game), game.legal_moves(())
    chosen = collections.Counter(policy.choose(game, (), legal, None, rng) for _ in range(2000))
    assert dict(chosen) == pytest.approx(dict.fromkeys(expected, 2000 / len(expected)), rel=0.12)
