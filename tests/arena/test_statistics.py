import collections
import math

import numpy as np
import pytest

from mcts.arena.elo import SPRT, elo, expected_score, superiority
from mcts.arena.reporting import Scoreboard
from mcts.arena.schedule import Schedule
from mcts.intervals import bounded_mean, moments
from tests.published import FASTCHESS_ELO, FASTCHESS_SPRT


@pytest.mark.parametrize(("sample", "difference", "margin", "percent"), FASTCHESS_ELO)
def test_elo_matches_fastchess(sample, difference, margin, percent):
    score, low, high = bounded_mean(*moments(sample))
    assert 100 * superiority(*moments(sample)) == pytest.approx(percent, abs=0.01)
    if difference is not None:
        assert elo(score) == pytest.approx(difference, abs=0.01)
        assert (elo(high) - elo(low)) / 2 == pytest.approx(margin, rel=0.01)


@pytest.mark.parametrize(("sample", "elo0", "elo1", "ratio"), FASTCHESS_SPRT)
def test_sprt_matches_fastchess(sample, elo0, elo1, ratio):
    assert SPRT(elo0, elo1).log_likelihood_ratio(sample) == pytest.approx(ratio, abs=0.01)


def pair_scores(rng, score, pairs):
    """Pairs whose opening favours one seat, so that their two games are far from independent."""
    bias = rng.uniform(-1, 1, pairs) * min(score, 1 - score)
    return ((rng.random(pairs) < score + bias) + 0.0 + (rng.random(pairs) < score - bias)) / 2


@pytest.mark.parametrize(("score", "pairs"), [(0.5, 10), (0.5, 200), (0.7, 50), (0.97, 50)])
def test_match_intervals_cover_the_truth(score, pairs):
    rng = np.random.default_rng(1)
    found = [
        bounded_mean(*moments(collections.Counter(pair_scores(rng, score, pairs))))
        for _ in range(2000)
    ]
    coverage = np.mean([each.low <= score <= each.high for each in found])
    assert 0.935 <= coverage <= (0.965 if pairs > 100 else 1)


@pytest.mark.parametrize(("truth", "wrong"), [(0, "H1"), (60, "H0")])
def test_sprt_keeps_its_error_rates(truth, wrong):
    rng, test, verdicts = np.random.default_rng(1), SPRT(0, 60), []
    for _ in range(400):
        sample = collections.Counter()
        for score in pair_scores(rng, expected_score(truth), 2000).tolist():
            sample[score] += 1
            if (verdict := test.verdict(test.log_likelihood_ratio(sample))) != "undecided":
                break
        verdicts.append(verdict)
    assert "undecided" not in verdicts
    assert 0.015 < verdicts.count(wrong) / 400 < 0.075


def scoreboard(kind, agents, games, rewards_of, players=2, sprt=None, repeats=False):
    settings = {
        "kind": kind,
        "seed": 0,
        "gauntlet": False,
        "sprt": sprt,
        "games": [{"name": "game", "players": players}],
        "agents": [{"name": str(agent)} for agent in range(agents)],
    }
    board, nothing = Scoreboard(settings), [0] * players
    board.take(
        {
            "moves": ["a" if repeats else str(fixture.number)],
            "rewards": rewards_of(fixture),
            "end": "finished",
            "forfeit": None,
        }
        | dict.fromkeys(("searches", "iterations", "seconds"), nothing)
        for fixture in map(board.schedule.fixture, range(board.schedule.total(games)))
    )
    return board


@pytest.mark.parametrize(("players", "games"), [(2, 120), (3, 90)])
def test_rating_intervals_cover_the_truth(players, games):
    rng, truth, covered = np.random.default_rng(1), np.array([150, 30, -60, -120]), []

    def rewards(fixture):  # Gumbel noise makes each pair's order follow Bradley and Terry
        return (
            truth[list(fixture.lineup)] * math.log(10) / 400 + rng.gumbel(size=players)
        ).tolist()

    for _ in range(150):
        standings = scoreboard("tournament", 4, games, rewards, players).result().standings
        covered += [row.elo_low <= truth[int(row.agent)] <= row.elo_high for row in standings]
    assert 0.93 <= np.mean(covered) <= 0.98


OUTCOMES = {
    "sweep": lambda fixture: [float(agent == 0) for agent in fixture.lineup],
    "swept": lambda fixture: [float(agent != 0) for agent in fixture.lineup],
    "draws": lambda fixture: [0.5, 0.5],
}


@pytest.mark.parametrize("games", [2, 100])
@pytest.mark.parametrize("outcome", OUTCOMES)
def test_extreme_results_have_intervals_of_some_width(outcome, games):
    board = scoreboard("match", 2, games, OUTCOMES[outcome])
    match = board.result()
    assert match.score_low <= match.score <= match.score_high > match.score_low + 0.05
    assert match.elo_low <= match.elo <= match.elo_high > match.elo_low
    assert all(
        row.elo_low + 10 < row.elo < row.elo_high < math.inf for row in board.standings().standings
    )


@pytest.mark.parametrize(
    ("outcome", "verdict"), [("sweep", "H1"), ("swept", "H0"), ("draws", "H0")]
)
def test_sprt_decides_extreme_results(outcome, verdict):
    match = scoreboard("match", 2, 2000, OUTCOMES[outcome], sprt=[0, 10]).result()
    assert match.sprt["verdict"] == verdict and match.games < 1000


def test_one_game_repeated_earns_no_certainty():
    board = scoreboard("match", 2, 1000, OUTCOMES["sweep"], sprt=[0, 10], repeats=True)
    match = board.result()
    assert (match.distinct_games, match.sprt["verdict"]) == (1, "undecided")
    assert match.score_low < 0.5 and board.standings().standings[0].elo_low < 0


@pytest.mark.parametrize("players", [1, 2, 3, 4])
@pytest.mark.parametrize("agents", [2, 3, 5])
def test_every_agent_sits_in_every_seat_equally_often(players, agents):
    schedule = Schedule([players], agents, gauntlet=False)
    fixtures = map(schedule.fixture, range(schedule.total(7)))
    seats = collections.Counter(
        (each.opening, *seat) for each in fixtures for seat in enumerate(each.lineup)
    )
    assert len(set(seats.values())) == 1
    assert {key[1:] for key in seats} == {(s, a) for s in range(players) for a in range(agents)}
