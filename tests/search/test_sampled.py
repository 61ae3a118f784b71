import itertools
import statistics

import pytest

import mcts
from tests.toys import Faulty
from tests.uncertain_toys import Garden, Offer, Race, Tour, compiled


@pytest.mark.parametrize(("sides", "worth"), [(3, 2 / 3), (0, 0.625)])
def test_the_search_plans_on_seeing_an_outcome(sides, worth):
    """A search that did not tell the outcomes apart would value looking at 0.5."""
    result = mcts.analyse(Offer(sides), "uct:c=0.2,iterations=30000", seed=1)
    assert result.move == "look" and result.value == pytest.approx(worth, abs=0.04)


def test_a_seed_fixes_a_search_also_in_parts():
    game, agent = Race(), mcts.MCTS(iterations=500)
    whole, other = (agent.search(game, (0, 0, 0), seed).moves for seed in (1, 2))
    assert agent.start(game, (0, 0, 0), 1).run(200).run(300).result().moves == whole != other


@pytest.mark.long
@pytest.mark.parametrize("spec", ["uct", "uct:threads=2", "uct:batch=4,playout=decisive"])
def test_compiled_rules_draw_the_same_outcomes(spec):
    one, other = (mcts.analyse(game(), spec, seed=1).moves for game in (Race, compiled(Race)))
    assert one == other
    assert mcts.check(compiled(Race)(), games=5, speed=False).problems == []


def test_records_replay_and_both_seatings_have_the_same_luck(tmp_path):
    game = Race()
    result = mcts.match(game, "random", "random", games=10, seed=1, workers=1, out=tmp_path)
    for record in result.records:
        end = mcts.position_after(game, " ".join(record["moves"]))
        assert [game.reward(end, seat) for seat in (0, 1)] == record["rewards"]
        assert mcts.replay(tmp_path, record["number"]).boards[-1] == repr(end)
        assert all(name == "safe" or name.startswith("risk@") for name in record["moves"])
    pairs = [pair for pair in zip(*(r["moves"] for r in result.records[:2])) if "safe" not in pair]
    assert pairs and all(one == other for one, other in pairs)


def test_a_third_parameter_with_a_default_is_no_rng():
    class Careful(Race):
        def play(self, state, move, step=3):
            return state[0] + step, state[1], 1 - state[2]

    assert mcts.position_after(Careful(), "risk risk") == (6, 0, 0)


def shortest(game):
    orders = itertools.permutations(range(1, len(game.places)))
    return max(game.reward((0, *order), 0) for order in orders)


def test_a_tour_reaches_its_optimum_without_a_range():
    game = Tour(8, scale=100)
    result = mcts.analyse(game, "uct:iterations=4000", seed=1)
    found = result.to_json()
    assert found["best_reward"] == pytest.approx(shortest(game))
    assert game.reward(mcts.position_after(game, found["best_line"]), 0) == pytest.approx(
        shortest(game)
    )
    assert result.learnt_range[0] < result.mean_reward < result.learnt_range[1]


def test_the_units_of_the_rewards_change_nothing():
    one, other = (mcts.analyse(game, "uct", seed=1) for game in (Tour(), Tour(7, 1024, 4096)))
    assert [move.visits for move in one.moves] == [move.visits for move in other.moves]
    assert other.mean_reward == pytest.approx(1024 * one.mean_reward + 4096)


def test_means_are_exact_though_the_range_has_grown():
    game = Tour(5)
    result = mcts.analyse(game, "uct", moves="1 2", seed=1)
    exact = [game.reward((0, 1, 2, city, 7 - city), 0) for city in (3, 4)]
    assert [row["mean_reward"] for row in result.rows()] == pytest.approx(exact)


def test_a_game_that_is_cut_off_keeps_its_rewards_so_far():
    result = mcts.analyse(Garden(), "uct:iterations=2000", seed=1)
    assert (result.best_line, result.best_reward) == (["plant"] * 4 + ["pick"] * 4, 16)
    late = mcts.analyse(Garden(), "uct", moves=["plant"] * 7, seed=1)
    assert (late.best_line, late.best_reward) == (["pick"], 7)
    with pytest.raises(mcts.InputError, match="cut off after 8 plies"):
        mcts.analyse(Garden(), "uct", moves=["plant"] * 8)


def test_studies_take_sampled_games():
    found = mcts.ladder(Race(), "uct", budget=[5], reference="random", games=2, seed=1, workers=1)
    assert len(found.to_json()["results"]) == 1


def test_a_match_without_a_range_keeps_own_units(tmp_path):
    result = mcts.match(Garden(), "random", Faulty("error"), 40, seed=1, workers=1, out=tmp_path)
    earned = [r["rewards"][0] for r in result.records if r["forfeit"] is None]
    half = 1.96 * statistics.stdev(earned) / 20**0.5
    for each in (result, mcts.report(tmp_path)):
        assert max(earned) > 1 and each.opponent_mean_reward == min(earned)
        assert (each.mean_reward_low, each.mean_reward_high) == pytest.approx(
            (statistics.mean(earned) - half, statistics.mean(earned) + half), rel=1e-3
        )


def test_one_game_each_bounds_no_mean_without_a_range(tmp_path):
    result = mcts.match(Garden(), "random", "random", 2, seed=1, workers=1, out=tmp_path)
    assert result.to_json()["mean_reward_high"] is None and "Mean reward" in str(result)


def test_gaussian_arms_err_as_often_as_theory_says():
    """50 samples each: the difference of the means is N(0.2, 0.2^2), so below 0 with 15.9%."""
    game = "gaussian-bandit:means=5/5.2,sd=1"
    (row,) = mcts.compare(game, "uniform", budget=100, runs=3000, seed=1, workers=1).results
    assert row.error_low < 0.1587 < row.error_high
    assert (row.simple_regret, row.cumulative_regret) == pytest.approx((0.2 * row.error, 10))


@pytest.mark.long
@pytest.mark.parametrize(
    "spec",
    [
        "uct:final=best,reuse=true,transpositions=true",
        "uct:backup=max",
        "uct:threads=2",
        "uct:batch=4,playout=mast",
        "uct:threads=2,parallel=tree",
        "thompson:playouts=4",
    ],
)
def test_every_option_reaches_the_optimum_and_reports_own_units(spec):
    game = Tour(6, scale=100)
    result = mcts.analyse(game, f"{spec},iterations=5000", seed=1)
    assert result.best_reward == pytest.approx(shortest(game))
    assert 1.15 * shortest(game) < result.mean_reward <= shortest(game) + 1e-6
