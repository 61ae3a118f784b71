"""Each part against its published definition, on trees that are written by hand."""

import math
import random

import numpy as np
import pytest
from scipy import optimize, stats

import mcts
from games import Kalah
from mcts.search.amaf import amaf
from tests.scripted import Script


def kl_bound(mean, level):
    def excess(q):
        return stats.entropy([mean, 1 - mean], [q, 1 - q]) - level

    return optimize.brentq(excess, mean, 1 - 1e-12)


def ucb(c, n, mean, total):
    return mean + c * math.sqrt(math.log(total) / n)


def ucb1_tuned(n, mean, total, squares):
    variance = squares / n - mean**2 + math.sqrt(2 * math.log(total) / n)
    return mean + math.sqrt(math.log(total) / n * min(0.25, variance))


def biased(n, mean, total, heuristic):
    return (ucb(0.5, n, mean, total) if n else 1e6) + 3 * heuristic / (n + 1)


# For each: a child's score, from its visits, its mean, its parent's visits and its own field.
FORMULAS = {
    "uct:c=0.6": (None, lambda n, *rest: ucb(0.6, n, *rest) if n else math.inf),
    "uct:c=0.6,fpu=0.8": (None, lambda n, *rest: ucb(0.6, n, *rest) if n else 0.8),
    "ucb1-tuned": ("squares", lambda n, *rest: ucb1_tuned(n, *rest) if n else math.inf),
    "kl-ucb": (None, lambda n, mean, total: kl_bound(mean, math.log(total) / n) if n else math.inf),
    "puct:c=2,untried=0.3": (
        "prior",
        lambda n, mean, total, prior: (mean if n else 0.3) + 2 * prior * total**0.5 / (1 + n),
    ),
    "progressive-bias:weight=3,c=0.5": ("heuristic", biased),
    "uniform": (None, lambda n, mean, total: -n),
}


@pytest.mark.parametrize("spec", FORMULAS)
def test_a_policy_chooses_as_its_formula_does(spec):
    (field, formula), rng = FORMULAS[spec], random.Random(1)
    for _ in range(150):
        visits = rng.sample(rng.choice([range(12), range(3, 40), range(300, 5000)]), 4)
        spread, children = rng.choice([0.01, 0.3]), []
        for n in visits:
            mean, own = 0.45 + rng.uniform(-spread, spread), rng.random()
            own = n * mean * (mean + (1 - mean) * own**3) if field == "squares" else own
            children.append({"visits": n, "mean": mean} | ({field: own} if field else {}))
        scores = [
            formula(n, mean, sum(visits), *own) for n, mean, *own in map(dict.values, children)
        ]
        script = Script(spec, {"visits": sum(visits), "children": children})
        assert scores[script.choice()] == pytest.approx(max(scores), rel=1e-6)


def test_grave_blends_with_the_nearest_ancestor_that_has_enough_visits():
    replies = [{"visits": 4, "mean": 0.6}, {"visits": 4, "mean": 0.5}]
    tree = {"visits": 60, "children": [{"visits": 9, "player": 1, "children": replies}]}
    script = Script("grave:ref=50,bias=0.01", tree)
    (node,), policy = script.root.children, script.settings.policy
    # A count and a sum for each move and player. Player 1 has done well with move 1, at the root.
    script.root.table[:8] = 0, 0, 20, 8, 0, 0, 20, 16
    node.table[:8] = 0, 0, 5, 5, 0, 0, 5, 0
    beta = 20 / (20 + 4 + 0.01 * 20 * 4)
    score = policy.score(node.children[1], (script.root, 1, 0.0))
    assert score == pytest.approx((1 - beta) * 0.5 + beta * 0.8)
    assert policy.choose(node, script.rng).move == 1
    node.row.visits = 51
    assert policy.choose(node, script.rng).move == 0


def test_epsilon_greedy_explores_as_often_as_it_says():
    children = [{"visits": 5, "mean": mean} for mean in (0.2, 0.9, 0.4, 0.1)]
    script = Script("epsilon-greedy:epsilon=0.4", {"visits": 20, "children": children})
    assert np.mean([script.choice() == 1 for _ in range(3000)]) == pytest.approx(0.7, abs=0.025)


def test_thompson_picks_each_move_as_often_as_it_may_be_best():
    children = [{"visits": 3, "mean": 2 / 3}, {"visits": 8, "mean": 0.25}]
    script = Script("thompson:prior=2/4", {"visits": 11, "children": children})
    exact = stats.beta(4, 10).expect(stats.beta(4, 5).cdf)
    assert np.mean([script.choice() for _ in range(4000)]) == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize(("rule", "move"), [("visits", 0), ("mean", 1), ("maximin", 3)])
def test_final_rules(rule, move):
    def answered(visits, mean, best_reply):
        replies = [{"visits": 10, "mean": 0.1}, {"visits": 10, "mean": best_reply}]
        return {"visits": visits, "mean": mean, "player": 1, "children": replies}

    # Move 2 has the best mean, but from one visit. After move 3 no reply is good.
    moves = [answered(90, 0.6, 0.9), answered(40, 0.7, 0.8), {"visits": 1, "mean": 1}]
    script = Script(f"uct:final={rule}", {"children": [*moves, answered(21, 0.5, 0.2)]})
    assert script.settings.final.choose(script.root, script.rng).move == move


def leaf(visits, value, field="backed_up"):
    return {"visits": visits, "mean": value, field: value}


@pytest.mark.parametrize(
    ("backup", "value"),
    [
        ("max", 0.9),
        ("power,backup.p=1", (3 * 0.2 + 0.9) / 4),
        ("power,backup.p=4", ((3 * 0.2**4 + 0.9**4) / 4) ** 0.25),
    ],
)
@pytest.mark.parametrize("player", [0, 1, mcts.CHANCE])
def test_backups(backup, value, player):
    below = [leaf(3, 0.2), {"visits": 1, "mean": 0.9}, {}]
    tree = {"visits": 5, "children": [{"visits": 5, "player": player, "children": below}]}
    script = Script(f"uct:backup={backup}", tree)
    script.back_up(0, 1)
    expected = {0: value, 1: 1 - value, mcts.CHANCE: (3 * 0.2 + 0.9) / 4}[player]
    assert [script.root.mean, script.root.children[0].mean] == pytest.approx([expected] * 2)


def test_a_backup_refuses_rewards_that_one_value_cannot_stand_for():
    script = Script("uct:backup=max", {"visits": 1, "children": [leaf(1, 1)]})
    with pytest.raises(mcts.InputError, match="add up to 1"):
        script.back_up(0, rewards=(1, 1))
    with pytest.raises(mcts.InputError, match="over two rivals"):
        mcts.analyse("pig:players=3", "uct:backup=max")


@pytest.mark.parametrize(("player", "backed_up"), [(0, 0.75), (1, 0.25)])
def test_implicit_minimax_backs_up_by_who_moves_and_blends(player, backed_up):
    below = [leaf(1, 0.5, "estimate"), {"estimate": 0.75}]
    node = {"visits": 2, "mean": 0.5, "player": player, "children": below}
    script = Script("uct:minimax=0.4", {"children": [node]})
    script.back_up(0, 0)
    assert script.root.children[0].mean == pytest.approx(0.6 * 0.5 + 0.4 * backed_up)


def test_progressive_bias_stores_the_movers_heuristic_after_each_move():
    game, script = Kalah(), Script("progressive-bias", {"player": 1, "children": [{}] * 6})
    state = game.play(game.initial_state(), 0)
    script.settings.policy.on_expand(script.root.children, script.descent(state=state))
    assert [child.fields.heuristic for child in script.root.children] == [
        game.heuristic(game.play(state, move), 1) for move in range(6)
    ]


def test_widening_opens_the_best_moves_on_schedule():
    ranks, priors = [0.1, 0.9, 0.3, 0.7, 0.5, 0.2], [0.1, 0.1, 0.1, 0.1, 0.1, 0.5]
    children = [{"rank": rank, "prior": prior} for rank, prior in zip(ranks, priors)]
    spec = "puct:expansion=widening,expansion.c=0.5,expansion.alpha=0.5"
    script, opened = Script(spec, {"children": children}), {}
    for visits in range(150):
        script.root.row.visits = visits
        script.search.widening.widen(script.lane, script.tree.stored.root, None)
        opened.setdefault(script.root.children[-1].move, visits)
    # Move k + 1 opens once sqrt(N) / 2 passes k.
    assert opened == {5: 0, 1: 5, 3: 17, 4: 37, 2: 65, 0: 101}


def test_refuted_moves_are_passed_over_and_make_widening_open_another():
    lost = {"visits": 1, "proof": 2, "rank": 1}
    spec = "uct:c=9,solver=true,expansion=widening,expansion.c=0.01"
    script = Script(spec, {"visits": 50, "children": [lost, lost, {"visits": 48, "rank": 0.5}, {}]})
    script.search.widening.widen(script.lane, script.tree.stored.root, None)
    assert (len(script.root.children), script.choice()) == (3, 2)


def test_the_solver_waits_for_closed_moves_and_takes_the_quickest_win():
    def proven(outcome, plies):
        return {"proof": 1, "outcome": (outcome, 1 - outcome), "proof_plies": plies}

    def proving(**root):
        script = Script("uct:solver=true,expansion=widening", root)
        child = script.settings.prover.proving_child(script.root)
        return None if child.is_root else child.row.move

    assert proving(open=1, children=[proven(0.5, 1), {}]) is None
    assert proving(open=4, children=[proven(1, 5), proven(1, 3), proven(1, 7), {}]) == 1


def test_all_moves_as_first_counts_only_what_was_played_below_a_node():
    script = Script("grave", {"children": [{"player": 1, "children": [{}, {}]}]})
    (node,), hear = script.root.children, script.search.hooks.on_move.on_move
    hear(0, 0, None, script.descent())
    hear(1, 1, None, script.descent(0))
    for _ in range(2):  # in the playout
        hear(0, 4, None, script.descent(0, 1))
    script.back_up(0, 1, rewards=(0.25, 0.75))
    found = [[amaf(n, *made, 2) for made in ((0, 0), (1, 1), (4, 0))] for n in (script.root, node)]
    assert found == [[(1, 0.25), (1, 0.75), (1, 0.25)], [(0, 0), (1, 0.75), (1, 0.25)]]


def shares(spec, arms, times=1500):
    children = [{"visits": visits, "mean": mean} for visits, mean in arms]
    script = Script(spec, {"visits": sum(visits for visits, _ in arms), "children": children})
    return np.bincount([script.choice() for _ in range(times)], minlength=len(arms)) / times


@pytest.mark.parametrize("policy", ["t3c", "fake-ttts", "maximin-ttts"])
def test_top_two_policies_give_the_leader_a_share_of_beta_and_its_rival_the_rest(policy):
    arms = [(900, 0.2), (900, 0.9), (900, 0.6)]
    assert shares(f"{policy}:beta=0.8", arms) == pytest.approx([0, 0.8, 0.2], abs=0.03)


def test_lucb_samples_its_leader_and_the_most_hopeful_rival_in_turn():
    chosen = [shares("lucb", [(100 + n, 0.7), (100, 0.6), (3, 0.4)], 1).argmax() for n in range(4)]
    assert chosen == [2, 0, 2, 0]


@pytest.mark.parametrize(("mean", "is_ready"), [(0.4, True), (0.8, False)])
def test_agree_is_ready_when_the_most_visited_move_has_the_best_mean(mean, is_ready):
    children = [{"visits": 60, "mean": 0.6}, {"visits": 40, "mean": mean}]
    script = Script("uct:final=agree", {"children": children})
    assert script.settings.final.is_ready(script.root, script.rng) == is_ready


def halved(means, budget, steps=None):
    """The visits of each move, and the move that is played, when rewards have no noise."""
    script = Script("sequential-halving", {"children": [{}] * len(means)}, budget=budget)
    for _ in range(steps or budget):
        child = script.settings.root_policy.choose_at_root(script.root, None, script.descent())
        child.row.visits += 1
        child.row.total += means[child.move]
    visits = [child.visits for child in script.root.children]
    return visits, script.settings.final.choose(script.root, None).move


@pytest.mark.parametrize("moves", [1, 2, 3, 5, 8, 13])
@pytest.mark.parametrize("budget", [52, 240, 1001])
def test_sequential_halving_meets_its_schedule(moves, budget):
    means = random.Random(moves).sample(list(np.linspace(0, 1, moves)), moves)
    alive, expected = sorted(range(moves), key=lambda move: -means[move]), [0] * moves
    while len(alive) > 2:  # Karnin, Koren and Somekh, Algorithm 2
        for move in alive:
            expected[move] += budget // (len(alive) * math.ceil(math.log2(moves)))
        alive = alive[: math.ceil(len(alive) / 2)]
    for step in range(budget - sum(expected)):
        expected[alive[step % len(alive)]] += 1
    assert halved(means, budget) == (expected, alive[0])


def test_sequential_halving_copes_with_too_few_iterations_and_with_a_clock():
    assert halved([0.2, 0.6, 0.4, 0.9], 3) == ([1, 1, 1, 0], 1)
    assert halved([0.2, 0.6, 0.4, 0.9], 0, steps=80) == ([10, 30, 10, 30], 3)
