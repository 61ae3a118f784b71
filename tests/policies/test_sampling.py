"""The samplers follow their exact distributions."""

import numpy as np
import pytest
from scipy import special, stats

import mcts
from mcts.compile.inference import layout_of
from mcts.compile.kernels import bind
from mcts.compile.layouts import FLOAT, INT
from mcts.native.maths import divergence, lower_bound, upper_bound
from mcts.native.memory import zeros
from mcts.native.rng import STREAM, Rng
from mcts.native.vector_draws import beta_odds
from mcts.native.vectors import WIDTH, filled, lane_of
from mcts.policies.selection.beta_tails import beta_above, gibbs_winner, upset_winner
from mcts.policies.stopping import evidence

ARRAY = layout_of(np.zeros(1))


def fill_betas(streams, out, a, b, floor):
    for index in range(len(out)):
        rng = Rng(streams[0])
        out[index] = beta_above(a, b, floor, rng) if floor else rng.beta(a, b)


def fill_lanes(streams, out, a, b, _):
    for first in range(0, len(out), WIDTH):
        odds = beta_odds(filled(a), filled(b), 2**WIDTH - 1, Rng(streams[0]))
        for lane in range(WIDTH):
            out[first + lane] = lane_of(odds, lane) / (1 + lane_of(odds, lane))


def fill_winners(streams, out, a, b, sweeps):
    for index in range(len(out)):
        rng = Rng(streams[0])
        out[index] = gibbs_winner(a, b, 0, sweeps, rng) if sweeps else upset_winner(a, b, 0, rng)


def sample(function, size, *arguments):
    streams, out = zeros(1, STREAM), np.zeros(size)
    streams[0].stream = Rng.from_seed(1).row.stream
    layouts = [ARRAY, ARRAY, INT] if function is fill_winners else [FLOAT] * 3
    bind(function, streams, ARRAY, *layouts)(out, *arguments)
    return out


def challengers(arms, size, sweeps=0):
    a, b = np.array(arms, float).T.copy()
    return (
        np.bincount(sample(fill_winners, size, a, b, sweeps).astype(int), minlength=len(arms))
        / size
    )


def exact_challengers(arms):
    """Each arm's probability of being best, given that arm 0 is not, by quadrature in log space."""
    x = special.expit(np.linspace(-14, 14, 60_001))
    densities = [stats.beta(a, b).logpdf(x) + np.log(x * (1 - x)) for a, b in arms]
    cumulative = [np.logaddexp.accumulate(density) for density in densities]
    best = [special.logsumexp(sum(cumulative) - own + d) for own, d in zip(cumulative, densities)]
    return np.r_[0, special.softmax(best[1:])]


@pytest.mark.parametrize(
    ("a", "b"),
    [(0.5, 0.5), (0.3, 7), (1, 1), (1, 2), (1.5, 40), (7, 3), (300, 700), (1e6, 1), (1e4, 1e4)],
)
@pytest.mark.parametrize("fill", [fill_betas, fill_lanes])
def test_beta_draws_follow_the_distribution(fill, a, b):
    draws = sample(fill, 400_000, a, b, 0.0)
    assert stats.kstest(draws, stats.beta(a, b).cdf).pvalue > 0.001
    low, high = stats.beta(a, b).ppf([0.0005, 0.9995])
    assert 140 < np.sum(draws < low) < 260 and 140 < np.sum(draws > high) < 260


def test_each_lane_wins_as_often_as_independent_draws_would():
    draws = sample(fill_lanes, 1_600_000, 7, 3, 0.0).reshape(-1, WIDTH)
    assert stats.chisquare(np.bincount(draws.argmax(axis=1))).pvalue > 0.001
    assert stats.kstest(stats.beta(7, 3).cdf(draws.max(axis=1)) ** WIDTH, "uniform").pvalue > 0.001


def test_lanes_draw_alike_in_python_and_compiled():
    streams, drawn = [Rng.from_seed(1).row], np.zeros(4000)
    fill_lanes(streams, drawn, 1.5, 4.0, 0.0)
    assert list(drawn) == list(sample(fill_lanes, 4000, 1.5, 4.0, 0.0))


@pytest.mark.parametrize(
    ("a", "b", "floor"), [(2, 2, 0.3), (2, 2, 0.7), (50, 50, 0.53), (30, 35, 0.9), (0.5, 0.5, 0.99)]
)
def test_truncated_draws_follow_the_distribution(a, b, floor):
    draws, beta = sample(fill_betas, 50_000, a, b, floor), stats.beta(a, b)
    assert stats.kstest(beta.sf(draws) / beta.sf(floor), "uniform").pvalue > 0.001


def test_truncated_draws_stay_right_where_the_tail_underflows():
    draws = sample(fill_betas, 50_000, 1, 10_000, 0.5)
    assert stats.kstest(((1 - draws) / 0.5) ** 10_000, "uniform").pvalue > 0.001


@pytest.mark.parametrize(
    "arms",
    [
        [(6, 4), (5, 5), (2, 3), (1, 1)],
        [(400, 100), (50, 50), (30, 35)],
        [(9000, 1000), (500, 500), (470, 460), (480, 475)],
        [(10_000, 1), (1, 10_000), (1, 10_001)],
        [(2, 8), (5, 5), (6, 5)],
    ],
)
def test_ttts_challengers_follow_the_exact_conditional_distribution(arms):
    assert challengers(arms, 20_000) == pytest.approx(exact_challengers(arms), abs=0.012)


def test_ttgts_approaches_ttts_as_sweeps_grow():
    arms = [(40, 10), (20, 20), (6, 9)]
    errors = [
        abs(challengers(arms, 4000, sweeps) - exact_challengers(arms))[1]
        for sweeps in (25, 300, 3000)
    ]
    assert errors[0] > 0.07 and max(errors[1:]) < 0.02


def test_ttgts_has_the_documented_bias_at_25_sweeps():
    arms = [(400, 100), (50, 50), (30, 35)]
    assert exact_challengers(arms)[1] == pytest.approx(0.09, abs=0.01)
    assert challengers(arms, 4000, sweeps=25)[1] == pytest.approx(0.6, abs=0.05)


@pytest.mark.parametrize("policy", ["ttts", "ttgts", "fake-ttts", "t3c"])
@pytest.mark.parametrize("means", ["1/0", "0.5"])
def test_top_two_policies_end_with_a_certain_leader_or_one_move(policy, means):
    result = mcts.analyse(f"bandit:means={means}", f"{policy}:iterations=20000", seed=1)
    assert result.move == 0
    assert result.moves[0].visits == pytest.approx(20_000 / len(result.moves), rel=0.03)


@pytest.mark.parametrize("mean", [0, 0.001, 0.3, 0.5, 0.97, 0.9999])
@pytest.mark.parametrize("level", [1e-6, 0.01, 0.5, 4])
def test_kl_bounds_invert_the_divergence(mean, level):
    for bound in (upper_bound(mean, level), lower_bound(mean, level)):
        assert min(bound, 1 - bound) < 1e-11 or divergence(mean, bound) == pytest.approx(
            level, rel=1e-4
        )
    assert lower_bound(mean, level) <= mean < upper_bound(mean, level)


def test_evidence_with_a_tolerance_is_the_least_over_all_means():
    means = np.linspace(0.001, 0.899, 5000)
    least = min(300 * divergence(0.5, a) + 100 * divergence(0.52, a + 0.1) for a in means)
    assert evidence(300, 0.5, 100, 0.52, 0.1) == pytest.approx(least, rel=1e-3)
