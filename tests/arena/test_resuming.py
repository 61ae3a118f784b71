"""A run folder takes more games only from the same rules and agents, and loses nothing."""

import shutil
import sys
from pathlib import Path

import pytest

import mcts
from tests.toys import Faulty, First, Nim, recorded

RELEASED = Path(__file__).parent / "released"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 2}, "its seed is 1, not 2"),
        ({"opening_plies": 3}, "opening_plies"),
        ({"opening_plies": 2, "moves": "3"}, "given openings of kalah changed"),
        ({"move_time": 1}, "its time control is none, not 1 s a move"),
        ({"b": "uct:c=2,name=b"}, "the spec of b is random"),
        ({"game": "kalah:seeds=3"}, "its games are kalah, not"),
    ],
)
def test_other_settings_cannot_resume_a_run(tmp_path, change, message):
    run = {"game": "kalah", "a": "random", "b": "random:name=b", "seed": 1, "out": tmp_path}
    mcts.match(**run, games=2)
    before = contents(tmp_path)
    with pytest.raises(mcts.InputError, match=message):
        mcts.match(**run | change, games=4)
    assert contents(tmp_path) == before


def test_edited_rules_cannot_resume_a_run(tmp_path):
    rules = tmp_path / "rules.py"
    source = (
        "from tests.toys import Nim\nRARE = 1000\nclass Mine(Nim):\n"
        "    def reward(self, state, player):\n"
        "        return float(player != state[1] or state[0] == RARE)\n"
    )
    run = (f"{rules}::Mine", "random", "random")
    rules.write_text(source)
    mcts.match(*run, 2, out=tmp_path / "run")
    rules.write_text(f"# Only a comment is new.\n{source}")
    assert mcts.match(*run, 4, out=tmp_path / "run").games == 4
    rules.write_text(source.replace("1000", "1001"))
    with pytest.raises(mcts.InputError, match="the rules of Mine changed"):
        mcts.match(*run, 6, out=tmp_path / "run")


CODE = """
import functools, random
import numpy as np
import mcts
import helpers
from tests.toys import Nim

class Model:
    def __init__(self): self._layers = [{"w": np.array([1.0, 2.5])}]
    def value(self): return self._layers[0]["w"][0] * 3.5

SHARED = Model()
SHARED.bias = 4.5
BONUS = {(999, 0): 0.55}
MEMO = {}

@functools.cache
def takes(heap): return [take for take in (1, 2, 3) if take <= heap and heap != 750]

class Game(Nim):
    def __init__(self): self.heap, self.seen, self.calls = 9, set(), 0
    def legal_moves(self, state):
        self.calls += 1
        self.seen.add(state)
        MEMO[state] = takes(state[0])
        return MEMO[state]
    def heuristic(self, state, player): return BONUS.get(state, 0.5)
    def render(self, state): return "old look"

class Agent:
    def __init__(self): self.rng, self.stem, self.net = random.Random(), "weights", None
    def start_up(self, game):
        import late
        self.net = open(f"{FOLDER}/{self.stem}.txt").read(), open(FOLDER + "/log.txt").read()
    def search(self, game, state, seed, *, depth=6.5):
        'Old words.'
        with open(FOLDER + "/log.txt", "a") as log: log.write("moved")
        return 1 + 0 * int(SHARED.value() + SHARED.bias + depth + helpers.SCALE + len(MEMO))

class Playout:
    def new_memory(self): return np.full(2, 8.5)
    def choose(self, game, state, moves, memory, rng): return moves[0]
"""


@pytest.fixture(scope="module")
def begun(tmp_path_factory):
    """A run of two games, and a function that extends a copy of it after an edit."""
    folder = tmp_path_factory.mktemp("begun")
    texts = {
        "mine.py": f"FOLDER = {str(folder)!r}{CODE}",
        "helpers.py": "SCALE = 9.5",
        "weights.txt": "0.125",
        "late.py": "LIMIT = 10.5",
    }
    game, agent, playout = (f"{folder}/mine.py::{name}" for name in ("Game", "Agent", "Playout"))

    def play(games, out, old="", new=""):
        for name, text in texts.items():
            (folder / name).write_text(text.replace(old, new))
        if games > 2:
            shutil.copytree(folder / "run", out)
        return mcts.match(game, agent, f"uct:playout={playout},iterations=3", games, out=out)

    (folder / "log.txt").write_text("begun")
    play(2, folder / "run")
    return play


@pytest.mark.parametrize(
    ("old", "changed"),
    [
        ("2.5", "of Agent changed"),  # weights in a model
        ("3.5", "code of Agent"),  # a method of a global object
        ("4.5", "data of Agent"),  # its attribute
        ("6.5", "data of Agent"),  # a keyword-only default
        ("9.5", "data of Agent"),  # a constant in another module
        ("0.125", "weights.txt changed"),
        ("10.5", "late.py changed"),  # a module that is imported on first use
        ("8.5", "code of uct"),  # new_memory
        ("0.55", "rules of Game"),  # a dict in the heuristic
        ("750", "rules of Game"),  # a cached helper
    ],
)
def test_another_agent_or_game_cannot_resume_under_the_old_name(begun, tmp_path, old, changed):
    with pytest.raises(mcts.InputError, match=changed):
        begun(4, tmp_path / "run", old, f"0.{old[-1]}1")


@pytest.mark.parametrize("old", ["old look", "Old words."])
def test_caches_logs_looks_and_words_do_not_stop_a_run(begun, tmp_path, old):
    assert begun(4, tmp_path / "first", old, "new").games == 4
    assert begun(6, tmp_path / "with fuller caches", old, "new").games == 6


class Learner:
    def __init__(self):
        self._values, self._memo, self.calls = {}, {}, 0

    def train(self):
        self._values[1] = 1.0

    def search(self, game, state, seed):
        self.calls += 1
        self._memo[state] = self._values.setdefault(1, 0.0)
        return 1


def test_an_agent_that_was_used_resumes_and_one_that_was_trained_does_not(tmp_path):
    agent = Learner()
    agent._values[1] = 0.0
    mcts.match(Nim(), agent, "random", 2, out=tmp_path)
    mcts.analyse(Nim(), agent)
    assert mcts.match(Nim(), agent, "random", 4, out=tmp_path).games == 4
    agent.train()
    with pytest.raises(mcts.InputError, match="data of Learner"):
        mcts.match(Nim(), agent, "random", 6, out=tmp_path)


def test_every_mean_of_a_tree_counts_but_not_how_the_file_is_saved(tmp_path):
    means, text = tmp_path / "means.csv", "0.11,0.12,0.13\n0.14,0.15,0.16\n0.17,0.18,0.19\n"
    run = {"game": f"maximin:file={means}", "a": "random", "b": "random", "out": tmp_path / "run"}
    means.write_text(text)
    mcts.match(**run, games=2)
    for mean in range(11, 20):
        means.write_text(text.replace(str(mean), "5"))
        with pytest.raises(mcts.InputError, match="rules of"):
            mcts.match(**run, games=4)
    means.write_text(text.replace(",", ";"))
    assert mcts.match(**run, games=4).games == 4


def test_a_folder_with_no_games_takes_a_corrected_agent(tmp_path):
    mcts.match(Nim(), Faulty("error"), "random", 2, out=tmp_path)
    (tmp_path / "games.jsonl").write_text('{"number": 1, "cut sh')
    assert mcts.match(Nim(), First(), "random", 2, out=tmp_path).forfeits == {}
    assert mcts.report(tmp_path).agents == ["First", "random"]


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("match kalah random random", "standings.csv"),
        ("tournament kalah random random", "games.jsonl"),
        ("match kalah random random", "run.json"),
        ("compare maximin uct --budget 10", "results.csv"),
        ("profile kalah", "profile.png"),
        ("ladder kalah uct", "ladder.csv"),
        ("tune kalah uct uct c=1..2", "study.json"),
    ],
)
def test_out_replaces_no_file(cli, tmp_path, command, name):
    (tmp_path / name).write_text("mine")
    outcome = cli(*command.split(), "--out", tmp_path)
    assert outcome.code == 2 and name in outcome.err and contents(tmp_path) == {name: b"mine"}


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "released")


def test_a_released_tournament_opens_whole_and_takes_games_and_an_entrant(released):
    folder, before = released / "kalah", recorded(released / "kalah")
    assert [row.score for row in mcts.report(folder).standings] == [0.8125, 0.5, 0.1875]
    assert [row.mean_reward for row in mcts.report(folder).standings] == [0.8125, 0.5, 0.1875]
    run = ("kalah:pits=3,seeds=2", ["uct:iterations=50", "alphabeta:depth=2", "random"])
    mcts.tournament(*run, games=8, out=folder)
    late = mcts.tournament(*run, "uct:iterations=5", games=8, out=folder)
    fresh = mcts.tournament(*run, "uct:iterations=5", games=8, seed=1)
    assert recorded(folder)[:12] == before and {row.games for row in late.standings} == {24}
    assert starts(late) == starts(fresh)
    assert by_start(late, "uct:iterations=5") == by_start(fresh, "uct:iterations=5")


def starts(result):
    return sorted((game["opening"], game["seats"], game["moves"][:2]) for game in result.records)


def by_start(result, agent=None):
    games = [game for game in result.records if agent in (None, *game["seats"])]
    return sorted((game["opening"], game["seats"], game["moves"]) for game in games)


def figures(result):
    timeless = {"seconds_per_move": 0, "iterations_per_second": 0}
    return [vars(row) | timeless for row in result.standings], result.crosstable


@pytest.mark.parametrize(
    ("game", "options"),
    [
        (["kalah", "tic-tac-toe"], {}),
        ("kalah", {"gauntlet": True}),
        ("pig:players=3,target=10", {}),
        ("bandit", {}),
    ],
)
def test_late_entrants_change_nothing_but_the_order_of_the_games(tmp_path, game, options):
    first, b, c, d, e = (f"random:name={name}" for name in "abcde")
    run = {"out": tmp_path, "seed": 1, "workers": 1} | options
    mcts.tournament(game, [first, c, e], games=6, **run)
    lines = (tmp_path / "games.jsonl").read_text().splitlines(keepends=True)[:-1]
    (tmp_path / "games.jsonl").write_text("".join(lines))  # as if it was stopped within a pair
    mcts.tournament(game, [first, b, c, e], games=1, **run)
    late = mcts.tournament(game, [first, b, c, d, e], games=12, **run)
    whole = mcts.tournament(game, [first, b, c, d, e], games=12, **run | {"out": None})
    assert (tmp_path / "games.jsonl").read_text().startswith("".join(lines))
    assert by_start(late) == by_start(whole) and figures(late) == figures(whole)
    assert figures(mcts.report(tmp_path)) == figures(whole)


def test_an_entrant_catches_up_in_any_place_of_the_list_and_may_join_a_match(tmp_path):
    a, b, c = (f"random:name={name}" for name in "abc")
    mcts.match("kalah", a, b, 8, out=tmp_path)
    assert mcts.tournament("kalah", c, b, a, games=2, out=tmp_path).games == 24
    with pytest.raises(mcts.InputError, match="its agents are c, a, b, not a, b; to add"):
        mcts.tournament("kalah", a, b, out=tmp_path)


def test_students_with_one_template_keep_their_own_games(tmp_path):
    def agents(*students):
        return [f"{tmp_path}/{student}/agent.py::Agent" for student in students]

    for student, rank in (("ann", 0), ("bo", 1), ("cy", -1)):
        (tmp_path / student).mkdir()
        (tmp_path / student / "rank").write_text(str(rank))
        (tmp_path / student / "agent.py").write_text(
            "from pathlib import Path\nclass Agent:\n    def search(self, game, state, seed):\n"
            "        rank = int(Path(__file__).with_name('rank').read_text())\n"
            "        return game.legal_moves(state)[rank]"
        )
    run = {"games": 4, "seed": 1, "workers": 1}
    for students in (["cy"], ["ann", "cy"], ["ann", "bo", "cy"]):
        late = mcts.tournament(Nim(), agents(*students), "random", **run, out=tmp_path / "run")
    whole = mcts.tournament(Nim(), agents("ann", "bo", "cy"), "random", **run)
    scores = {row.agent: row.score for row in whole.standings}
    scores["Agent"] = scores.pop("cy/agent.py::Agent")  # it was alone when it entered
    assert {row.agent: row.score for row in late.standings} == scores


def test_agents_that_shared_seats_take_no_entrant(tmp_path):
    run = ("pig:players=3,target=10", "random", "random")
    mcts.tournament(*run, games=1, out=tmp_path)
    with pytest.raises(mcts.InputError, match="shared the 3 seats"):
        mcts.tournament(*run, "random", games=1, out=tmp_path)


def test_a_released_test_keeps_the_games_that_were_played_past_its_verdict(released):
    found = mcts.report(released / "bandit")
    assert (found.games, found.wins, found.draws, found.sprt["verdict"]) == (60, 16, 14, "H1")
    assert 7 < found.mean_reward <= 10


def test_a_released_run_of_users_code_resumes_unless_that_was_edited(released):
    folder, code = released / "stairs", released / "entrants.py"
    run = (f"{code}::Stairs", f"{code}::Weighted", "random", 20)
    assert "no mean reward" in str(mcts.report(folder))
    capped = next(game for game in recorded(folder) if game["end"] == "length cap")
    assert (capped["rewards"], mcts.replay(folder, capped["number"]).own_rewards) == ([0.5], [0])
    source = code.read_text()
    if sys.version_info[:2] == (3, 11):  # which wrote the folder
        code.write_text(source.replace("0.5, 2.0", "0.5, 3.0"))
        with pytest.raises(mcts.InputError, match="code of Weighted changed"):
            mcts.match(*run, out=folder)
    code.write_text(source)
    for _ in range(2):  # as format 1, and then as the present one
        result = mcts.match(*run, out=folder)
    assert (result.games, result.mean_reward) == (20, 10)
    assert {game["opening_plies"] for game in recorded(folder)} == {2}
