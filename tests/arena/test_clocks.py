"""The referee's clock binds every agent, and agents are told what they ask for."""

import json
import time

import pytest

import mcts
from mcts.agents.time_control import Advice, TimeControl
from mcts.arena.clocks import Clocks
from mcts.errors import Forfeit
from mcts.search import budgets
from tests.toys import Faulty, First, Nim, Treadmill


class Sleeper:
    def search(self, game, state, seed):
        time.sleep(0.2)
        return game.legal_moves(state)[0]


class Searcher:
    """Never answers, while our search inside it goes on showing progress."""

    def search(self, game, state, seed):
        while True:
            mcts.MCTS(seconds=0.3).search(game, state)


class Diarist:
    def __init__(self, path):
        self.path, self.notes = str(path), None

    def start_game(self, game, player):
        self.notes = {"player": player, "turns": []}

    def search(self, game, state, seed, history, seconds, clock):
        self.notes["turns"].append([list(history), seconds, clock])
        return game.legal_moves(state)[0]

    def end_game(self, game, state, rewards):
        with open(self.path, "a") as file:
            print(json.dumps(self.notes | {"rewards": rewards}), file=file)


class Budgeted:
    seconds = 30

    def search(self, game, state, seed):
        return game.legal_moves(state)[0] if self.seconds == 0.5 else "was not told"


def test_a_game_clock_gains_its_increment_and_keeps_a_debt():
    clocks = Clocks([TimeControl.of(None, "1+0.1", 0.05)] * 2, Advice(Nim()))
    clocks.charge(0, 0.6)
    assert clocks.clock(1, 1).seats == pytest.approx((0.5, 1)) and clocks.clock(1, 1).left == 1
    clocks.charge(0, 0.54)
    assert clocks.clock(0, 2).left == pytest.approx(0.06)
    with pytest.raises(Forfeit, match="overtime"):
        clocks.charge(0, 0.111)


@pytest.mark.parametrize("game", [Nim(), Treadmill(max_plies=5000)])
@pytest.mark.parametrize("increment", [0, 0.01])
def test_the_advice_never_runs_a_clock_out_and_uses_most_of_it(game, increment):
    advice, left = Advice(game), [1.0]
    for ply in range(0, 600, 2):
        clock = advice.clock([left[-1]] * 2, 0, increment, ply)
        assert 0 < clock.seconds <= left[-1] / 2
        left.append(left[-1] - clock.seconds + increment)
    assert left[60] < 0.25


@pytest.mark.parametrize(("lead", "share"), [(0.0, 2.0), (0.35, 1.0), (1.0, 4 / 6)])
def test_a_search_stops_once_no_move_can_catch_up(monkeypatch, lead, share):
    class Search:
        now = 0.0

        def run(self, iterations, deadline):
            self.now = deadline

        def progress(self):
            return 1000 * self.now, 1001 * lead * self.now

    search = Search()
    monkeypatch.setattr(budgets.time, "perf_counter", lambda: search.now)
    budgets.spend_clock(search, mcts.Clock(1.0, 100.0, 0.0, (100.0, 100.0)), 0.0)
    assert search.now == pytest.approx(share)


@pytest.mark.parametrize("limit", [{"move_time": 0.02}, {"clock": (0.3, 0.01)}])
def test_the_limit_binds_an_agent_that_knows_nothing_of_it(limit):
    result = mcts.match(Nim(), Sleeper(), First(), 2, seed=1, **limit)
    assert result.forfeits == {"Sleeper": {"overtime": 2}}


def test_an_agent_that_never_answers_loses_on_time():
    result = mcts.match(Nim(), Searcher(), First(), 2, seed=1, move_time=0.02, timeout=1, workers=1)
    assert result.forfeits == {"Searcher": {"overtime": 2}}


def test_seconds_for_each_bind_an_agent_without_that_setting(tmp_path):
    agents = f"['{__file__}::Sleeper', 'random', 'uct']"
    text = f"game = '{__file__}::Nim'\ngames = 2\nagents = {agents}\n[each]\nseconds = 0.002"
    (tmp_path / "cup.toml").write_text(text)
    forfeits = {row.agent: row.forfeits for row in mcts.tournament(tmp_path / "cup.toml").standings}
    assert forfeits == {"Sleeper": {"overtime": 4}, "random": {}, "uct:seconds=0.002": {}}


@pytest.mark.parametrize("limit", [{"move_time": 0.01}, {"clock": "0.1+0.002"}])
def test_our_agents_take_their_time_from_the_clock_unless_their_own_budget_is_less(limit):
    agents = ["uct:seconds=100", "uct", "uct:iterations=7"]
    result = mcts.tournament("kalah", agents, games=2, seed=1, time_margin=5, **limit)
    counts = {row.agent: row.iterations_per_move for row in result.standings}
    assert result.forfeits == 0 and 5 < counts["uct:iterations=7"] <= 7 < counts["uct"]


def test_an_agent_hears_of_each_game_its_history_and_its_time(tmp_path):
    agent = Diarist(tmp_path / "diary")  # on both sides
    result = mcts.match(Nim(9), agent, agent, 2, opening_plies=0, clock="10+1", workers=1)
    notes = [json.loads(line) for line in (tmp_path / "diary").read_text().splitlines()]
    assert result.forfeits == {} and [each["player"] for each in notes] == [0, 1, 0, 1]
    for each in notes:
        histories, seconds, clocks = zip(*each["turns"])
        assert list(histories) == [[1] * ply for ply in range(each["player"], 8, 2)]
        assert [clock[1] for clock in clocks] == pytest.approx([10, 11, 12, 13], abs=0.5)
        assert list(seconds) == [clock[0] for clock in clocks] and each["rewards"] == [1, 0]


def test_an_agent_hears_the_end_of_a_forfeited_game_and_answers_for_its_own_hooks(tmp_path):
    mcts.match(Nim(), Diarist(tmp_path / "diary"), Faulty("error"), 2, workers=1)
    notes = [json.loads(line) for line in (tmp_path / "diary").read_text().splitlines()]
    assert [each["rewards"] for each in notes] == [[1, 0], [0, 1]]
    result = mcts.match(Nim(), Diarist(tmp_path / "no" / "diary"), First(), 2)
    assert result.forfeits == {"Diarist:path=" + str(tmp_path / "no" / "diary"): {"error": 2}}


def test_a_start_of_game_that_never_ends_is_a_hang():
    class Dawdler(First):
        def start_game(self, game, player):
            time.sleep(60)

    assert mcts.match(Nim(), Dawdler(), First(), 2, timeout=0.5).forfeits == {
        "Dawdler": {"hang": 2}
    }


def test_a_seconds_attribute_is_lowered_to_the_move_time():
    assert mcts.match(Nim(), Budgeted(), First(), 2, move_time=0.5).forfeits == {}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--clock 1:30", "BASE+INCREMENT"),
        ("--clock 0+1", "base must be"),
        ("--clock 1+-1", "increment must be"),
        ("--move-time nan", "move_time must be"),
        ("--move-time 1 --clock 1", "not both"),
        ("--time-margin 1", "needs a move time"),
        ("--moves 9", "'9' is not legal"),
        ("--moves 1 --openings x", "not both"),
        ("--openings x", "cannot read x"),
    ],
)
def test_a_wrong_clock_or_opening_is_explained(cli, options, message):
    outcome = cli("match", "kalah", "random", "random", *options.split())
    assert outcome.code == 2 and message in outcome.err


def test_given_openings_are_played_in_turn_from_both_seats(tmp_path):
    (tmp_path / "book.txt").write_text("Kalah openings\n\n3 6\n# rare\n1,2\n4\n")
    run = {"game": "kalah", "a": "random", "b": "random", "openings": tmp_path / "book.txt"}
    result = mcts.match(**run, games=8)
    starts = [game["moves"][: game["opening_plies"]] for game in result.records]
    assert starts == [["3", "6"]] * 2 + [["1", "2"]] * 2 + [["4"]] * 2 + [["3", "6"]] * 2
    longer = mcts.match(**run, games=2, opening_plies=3)
    assert [(game["moves"][:2], game["opening_plies"]) for game in longer.records[:1]] == [
        (["3", "6"], 5)
    ]
    assert "first 1 of 3 given openings" in str(longer)
