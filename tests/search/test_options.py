import numpy as np
import pytest

import mcts
from games import Kalah
from mcts.search.turns import Turn
from scripts.option_matrix import contradictions
from tests.toys import Explicit, Nim, Treadmill

KALAH = Kalah()
START = KALAH.initial_state()


def search(spec, game=KALAH, seed=1):
    return mcts.load_agent(spec).search(game, game.initial_state(), seed)


# Each pair of options is on together somewhere; scripts/option_matrix.py runs them all.
@pytest.mark.parametrize(
    "spec",
    [
        pytest.param("uct:solver=true", marks=pytest.mark.long),
        "uct:solver=true,transpositions=true,reuse=true,threads=2,parallel=tree,cutoff=2,minimax=0.3",
        pytest.param(
            "uct:solver=true,transpositions=true,reuse=true,threads=2,parallel=root,cutoff=2,minimax=0.3,memory=0.05",
            marks=pytest.mark.long,
        ),
        pytest.param(
            "uct:solver=true,transpositions=true,reuse=true,threads=2,parallel=leaf,playouts=2,playout=mast",
            marks=pytest.mark.long,
        ),
        "grave:solver=true,transpositions=true,reuse=true",
    ],
)
def test_proofs_never_contradict_the_exact_solver(spec):
    proofs, wrong = contradictions(
        mcts.load_agent(f"{spec},iterations=1500"), Kalah(4, 2), games=12
    )
    assert proofs > 50 and wrong == []


def test_the_solver_takes_a_proven_win_and_stops():
    result = search("uct:solver=true,iterations=100000", Nim(10))
    assert (result.move, result.value, result.proven) == (2, 1.0, True)
    assert result.iterations < 5000


def test_the_solver_resists_longest_when_lost():
    slow = (1, {"on": (0, {"on": (1, {"win": [0, 1]})})})
    game = Explicit((0, {"quick": [0, 1], "slow": slow, "soon": (1, {"win": [0, 1]})}))
    for seed in range(5):
        result = search("uct:solver=true", game, seed)
        assert (result.move, result.value, result.proven) == ("slow", 0.0, True)


def test_a_noisy_leaf_is_never_proven():
    game = Explicit(
        (0, {"coin": (mcts.CHANCE, {"heads": [1, 0], "tails": [0, 1]}), "lose": [0, 1]})
    )
    result = search("uct:solver=true", game)
    assert (result.move, result.proven, result.iterations) == ("coin", False, 1000)


def test_transpositions_share_positions():
    spec = "uct:solver=true,iterations=20000"
    shared = search(f"{spec},transpositions=true", Nim(30))
    assert (shared.move, shared.proven) == (2, True)
    assert not search(spec, Nim(30)).proven


def test_reuse_keeps_the_subtree_and_frees_the_rest():
    player = mcts.load_agent("uct:reuse=true,iterations=5000").player(KALAH)
    root, state, history, sizes = player.searcher.space.trees[0].root, START, [], []
    kept = 0
    while KALAH.legal_moves(state):
        (decision,) = player.choose([Turn(0, state, len(history), history)])
        assert root.visits == kept + 5000
        sizes.append(player.searcher.result(state, KALAH.legal_moves(state)).tree_bytes)
        child = next(child for child in root.children if child.move == decision.move)
        kept = child.visits * (len(child.children) > 0)
        history.append(decision.move)
        state = KALAH.play(state, decision.move)
    assert max(sizes) < 4 * sizes[0] and sizes[-1] < sizes[0]


def test_tree_parallelism_loses_no_update():
    agent = mcts.load_agent("uct:threads=8,parallel=tree,iterations=300000,c=0.3")
    running = agent.start(KALAH, START).run()
    assert running.root.visits == sum(child.visits for child in running.root.children) == 300_000
    # Rewards are multiples of a half, so the sums are exact.
    assert running.root.row.total == sum(child.row.total for child in running.root.children)
    busy = [(running.root, 0)]
    for node, mover in busy:  # streaks have held these; their own playouts passed no child
        below = sum(child.visits for child in node.children)
        rewards = sum(child.row.total for child in node.children)
        is_own = node.player == mover
        assert 0 <= node.row.total - (rewards if is_own else below - rewards) <= node.visits - below
        for child in node.children:
            if child.visits > 20_000 and len(child.children):
                busy.append((child, node.player))


@pytest.mark.parametrize("parallel", ["root", "leaf"])
def test_root_and_leaf_threads_repeat_with_a_seed(parallel):
    first, again = (search(f"uct:threads=3,parallel={parallel},iterations=1001") for _ in range(2))
    assert first.moves == again.moves
    assert sum(move.visits for move in first.moves) == first.iterations == 1001


def test_leaf_threads_play_the_playouts_that_one_thread_would():
    team = search("uct:threads=2,parallel=leaf,playouts=8,iterations=300")
    assert team.moves == search("uct:playouts=16,iterations=300").moves
    assert team.playouts == 4800


def test_implicit_minimax_backs_the_heuristic_up():
    agent = mcts.load_agent("flat:minimax=1,cutoff=0,iterations=60")
    for move in agent.search(KALAH, START, 1).moves:
        assert move.value == pytest.approx(KALAH.heuristic(KALAH.play(START, move.move), 0))


@pytest.mark.parametrize("cutoff", [0, 3])
def test_a_cutoff_values_the_state_after_that_many_plies(cutoff):
    class Measured(Treadmill):
        def heuristic(self, state, player):
            return state / 16

    result = search(f"uct:cutoff={cutoff},iterations=2", Measured(16))
    assert [move.value for move in result.moves] == [(1 + cutoff) / 16] * 2


@pytest.mark.long
def test_grave_beats_uct_at_hex():
    result = mcts.match(
        "hex:size=7", "grave:iterations=200", "uct:iterations=200", 30, seed=1, workers=1
    )
    assert result.score_low > 0.6


class Oracle:
    """Knows Nim, and keeps the size of each batch."""

    def __init__(self):
        self.batches = []

    def __call__(self, states):
        self.batches.append(len(states))
        priors = [
            [1 + 20 * ((heap - take) % 4 == 0) for take in (1, 2, 3) if take <= heap]
            for heap, _ in states
        ]
        return [float(heap % 4 != 0) for heap, _ in states], priors


def test_puct_follows_its_evaluator():
    running = (
        mcts.MCTS("puct", evaluator=Oracle(), iterations=30).start(Nim(102), (102, 0), 1).run()
    )
    assert (running.result().move, running.result().iterations) == (2, 30)
    assert sorted(child.prior for child in running.root.children) == pytest.approx(
        [1 / 23, 1 / 23, 21 / 23]
    )


def test_an_evaluators_value_belongs_to_the_player_to_move():
    agent = mcts.MCTS("puct", evaluator=lambda states: ([0.75] * len(states), None), iterations=1)
    assert agent.search(Nim(), (21, 0), 1).value == 0.25


def test_evaluations_are_batched_across_games_and_across_leaves():
    across_games, across_leaves = Oracle(), Oracle()
    turns = [Turn(slot, (100 + slot, 0), slot) for slot in range(12)]
    mcts.MCTS("puct", evaluator=across_games, iterations=10).player(Nim(), 12).choose(turns)
    assert set(across_games.batches) == {12}
    result = mcts.MCTS("puct", evaluator=across_leaves, iterations=100, batch=8).search(
        Nim(), (102, 0)
    )
    assert (result.move, result.iterations, max(across_leaves.batches)) == (2, 100, 8)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([0.5], r"\(values, priors\)"),
        (([np.nan], None), r"in \[0, 1\]"),
        (([0.5, 0.5, 0.5], None), "shape"),
        (([0.5], [[1]]), "1 priors for 3 moves.*move_count"),
        (([0.5], [[1, -1, 0]]), "at least 0"),
    ],
)
def test_a_bad_evaluation_is_explained(answer, message):
    with pytest.raises(mcts.InputError, match=message):
        mcts.MCTS("puct", evaluator=lambda states: answer).search(Nim(), (21, 0))
