"""The figures say what happened, whatever the rewards and the number of players."""

import csv
import math

import pytest

import mcts
from scripts.simulated_runs import plan, scoreboard
from tests.toys import Explicit, Treadmill, recorded


def alone(fixture):
    """Agent 0 earns 0.4 by two prizes in five; agent 1 always gets 0.35, and so more often more."""
    return [float(fixture.opening % 5 < 2) if fixture.lineup[0] == 0 else 0.35]


def at_poker(fixture):
    """Agent 0 loses one chip in two hands of three, and wins four in the third."""
    chips = 4 if fixture.opening % 3 == 0 else -1
    return [(4 + (chips if agent == 0 else -chips)) / 8 for agent in fixture.lineup]


@pytest.mark.parametrize(
    ("players", "span", "rewards", "mean", "score"),
    [(1, (0, 1), alone, 0.4, 0.525), (2, (-4, 4), at_poker, 2 / 3, 0.5 + 1 / 12)],
)
def test_whoever_earns_more_comes_out_ahead(players, span, rewards, mean, score):
    board = scoreboard(plan(2, players, span), 3000, rewards)
    match = board.result()
    assert match.losses > match.wins and match.superiority > 0.99 and match.elo_low > 0
    assert (match.mean_reward, match.score) == pytest.approx((mean, score))
    assert match.mean_reward_low < mean < match.mean_reward_high
    assert board.standings().standings[0].agent == "0"
    assert str(match).index("Mean reward") < str(match).index("Score")
    assert scoreboard(plan(2, players, sprt=[0, 10]), 10**5, rewards).test.verdict == "H1"


def test_in_a_dilemma_the_agent_that_never_loses_a_game_can_still_be_last():
    def rewards(fixture):  # agent 0 defects, and the others cooperate with each other
        defects = [agent == 0 for agent in fixture.lineup]
        return [0.3 if own else 0.2 if any(defects) else 0.6 for own in defects]

    result = scoreboard(plan(4), 10, rewards).result()
    last = result.standings[-1]
    assert (last.agent, last.mean_reward) == ("0", pytest.approx(0.3))
    assert last.elo < 0 and last.score < 0.5
    assert {cell.losses for cell in result.crosstable if cell.agent == "0"} == {0}


def test_wins_draws_and_losses_of_two_players_score_1_a_half_and_0():
    def rewards(fixture):
        is_drawn = fixture.opening % 2 or 0 not in fixture.lineup
        return [0.5 if is_drawn else float(agent == 0) for agent in fixture.lineup]

    assert scoreboard(plan(2), 8, rewards).result().score == 0.75
    rows = scoreboard(plan(3), 8, rewards).result().standings
    assert [row.score for row in rows] == [0.75, 0.375, 0.375]


def test_two_who_both_earn_nothing_have_not_done_as_well_as_two_who_win():
    def rewards(fixture):  # only agents 1 and 2 ever earn, and only together
        return [float(set(fixture.lineup) == {1, 2})] * 2

    assert scoreboard(plan(3), 4, rewards).result().standings[-1].agent == "0"


@pytest.mark.parametrize(("agents", "players"), [(3, 3), (3, 4), (4, 4), (5, 3)])
def test_no_agent_gains_from_its_place_in_the_list(agents, players):
    def rewards(fixture):  # whoever sits after agent 0 wins
        if 0 not in fixture.lineup:
            return [1 / players] * players
        return [float(fixture.lineup[s - 1] == 0 != a) for s, a in enumerate(fixture.lineup)]

    rows = scoreboard(plan(agents, players), 72, rewards).result().standings
    assert len({round(row.mean_reward, 9) for row in rows if row.agent != "0"}) == 1


@pytest.mark.parametrize("consolation", [0, 0.25])
@pytest.mark.parametrize(("agents", "players"), [(2, 3), (2, 4), (3, 3), (4, 4)])
def test_with_more_players_the_score_is_the_share_of_the_wins(agents, players, consolation):
    def rewards(fixture):
        winner = fixture.lineup.index(0 if fixture.number > 12 else 1)
        return [1.0 if seat == winner else consolation for seat in range(players)]

    result = scoreboard(plan(agents, players), 240, rewards).standings()
    assert result.standings[0].score == pytest.approx(228 / 240)
    assert not any(cell.draws for cell in result.crosstable)


def ladder(fixture):
    """Agents 0, 1 and 2 take points from each other. Agent 3 never does."""
    if 3 in fixture.lineup:
        return [float(agent != 3) for agent in fixture.lineup]
    winner = max(fixture.lineup) if fixture.opening % 4 == 0 else min(fixture.lineup)
    return [float(agent == winner) for agent in fixture.lineup]


def test_an_agent_without_a_point_has_one_bound_and_moves_no_other_rating():
    def ratings(rows):
        return [each for row in rows[:3] for each in (row.elo, row.elo_low, row.elo_high)]

    result, without = (scoreboard(plan(agents), 80, ladder).result() for agents in (4, 3))
    assert ratings(result.standings) == pytest.approx(ratings(without.standings))
    last = result.to_json()["standings"][-1]
    assert (last["elo"], last["elo_low"]) == (None, None) and -600 < last["elo_high"] < -300
    assert scoreboard(plan(4), 800, ladder).result().standings[-1].elo_high < -700


def test_a_chain_of_sweeps_is_ranked_and_has_no_finite_rating():
    def rewards(fixture):
        return [float(agent == max(fixture.lineup)) for agent in fixture.lineup]

    top, middle, bottom = rows = scoreboard(plan(3), 40, rewards).result().standings
    assert [row.agent for row in rows] == ["2", "1", "0"] and top.superiority > 0.99
    assert (top.elo, bottom.elo) == (math.inf, -math.inf) and math.isnan(middle.elo)
    assert bottom.elo_high < 0 < top.elo_low


def test_an_agent_with_no_games_is_last_and_has_no_figures():
    last = scoreboard(plan(4), 2, ladder, most=4).result().to_json()["standings"][-1]
    keys = ("score", "elo", "elo_low", "elo_high", "mean_reward")
    assert (last["agent"], last["games"], *map(last.get, keys)) == ("3", 0, *[None] * 5)


def test_a_match_has_one_elo_and_one_los_in_the_terminal_the_page_and_the_csv(tmp_path):
    match = mcts.match("kalah", "uct:iterations=10", "random", 30, seed=1, out=tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert f"{match.elo:+.0f} Elo ({match.elo_low:+.0f} to {match.elo_high:+.0f})" in page
    assert f"{match.superiority:.1%}" in page and "Standings" not in page
    row = next(csv.DictReader((tmp_path / "standings.csv").read_text().splitlines()))
    for key in ("score", "elo", "elo_low", "elo_high", "superiority", "mean_reward_low"):
        assert float(row[key]) == pytest.approx(getattr(match, key))


def test_a_game_with_few_lines_reaches_a_verdict_and_says_what_it_covers():
    match = mcts.match("bandit:means=0.1/0.9", "uct:iterations=100", "random", sprt="0,20", seed=1)
    assert match.sprt["verdict"] == "H1" and match.games < 400
    assert "cover play from the starting position" in str(match)


class Maze(Treadmill):
    """Leave at once for 4, or wander for ever."""

    players, reward_range = 1, (0, 10)

    def player(self, state):
        return 0

    def legal_moves(self, state):
        return {0: ["exit", "wander"], 1: ["left", "right"], 2: []}[state]

    def play(self, state, move):
        return 2 if move == "exit" else 1

    def reward(self, state, player):
        return 4


@pytest.mark.parametrize("agent", ["uct", "alphabeta"])
def test_a_lone_player_earns_nothing_by_wandering(agent, tmp_path):
    found = mcts.analyse(Maze(), agent, seed=1)
    assert (found.move, found.to_json()["mean_reward"]) == ("exit", pytest.approx(4))
    assert "mean reward 4," in str(found)
    match = mcts.match(Maze(), agent, "random", 20, seed=1, out=tmp_path)
    assert (match.mean_reward, match.losses) == (pytest.approx(4), 0)
    assert {game["opening_plies"] for game in recorded(tmp_path)} == {0}


def test_solve_gives_the_games_own_units_too():
    game = Explicit((0, {"a": [0.25, 0.75], "b": [0.5, 0.5]}))
    game.reward_range = (-1, 1)
    assert (mcts.solve(game).value, mcts.solve(game).mean_reward) == (0.75, 0.5)
