"""Every policy finds the minimax move, from either seat."""

import random

import numpy as np
import pytest

import mcts
from games import Kalah
from mcts.policies.playout.averages import COUNT, MEAN
from mcts.search.turns import Turn
from mcts.specs import registry
from tests.toys import minimax

GAME = Kalah(3, 3)
# These never settle on a best line, or (time division) see only two plies.
SHALLOW = {"uniform", "greedy", "time-division"}
# Each compiles anew, and other tests hold it to its formula.
VARIANTS = {"ttts", "fake-ttts", "ttgts", "t3c", "maximin-ttts", "kl-ucb", "ucb1-tuned", "lucb"}


def puzzles():
    """Positions with one best move, for each seat, half of them won by a chain of extra turns."""
    rng, found = random.Random(1), {}
    while len(found) < 4 or min(map(len, found.values())) < 2:
        state = GAME.initial_state()
        while moves := GAME.legal_moves(state):
            player = GAME.player(state)
            if len(moves) > 1 and sum(sum(side[:-1]) for side in GAME.sides(state)) <= 7:
                values = minimax(GAME, state, player)
                best, *others = sorted(moves, key=values.get, reverse=True)
                if values[best] == 1 and values[others[0]] == 0:
                    found.setdefault((player, needs_chain(state, best)), {})[state] = best
            state = GAME.play(state, rng.choice(moves))
    return [puzzle for group in found.values() for puzzle in list(group.items())[:2]]


def needs_chain(state, move):
    """Whether the win takes two extra turns in a row."""
    player, after = GAME.player(state), GAME.play(state, move)
    if GAME.player(after) != player or not GAME.legal_moves(after):
        return False
    wins = [move for move, value in minimax(GAME, after, player).items() if value == 1]
    return all(GAME.player(GAME.play(after, move)) == player for move in wins)


PUZZLES = puzzles()


@pytest.mark.parametrize(
    "spec",
    [
        pytest.param(
            name, marks=[pytest.mark.long] * (name in {*VARIANTS, "gumbel", "regret-matching"})
        )
        for name in registry.names(registry.POLICY)
        if name not in SHALLOW | {"grave"}
    ]
    + [f"uct:playout={name}" for name in ("mast", "past", "past-pairs")]
    + ["uct:playout=mast,playout.epsilon=0.2", "alphabeta", "grave:c=0.5"]
    + [f"uct:final={name}" for name in ("mean", "visits", "agree", "maximin")],
)
def test_finds_the_minimax_move(spec):
    agent = mcts.load_agent(f"{spec}{',' if ':' in spec else ':'}iterations=3000")
    assert [agent.search(GAME, state, seed=1).move for state, _ in PUZZLES] == [
        best for _, best in PUZZLES
    ]


@pytest.mark.parametrize("spec", sorted(SHALLOW))
def test_shallow_policies_see_a_win_in_one(spec):
    # One move wins at once; after the other, the only line loses.
    game, state = Kalah(2, 1), (0x0101, 0x0001, 0, 1)
    values = minimax(game, state, 1)
    assert len(set(values.values())) == 2
    assert mcts.load_agent(spec).search(game, state, seed=1).move == max(values, key=values.get)


def scripted(policy, games):
    """Show a policy some games of Kalah(2,1), and return its table of (count, mean)."""
    game = Kalah(2, 1)
    policy = policy.prepare(game)
    memory = policy.new_memory()
    for moves in games:
        state = game.initial_state()
        for move in moves:
            before, state = state, game.play(state, move)
            policy.observe(game, game.player(before), before, move, state, memory)
        assert game.legal_moves(state) == []
        policy.learn([game.reward(state, 0), game.reward(state, 1)], memory)
    return game, policy, memory, policy.averages.entries(memory)[:, :, [COUNT, MEAN]]


# In WON, player 0 sows into the store, then captures, and wins 3-1. In LOST, player 1 sows into
# the store and moves again; player 0's last move then empties their side, and loses 1-3.
WON, LOST = [1, 0], [0, 1, 0, 1]


def test_masts_table_matches_a_scripted_game():
    *_, table = scripted(mcts.MAST(), [WON, WON, LOST])
    assert table[:2, 0].ravel() == pytest.approx([3, 2 / 3, 3, 2 / 3])
    assert table[:2, 1].ravel() == pytest.approx([1, 1, 1, 1])
    assert table[2, 0].tolist() == [0, 1]  # an unseen move counts as a win


def test_pasts_table_matches_a_scripted_game():
    game, policy, memory, table = scripted(mcts.PAST(), [WON, LOST])
    ahead, second_ahead, no_empty = (
        game.predicate_names.index(name)
        for name in (
            "first player: store ahead",
            "second player: store ahead",
            "second player: no empty pit",
        )
    )
    # Player 0 is ahead in both states of WON. Player 1 is ahead in two of LOST's.
    assert table[ahead].tolist() == [[2, 1], [2, 0]]
    assert table[second_ahead].tolist() == [[2, 0], [2, 1]]
    # Player 1 has no empty pit in the first state of each game, and in the last of LOST.
    assert table[no_empty].ravel() == pytest.approx([3, 1 / 3, 3, 2 / 3])
    assert policy.value(1 << ahead | 1 << no_empty, 0, memory) == pytest.approx(2 / 3)


def test_past_pairs_uses_a_pair_only_after_ten_visits():
    start = Kalah(2, 1).initial_state()
    for wins, value in ((10, 10 / 11), (11, 1.0)):
        game, policy, memory, _ = scripted(mcts.PASTPairs(), [WON] * wins + [LOST])
        assert policy.weight(game, 0, start, 1, memory) == pytest.approx(np.exp((value - 1) / 0.08))


@pytest.mark.parametrize(
    ("policy", "share"), [(mcts.MAST(0.5), 1 / (1 + np.e**-1)), (mcts.MAST(epsilon=0.2), 0.9)]
)
def test_mast_chooses_by_its_means(policy, share):
    game, policy, memory, _ = scripted(policy, [])
    policy.averages.note(memory, 0, 0)
    policy.learn([0.5, 0.5], memory)
    rng, start = mcts.Rng.from_seed(1), game.initial_state()
    chosen = [policy.choose(game, start, [0, 1], memory, rng) for _ in range(3000)]
    assert np.mean(chosen) == pytest.approx(share, abs=0.025)


def test_tables_decay_between_moves_and_end_with_the_game():
    game = Kalah(1, 1)  # one move, so each iteration counts once
    player = mcts.load_agent("uct:playout=mast,playout.decay=0.5,iterations=100").player(game)
    counts = []
    for is_new in (True, False, True):
        if is_new:
            player.new_game(0)
        player.choose([Turn(0, game.initial_state(), 1)])
        counts.append(player.searcher.space.memories.of_game[0][0][COUNT])
    assert counts == [100, 150, 100]
