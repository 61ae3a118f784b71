import csv
import math

import pytest

import mcts
from tests.published import KALAH_POSITIONS


def compare(*arguments, **options):
    return mcts.compare(*arguments, **{"seed": 1, "workers": 1} | options).results


def division(errors):
    return {f"time-division:child={child}": error for child, error in errors.items()}


# Error probabilities from an independent simulation of Li 2017, with 10,000 runs or more each.
@pytest.mark.parametrize(
    ("game", "budget", "runs", "errors"),
    [
        ("maximin", 600, 4000, {"maximin-ts": 0.0726, "uniform": 0.113, "maximin-ttts": 0.049}),
        (
            "maximin",
            600,
            3000,
            division({20: 0.255, 50: 0.145, 100: 0.078, 150: 0.056, 200: 0.057}),
        ),
        pytest.param(
            "bandit",
            1000,
            2000,
            {"thompson": 0.315, "ttts": 0.317, "fake-ttts": 0.316, "uniform": 0.37},
            marks=pytest.mark.long,
        ),
        (
            "bandit:example=spread",
            50,
            8000,
            {"thompson": 0.073, "ttts": 0.067, "fake-ttts": 0.071, "uniform": 0.14},
        ),
    ],
)
def test_errors_match_an_independent_simulation(game, budget, runs, errors):
    for row, error in zip(compare(game, list(errors), budget=budget, runs=runs), errors.values()):
        assert row.error == pytest.approx(
            error, abs=3 * math.sqrt(error * (1 - error) * (1 / runs + 1e-4))
        )


@pytest.mark.parametrize(
    ("stopping", "samples"),
    [pytest.param("bounds", 2399, marks=pytest.mark.long), ("chernoff", 1249)],
)
def test_lucb_needs_the_samples_that_garivier_kaufmann_and_koolen_report(stopping, samples):
    (row,) = compare(
        "maximin", "lucb", confidence=0.9, threshold="paper", stopping=stopping, runs=600
    )
    assert row.samples == pytest.approx(samples, rel=0.1)
    assert sum(row.leaf_samples.values()) == pytest.approx(row.samples)


def test_the_proven_threshold_keeps_the_error_under_delta():
    (row,) = compare("maximin:example=2x2-a", "lucb", confidence=0.7, runs=200)
    assert row.error_high < 0.3 and row.capped == 0


def test_tied_moves_end_at_the_tolerance_or_the_cap_and_are_all_right():
    tied = {
        "game": "maximin:means=0.5/0.6+0.5/0.7",
        "policies": "lucb",
        "confidence": 0.9,
        "runs": 20,
    }
    (capped,) = compare(**tied, max_samples=3000)
    assert (capped.error, capped.capped, capped.samples) == (0, 20, 3000)
    (tolerant,) = compare(**tied, tolerance=0.1)
    assert (tolerant.error, tolerant.capped) == (0, 0)


def test_uniform_rotation_has_the_regret_that_the_arms_imply():
    short, long = compare("bandit:example=notes", "uniform", budget=[3, 300], runs=10)
    assert short.cumulative_regret == pytest.approx(4 / 3 + 3 / 4)
    assert long.cumulative_regret == pytest.approx(100 * short.cumulative_regret)
    assert long.leaf_samples == {"0": 100, "1": 100, "2": 100}


@pytest.mark.long
def test_greedy_sticks_and_epsilon_greedy_explores():
    greedy, exploring = compare(
        "bandit:means=1/0/0", ["greedy", "epsilon-greedy:epsilon=0.3"], budget=1003, runs=50
    )
    assert greedy.cumulative_regret == 2
    assert exploring.cumulative_regret == pytest.approx(2 + 1000 * 0.3 * 2 / 3, rel=0.03)


def test_leaves_of_uneven_rows_are_counted_under_their_names():
    (row,) = compare("maximin:means=0.2/0.4+0.5+0.1/0.3/0.9", "uniform", budget=180, runs=3)
    assert row.leaf_samples == {"0 0": 30, "0 1": 30, "1 0": 60, "2 0": 20, "2 1": 20, "2 2": 20}


def test_results_do_not_depend_on_the_workers_and_are_written_out(tmp_path):
    options = {"budget": [20, 200], "runs": 300, "fresh": True}
    one = compare("maximin:depth=3", "maximin-ts:name==1+1", **options, out=tmp_path)
    two = compare("maximin:depth=3", "maximin-ts:name==1+1", **options, workers=2)
    assert [(row.error, row.simple_regret) for row in one] == [
        (row.error, row.simple_regret) for row in two
    ]
    assert one[0].error_low > one[1].error_high
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert (rows[1]["policy"], float(rows[1]["error"])) == ("'=1+1", one[1].error)
    assert (tmp_path / "error.png").read_bytes().startswith(b"\x89PNG")


def test_positions_of_a_real_game_are_judged_by_their_exact_values():
    few, many = compare("kalah", "uct", budget=[1, 5000], runs=80, positions=list(KALAH_POSITIONS))
    assert few.error_low > 0.55 > many.error_high


def test_sequential_halving_plans_for_each_budget():
    means = "/".join(["1"] + ["0"] * 7)
    found = mcts.compare(
        f"bandit:means={means}", "sequential-halving", budget=[240, 48], runs=1, workers=1
    )
    assert [sorted(row.leaf_samples.values()) for row in found.results] == [
        [2, 2, 2, 2, 6, 6, 14, 14],
        [10, 10, 10, 10, 30, 30, 70, 70],
    ]
    assert [row.error for row in found.results] == [0, 0]
