import json
import os
import signal
import subprocess
import sys
import threading
import time

import pandas
import pytest
from distributed import Client, LocalCluster

import mcts
from tests.toys import Faulty, First, Nim, Treadmill

AGENTS = [
    "uct:iterations=30",
    "uct:iterations=60,reuse=true",
    "uct:iterations=30,playout=mast",
    "random",
]


def recorded(folder):
    """The games of a run, without their timings."""
    lines = (folder / "games.jsonl").read_text().splitlines()
    return [json.loads(line) | {"seconds": None} for line in lines]


def tournament(out, games=6, **options):
    return mcts.tournament(
        "kalah", AGENTS, games=games, out=out, **{"seed": 1, "workers": 1} | options
    )


def test_pairs_share_an_opening_and_swap_seats(tmp_path):
    result = mcts.match("kalah", "uct", "random", games=19, seed=1, opening_plies=4, out=tmp_path)
    games = pandas.read_json(tmp_path / "games.jsonl", lines=True)
    assert len(games) == result.games == result.wins + result.draws + result.losses == 20
    assert result.wins > 17 and result.iterations == sum(map(sum, games.iterations))
    for _, (one, two) in (
        games.groupby("opening").apply(lambda pair: list(pair.itertuples())).items()
    ):
        assert one.moves[:4] == two.moves[:4] and one.seats == two.seats[::-1]


def test_a_seed_gives_the_same_games_with_any_workers_in_lanes_or_alone(tmp_path, monkeypatch):
    tournament(tmp_path / "one", 20)
    tournament(tmp_path / "three", 20, workers=3)
    monkeypatch.setattr(mcts.MCTS, "lanes", lambda self, game: 1)
    tournament(tmp_path / "alone", 20)
    assert (
        recorded(tmp_path / "one") == recorded(tmp_path / "three") == recorded(tmp_path / "alone")
    )


def test_uct_scores_level_with_openspiels():
    result = mcts.match("kalah", "uct:c=1,iterations=200", "openspiel:iterations=200", 400, seed=1)
    assert result.score_low < 0.5 < result.score_high


def test_more_games_extend_a_run_and_the_report_agrees(tmp_path):
    tournament(tmp_path / "grown", 2)
    grown, whole = tournament(tmp_path / "grown", seed=None), tournament(tmp_path / "whole")
    assert recorded(tmp_path / "grown") == recorded(tmp_path / "whole")
    assert grown.crosstable == whole.crosstable == mcts.report(tmp_path / "grown").crosstable


def test_a_killed_run_resumes_to_the_uninterrupted_result(tmp_path):
    tournament(tmp_path / "whole", 200)
    out, games = tmp_path / "killed", tmp_path / "killed" / "games.jsonl"
    command = [
        "-m",
        "mcts",
        "tournament",
        "kalah",
        *AGENTS,
        "--games",
        "200",
        "--seed",
        "1",
        "--out",
        out,
    ]
    for size in (1, 20_000):
        with subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL) as run:
            while run.poll() is None and not (games.exists() and games.stat().st_size > size):
                time.sleep(0.01)
            run.kill()
        os.truncate(games, games.stat().st_size - 100)
    assert games.read_text().count("\n") < 1200
    tournament(out, 200)
    assert recorded(out) == recorded(tmp_path / "whole")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 2}, "its seed is 1, not 2"),
        ({"opening_plies": 3}, "opening_plies"),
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


def test_a_second_process_is_refused(tmp_path, python):
    from mcts.arena.folder import RunFolder

    with RunFolder(tmp_path / "run").locked():
        second = python("-m", "mcts", "match", "kalah", "random", "random", "--out", "run")
    assert second.code == 2 and "another process" in second.err


def test_a_full_disk_damages_nothing(tmp_path, python):
    import resource

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    command = (
        "-m",
        "mcts",
        "match",
        "kalah",
        "random",
        "random",
        "--games",
        200,
        "--seed",
        1,
        "--out",
    )
    full = python(*command, "run", preexec_fn=fill_disk)
    assert full.code == 2 and "games.jsonl" in full.err and "Traceback" not in full.err
    assert 0 < len(recorded(tmp_path / "run")) < 200
    assert python(*command, "run").code == python(*command, "whole").code == 0
    assert recorded(tmp_path / "run") == recorded(tmp_path / "whole")


@pytest.mark.parametrize("reason", ["error", "illegal move", "overtime", "hang", "crash"])
def test_a_faulty_agent_forfeits_with_its_reason(tmp_path, reason):
    faulty = Faulty(reason, seconds=0.01 if reason == "overtime" else None)
    result = mcts.match(Nim(), "random", faulty, games=2, seed=1, timeout=0.5, out=tmp_path)
    assert (result.wins, list(result.forfeits.values())) == (2, [{reason: 2}])
    assert [(game["end"], game["forfeit"]) for game in recorded(tmp_path)] == [
        (reason, 1),
        (reason, 0),
    ]
    assert "FORFEITS" in str(result)
    if reason == "error":
        assert "toys.py, line" in recorded(tmp_path)[0]["detail"]


class Unlucky:
    """Its worker dies the first two times that it is asked, as if killed from outside."""

    def __init__(self, folder):
        self.folder = folder

    def search(self, game, state, seed):
        deaths = len(list(self.folder.glob("death*")))
        if deaths < 2:
            (self.folder / f"death{deaths}").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return game.legal_moves(state)[0]


def test_a_worker_lost_by_chance_forfeits_nothing(tmp_path):
    result = mcts.match(Nim(), Unlucky(tmp_path), "random", games=10, seed=1, workers=1)
    undisturbed = mcts.match(Nim(), First(), "random", games=10, seed=1, workers=1)
    assert (result.forfeits, result.wins) == ({}, undisturbed.wins)


def test_a_long_search_is_not_taken_for_a_hang():
    result = mcts.match(
        "kalah:pits=2,seeds=2",
        "uct:iterations=6000000",
        "random",
        2,
        timeout=0.3,
        opening_plies=0,
        seed=1,
    )
    assert result.forfeits == {}


def test_games_that_never_end_are_capped_and_reported():
    result = mcts.match(Treadmill(), "random", "random", games=4)
    assert (result.capped_games, result.draws) == (4, 4)
    assert "length cap" in str(result)


@pytest.mark.parametrize("game", ["pig:players=3,target=30", "bandit:example=spread"])
def test_search_beats_chance_with_other_numbers_of_players(game):
    assert (
        mcts.match(game, "uct:iterations=200", "random", games=120, seed=1, workers=1).score > 0.6
    )


def test_sprt_stops_early_or_says_undecided():
    clear = mcts.match("kalah", "uct:iterations=50", "random", sprt=(0, 50), seed=1)
    assert clear.sprt["verdict"] == "H1" and clear.games < 200
    assert "undecided" in str(mcts.match("kalah", "random", "random", 20, sprt="0,5", seed=1))


def test_a_cluster_plays_the_same_games_even_if_a_worker_is_killed(tmp_path):
    tournament(tmp_path / "local", 100)
    games = tmp_path / "remote" / "games.jsonl"
    (tmp_path / "mine.py").write_text("from tests.toys import Nim\nclass Mine(Nim): pass\n")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        LocalCluster(
            **options,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address="127.0.0.1:0",
        ) as cluster,
        Client(cluster) as client,
    ):
        victim = min(client.run(os.getpid).values())

        def kill_midway():
            while not games.exists():
                time.sleep(0.01)
            os.kill(victim, signal.SIGKILL)

        threading.Thread(target=kill_midway, daemon=True).start()
        tournament(tmp_path / "remote", 100, scheduler=cluster.scheduler_address)
        problem = {
            "game": f"{tmp_path}/mine.py::Mine:heap=6",
            "policies": "uct",
            "budget": 20,
            "runs": 100,
            "seed": 1,
        }
        remote = mcts.compare(**problem, scheduler=cluster.scheduler_address)
    assert recorded(tmp_path / "remote") == recorded(tmp_path / "local")
    assert remote.results[0].error == mcts.compare(**problem).results[0].error


def test_tune_finds_the_setting_that_matters():
    space = {"iterations": [2, 300], "c": "0.5..2"}
    result = mcts.tune(
        "kalah",
        "uct",
        "uct:iterations=30",
        space,
        trials=6,
        games=10,
        confirm=40,
        seed=1,
        workers=1,
    )
    assert result.settings["iterations"] == 300
    assert result.confirmation.score_low > 0.5 and result.confirmation.games == 40
