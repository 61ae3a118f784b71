import json
import os
import subprocess
import sys
import threading
import time
from contextlib import closing

import pandas
import pytest
from distributed import Client, LocalCluster

import mcts
from mcts.support.files import locked
from mcts.workers.places import Cluster, Demand
from mcts.workers.shipping import Parcel, pack
from tests.toys import KILL, Treadmill, recorded

AGENTS = [
    "uct:iterations=30",
    "uct:iterations=60,reuse=true",
    "uct:iterations=30,playout=mast",
    "random",
]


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


def test_a_second_process_is_refused(tmp_path, python):
    with locked(tmp_path / "run"):
        second = python("-m", "mcts", "match", "kalah", "random", "random", "--out", "run")
    assert second.code == 2 and "another process" in second.err


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on the size of files")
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


WORDS = """
from tests.toys import Nim
class Mine(Nim): pass
class Words(Nim):
    def legal_moves(self, state): return list(set("abcdefg")) if state[0] else []
    def play(self, state, move): return super().play(state, 1)
"""


def test_a_cluster_plays_the_same_games_even_if_a_worker_is_killed(tmp_path):
    tournament(tmp_path / "local", 100)
    games = tmp_path / "remote" / "games.jsonl"
    (tmp_path / "mine.py").write_text(WORDS)
    words = {"game": f"{tmp_path}/mine.py::Words", "a": "random", "b": "random", "seed": 1}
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
            os.kill(victim, KILL)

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
        mcts.match(**words, scheduler=cluster.scheduler_address, out=tmp_path / "words there")
        with closing(Cluster(cluster.scheduler_address, Demand(2, True), pack(0), None)) as places:
            assert places.room().total() == 1  # two threads fit one search of two
        with pytest.raises(mcts.InputError, match=r"runs Python 3\.\d+.* runs 2\.7"):
            Cluster(cluster.scheduler_address, Demand(1, False), Parcel("", b"", "2.7.18"), None)
    assert recorded(tmp_path / "remote") == recorded(tmp_path / "local")
    mcts.match(**words, out=tmp_path / "words here")
    assert recorded(tmp_path / "words there") == recorded(tmp_path / "words here")
    assert remote.results[0].error == mcts.compare(**problem).results[0].error


def test_a_killed_scheduler_stops_the_run_with_a_message(tmp_path):
    file = tmp_path / "scheduler.json"
    options = ["--host", "127.0.0.1", "--port", "0", "--dashboard-address", "127.0.0.1:0"]
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--scheduler-file", file]
    with subprocess.Popen(
        [*command, *options, "--no-dashboard"], stderr=subprocess.DEVNULL
    ) as dask:
        try:
            while not (file.exists() and file.read_text().endswith("}")):
                assert dask.poll() is None
                time.sleep(0.05)
            threading.Timer(0.5, dask.kill).start()
            with pytest.raises(mcts.InputError, match="scheduler"):
                tournament(tmp_path / "run", scheduler=json.loads(file.read_text())["address"])
        finally:
            dask.kill()
