import math
import random
import signal
import threading
import time

import numpy as np
import pytest

import mcts
from games import Kalah
from mcts.search.turns import Decision, Turn
from tests.toys import Explicit, Nim, Treadmill, minimax, plain

KALAH = Kalah()
START = KALAH.initial_state()


def search(spec, game=KALAH, state=None, seed=1):
    return mcts.load_agent(spec).search(
        game, game.initial_state() if state is None else state, seed
    )


def test_a_result_accounts_for_every_iteration():
    result = search("uct:iterations=777")
    assert [move.move for move in result.moves] == KALAH.legal_moves(START)
    assert sum(move.visits for move in result.moves) == result.iterations == 777
    best = max(result.moves, key=lambda move: move.visits)
    assert (result.move, result.value, result.line[0]) == (best.move, best.value, best.move)


def test_a_seed_fixes_the_search_and_nothing_is_remembered():
    agent = mcts.load_agent("uct:playout=mast")
    first, other, again = (agent.search(KALAH, START, seed).moves for seed in (1, 2, 1))
    assert first == again != other


def test_uct_visits_children_exactly_as_its_formula_says():
    rewards, counts = [0.3, 0.62, 0.5], [1, 1, 1]
    for total in range(3, 6000):
        bounds = [r + 0.8 * math.sqrt(math.log(total) / n) for r, n in zip(rewards, counts)]
        counts[bounds.index(max(bounds))] += 1
    game = Explicit((0, {arm: [reward] for arm, reward in enumerate(rewards)}), players=1)
    assert [move.visits for move in search("uct:c=0.8,iterations=6000", game).moves] == counts


def test_ties_break_at_random():
    game = Explicit((0, {move: [0.5, 0.5] for move in "abc"}))
    chosen = [search("uct:iterations=30", game, seed=seed).move for seed in range(300)]
    assert all(70 <= chosen.count(move) <= 130 for move in "abc")


def test_random_playouts_give_the_known_first_player_score():
    # 0.5572 for Connect Four, as sampled by WoojtekP/RGcompiler; here in vector lanes.
    result = search("flat:iterations=7000,playouts=32", mcts.load_game("connect-four"))
    assert np.mean([move.value for move in result.moves]) == pytest.approx(0.5572, abs=0.004)


@pytest.mark.parametrize(
    "spec", ["uct", "uct:final=agree,iterations=200", "uct:playouts=5", "uct:playout=mast"]
)
def test_lanes_give_the_same_moves_as_searching_alone(spec):
    agent, rng, states = mcts.load_agent(spec), random.Random(1), [START]
    while KALAH.legal_moves(states[-1]):
        states.append(KALAH.play(states[-1], rng.choice(KALAH.legal_moves(states[-1]))))
    turns = [Turn(slot, state, seed=slot) for slot, state in enumerate(states[:-1])]
    alone = [agent.search(KALAH, turn.state, turn.seed) for turn in turns]
    assert agent.player(KALAH, len(turns)).choose(turns) == [
        Decision(each.move, each.iterations, each.value) for each in alone
    ]


@pytest.mark.parametrize(
    "spec",
    ["uct:iterations=300", "uct:iterations=40,playouts=16", "uct:iterations=200,playout=mast"],
)
def test_plain_and_compiled_rules_give_the_same_search(spec):
    assert search(spec, plain(KALAH)).moves == search(spec).moves


def test_plain_and_compiled_policies_give_the_same_search():
    parts = {"playout": plain(mcts.MAST()), "final": plain(mcts.MostVisits()), "iterations": 40}
    interpreted = mcts.MCTS(plain(mcts.UCT()), **parts).search(KALAH, START, 1)
    assert interpreted.moves == search("uct:playout=mast,iterations=40").moves


def test_an_anytime_search_continues_where_it_paused():
    running = mcts.MCTS("uct").start(KALAH, START, seed=1)
    assert running.run(400).result().iterations == 400
    result = running.run(600).result(depth=2)
    assert [move[:3] for move in result.moves] == [move[:3] for move in search("uct").moves]
    assert all(
        sum(reply.visits for reply in move.replies) == move.visits - 1 for move in result.moves
    )


def test_reading_a_search_with_a_random_final_rule_does_not_change_it():
    agent = mcts.MCTS("uct", final=plain(mcts.Thompson()))
    running = agent.start(KALAH, START, seed=1)
    running.run(400).result()
    assert running.run(600).result().moves == agent.search(KALAH, START, 1).moves


def test_the_search_goes_on_at_the_memory_cap():
    result = search("uct:iterations=50000,memory=0.1")
    assert result.memory_full and result.tree_bytes <= 100_100
    assert sum(move.visits for move in result.moves) == 50_000


def test_visits_and_sums_stay_exact_past_2_to_the_24():
    game = Kalah(1, 1)
    (only,) = search(f"uct:iterations={2**24 + 3}", game).moves
    assert (only.visits, only.value) == (2**24 + 3, 0.5)


def test_a_microsecond_still_gives_a_legal_move():
    assert search("uct:seconds=0.000001").move in KALAH.legal_moves(START)


@pytest.mark.parametrize("spec", ["uct:seconds=0.5", "uct:seconds=0.5,iterations=100000000"])
def test_a_time_budget_is_spent_and_not_overrun(spec, monkeypatch):
    searcher = mcts.load_agent(spec).player(KALAH).searcher
    # A clock on which each iteration takes a millisecond.
    lanes = searcher.space.searches[0].lanes
    monkeypatch.setattr(time, "perf_counter", lambda: lanes[0].iterations / 1000)
    (decision,) = searcher.choose([Turn(0, START, 1)])
    assert decision.iterations == 500


def test_an_anytime_search_keeps_to_the_seconds_that_it_is_given(monkeypatch):
    running = mcts.MCTS("uct", memory=10).start(KALAH, START, 1)
    monkeypatch.setattr(time, "perf_counter", lambda: running.root.visits / 1024)
    assert running.run(seconds=0.25).run(seconds=0.5).result().iterations == 768


def test_ctrl_c_stops_a_search_that_would_take_an_hour():
    running = mcts.MCTS("uct", memory=10).start(KALAH, START)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        running.run(seconds=3600)
    assert running.result().iterations > 0


def test_search_finds_the_expectimax_move():
    die = (mcts.CHANCE, {face: [1, 0] if face > 4 else [0, 1] for face in range(1, 7)})
    duel = (
        mcts.CHANCE,
        {face: (1, {"a": [1, 0], "b": [face > 2, face <= 2]}) for face in range(1, 7)},
    )
    game = Explicit((0, {"gamble": die, "hold": [0.5, 0.5], "duel": duel}))
    result = search("uct:iterations=5000", game)
    assert result.move == "duel" and result.value == pytest.approx(2 / 3, abs=0.05)


def test_search_finds_the_max_n_move():
    # Player 1 helps player 0 after "trust" only because that serves player 1 too.
    trust = (1, {"x": [0.8, 0.6, 0], "y": (2, {"p": [0, 1, 0], "q": [0, 0.1, 0.9]})})
    game = Explicit((0, {"trust": trust, "safe": [0.5, 0.2, 0.3]}), players=3)
    assert minimax(game, (), 0) == {"trust": 0.8, "safe": 0.5}
    assert search("uct:iterations=3000,c=0.5", game).move == "trust"


def test_a_game_with_cycles_ends_at_its_cap_and_says_so():
    result = search("uct:iterations=50", Treadmill())
    assert (result.capped_playouts, result.value) == (50, 0.5)


def test_a_game_of_5000_plies_is_played_out():
    result = search("uct:iterations=5", Treadmill(5000, max_plies=10_000))
    assert (result.capped_playouts, result.value) == (0, 0.0)


def test_an_error_in_plain_rules_reaches_the_caller():
    class Late(Nim):
        calls = 0

        def reward(self, state, player):
            type(self).calls += 1
            return super().reward(state, player) / (self.calls < 500)

    with pytest.raises(ZeroDivisionError):
        search("uct", Late(3))


def test_flat_searches_never_grow_past_their_depth():
    for spec, depth in (("flat", 1), ("flat-ucb:depth=3", 3)):
        result = mcts.load_agent(spec).start(KALAH, START, 1).run(600).result()
        assert len(result.line) == depth
    assert {move.visits for move in search("flat:iterations=600").moves} == {100}


def test_threads_may_search_with_one_agent_at_once():
    agent, found = mcts.load_agent("uct:iterations=20000"), []
    expected = agent.search(KALAH, START, 1).moves
    threads = [
        threading.Thread(target=lambda: found.append(agent.search(KALAH, START, 1).moves))
        for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == [expected] * 4
