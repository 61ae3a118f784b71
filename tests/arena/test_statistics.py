import collections

import numpy as np
import pytest
from scipy import stats

from mcts.arena.schedule import Schedule
from mcts.stats.contests import Contests
from mcts.stats.elo import elo, expected_score
from mcts.stats.intervals import Sample, proportion, unbounded_mean
from mcts.stats.ratings import Ratings
from mcts.stats.sprt import SPRT
from scripts import simulate_statistics as simulated
from scripts.simulated_runs import plan, races, scoreboard
from tests.published import FASTCHESS_ELO, FASTCHESS_SPRT


def sample_of(counts):
    """From value: count."""
    size = sum(counts.values())
    mean = sum(value * count for value, count in counts.items()) / size
    squares = sum((value - mean) ** 2 * count for value, count in counts.items())
    return Sample(size, mean, squares / size)


@pytest.mark.parametrize(("counts", "difference", "margin", "percent"), FASTCHESS_ELO)
def test_elo_matches_fastchess(counts, difference, margin, percent):
    score, low, high = sample_of(counts).interval()
    assert 100 * sample_of(counts).likelihood_above(0.5) == pytest.approx(percent, abs=0.01)
    if difference is not None:
        assert elo(score) == pytest.approx(difference, abs=0.01)
        assert (elo(high) - elo(low)) / 2 == pytest.approx(margin, abs=0.01)


def units(counts):
    return {(score, 1): count for score, count in counts.items()}


@pytest.mark.parametrize(("counts", "elo0", "elo1", "ratio"), FASTCHESS_SPRT)
def test_sprt_matches_fastchess(counts, elo0, elo1, ratio):
    assert SPRT(elo0, elo1).log_likelihood_ratio(units(counts)) == pytest.approx(ratio, abs=0.01)


def test_a_proportion_has_wilsons_interval():  # Newcombe 1998, Table II
    assert proportion(81, 263)[1:] == pytest.approx((0.2553, 0.3662), abs=5e-5)
    assert proportion(0, 20)[1:] == pytest.approx((0, 0.1611), abs=5e-5)


@pytest.mark.parametrize("pairs", [1, 2, 5, 30, 1000])
def test_any_loss_keeps_the_bound_below_100_percent_and_los_agrees_with_it(pairs):
    for worst in (0, 0.5, 0.75):
        for count in {1, (pairs + 2) // 3, pairs}:
            sample = sample_of({1: pairs - count, worst: count})
            assert sample.interval().high < 1
            assert (sample.interval().low > 0.5) == (sample.likelihood_above(0.5) > 0.975)


def pair_scores(rng, score, pairs):
    """Pairs whose opening favours one seat, so that their two games are far from independent."""
    bias = rng.uniform(-1, 1, pairs) * min(score, 1 - score)
    return ((rng.random(pairs) < score + bias) + 0.0 + (rng.random(pairs) < score - bias)) / 2


@pytest.mark.parametrize(("score", "pairs"), [(0.5, 10), (0.5, 200), (0.7, 50), (0.97, 50)])
def test_match_intervals_cover_the_truth(score, pairs):
    rng = np.random.default_rng(1)
    samples = [collections.Counter(pair_scores(rng, score, pairs).tolist()) for _ in range(2000)]
    found = [sample_of(sample).interval() for sample in samples]
    coverage = np.mean([each.low <= score <= each.high for each in found])
    assert 0.935 <= coverage <= (0.965 if pairs > 100 else 1)


@pytest.mark.parametrize(("truth", "wrong"), [(0, "H1"), (60, "H0")])
def test_sprt_keeps_its_error_rates(truth, wrong):
    rng, test, verdicts = np.random.default_rng(1), SPRT(0, 60), []
    for _ in range(400):
        sample = collections.Counter()
        for score in pair_scores(rng, expected_score(truth), 2000).tolist():
            sample[score] += 1
            if (verdict := test.verdict(test.log_likelihood_ratio(units(sample)))) != "undecided":
                break
        verdicts.append(verdict)
    assert "undecided" not in verdicts
    assert 0.015 < verdicts.count(wrong) / 400 < 0.075


@pytest.mark.parametrize("title", ["Graded", "One player", "Three players"])
def test_sprt_keeps_its_error_rates_in_other_kinds_of_game(title):
    assert max(simulated.error_rates(title, 100)) < 0.09


@pytest.mark.parametrize(("players", "games"), [(2, 400), (3, 240)])
def test_rating_intervals_cover_the_truth(players, games):
    truth, covered = np.array([150, 30, -60, -120]), []
    rewards = races(10 ** (truth / 400), [1, 0, 0][:players])(np.random.default_rng(1))
    for _ in range(100):
        standings = scoreboard(plan(4 if players == 2 else 3, players), games, rewards).result()
        rows = standings.standings
        zero = truth[: len(rows)].mean()
        covered += [row.elo_low <= truth[int(row.agent)] - zero <= row.elo_high for row in rows]
    assert 0.93 <= np.mean(covered) <= 0.985


@pytest.mark.parametrize(
    "title",
    [
        "Match, nine openings in ten drawn",
        "Match, one player, rare prize",
        "Match, four players, ranked",
        "Round robin, deterministic",
        "Gauntlet against six copies",
        "Round robin, not zero-sum",
    ],
)
def test_intervals_cover_the_long_run_and_shrink(title):
    truth = simulated.long_run(title, 20_000)
    few, many = (simulated.coverage(title, truth, *size) for size in ((40, 100), (400, 5)))
    assert min(few.elo, few.mean_reward) >= 0.93 and many.margin < few.margin / 2


def test_copies_that_play_the_same_games_add_no_certainty():
    def lead_of_the_first(copies):
        model = simulated.duels([-80] + [0] * copies, [0] + [1] * copies)
        board = scoreboard(plan(copies + 1, gauntlet=True), 200, model(np.random.default_rng(1)))
        first, other = sorted(board.standings().standings, key=lambda row: row.agent)[:2]
        return first.elo - other.elo, (first.elo_high - first.elo_low) / abs(first.elo)

    assert lead_of_the_first(6) == pytest.approx(lead_of_the_first(1))


OUTCOMES = {
    "sweep": lambda fixture: [float(agent == 0) for agent in fixture.lineup],
    "swept": lambda fixture: [float(agent != 0) for agent in fixture.lineup],
    "draws": lambda fixture: [0.5, 0.5],
}


@pytest.mark.parametrize("games", [2, 100])
@pytest.mark.parametrize("outcome", OUTCOMES)
def test_extreme_results_have_intervals_of_some_width(outcome, games):
    match = scoreboard(plan(2), games, OUTCOMES[outcome]).result()
    assert match.score_low <= match.score <= match.score_high > match.score_low + 0.05
    assert match.elo_low <= match.elo <= match.elo_high > match.elo_low


@pytest.mark.parametrize(
    ("outcome", "verdict"), [("sweep", "H1"), ("swept", "H0"), ("draws", "H0")]
)
def test_sprt_decides_extreme_results(outcome, verdict):
    match = scoreboard(plan(2, sprt=[0, 10]), 2000, OUTCOMES[outcome]).result()
    assert match.sprt["verdict"] == verdict and match.games < 1000


@pytest.mark.parametrize("players", [1, 2, 3, 4])
@pytest.mark.parametrize("agents", [2, 3, 5])
def test_every_agent_sits_in_every_seat_equally_often(players, agents):
    schedule = Schedule([players], [0] * agents, gauntlet=False)
    fixtures = map(schedule.fixture, range(schedule.total(7)))
    seats = collections.Counter(
        (each.opening, *seat) for each in fixtures for seat in enumerate(each.lineup)
    )
    assert len(set(seats.values())) == 1
    assert {key[1:] for key in seats} == {(s, a) for s in range(players) for a in range(agents)}


def test_sprt_bounds_are_walds():
    assert SPRT(0, 10, alpha=0.01, beta=0.2).bounds == pytest.approx(np.log([0.2 / 0.99, 80]))


def test_an_unbounded_mean_has_the_normal_interval():
    values = np.array([3, 1, 4, 1, 5, 9, 2, 6])
    expected = stats.norm.interval(0.95, values.mean(), stats.sem(values))
    assert unbounded_mean(len(values), values.mean(), values.var())[1:] == pytest.approx(expected)


def test_a_clean_sweep_is_rated_from_the_near_end_of_its_interval():
    wins = np.full((20, 1), 2.0)
    sweep = Contests(np.array([0]), np.array([1]), wins, wins)
    least = elo(sweep.scores()[0].interval().low)
    assert Ratings(2, sweep, [1]).rating(0) == pytest.approx((np.inf, least, np.inf))
