"""Ladders and tuning; how long experiments resume; and every result as a table and a figure."""

import pickle
import types

import numpy as np
import pandas
import pytest

import mcts
from mcts.arena import game_lists
from mcts.arena.run import Options
from mcts.lab.ranges import space_for
from mcts.lab.tuner import Tuner
from mcts.workers.pool import Pool
from tests.toys import Nim

LADDER = {"budget": [5, 200], "reference": "uct:iterations=30", "games": 40, "seed": 1}


@pytest.fixture
def work(monkeypatch):
    """How many games or blocks of runs are handed to workers."""
    counts, results = [], Pool.results
    monkeypatch.setattr(
        Pool, "results", lambda s, job, n, *a: counts.append(len(n)) or results(s, job, n, *a)
    )
    return counts


def test_a_ladder_rises_with_the_budget_and_has_a_column_for_each_setting(tmp_path, work):
    found = mcts.ladder("kalah", "uct:c=0.5/2", "random", **LADDER, out=tmp_path)
    table = pandas.read_csv(tmp_path / "ladder.csv")
    assert list(table.columns[:5]) == ["agent", "budget", "kind", "c", "elo"]
    assert table.c[:4].tolist() == [0.5, 0.5, 2, 2] and table.budget.tolist() == [5, 200] * 3
    assert table.elo_high[0] < 0 < table.elo_low[1] and table.score[4] == table.score[5]
    assert table.score.tolist() == found.to_dataframe().score.tolist() and sum(work) == 200
    assert (tmp_path / "ladder.pdf").read_bytes().startswith(b"%PDF")
    more = mcts.ladder("kalah", "uct:c=0.5/1/2", **LADDER | {"seed": None}, out=tmp_path)
    assert sum(work) == 280 and more.results[0].elo == found.results[0].elo
    with pytest.raises(mcts.InputError, match="it has reference=uct:iterations=30, not random"):
        mcts.ladder("kalah", "uct", reference="random", out=tmp_path)


def test_a_ladder_tunes_with_equal_effort_and_measures_on_fresh_games(tmp_path):
    options = {"tune": ["c=0.1..2:log", "prior=1..2"], "trials": 2, "trial_games": 4}
    found = mcts.ladder(
        Nim(),
        "uct",
        "uct:c=1",
        "uct:fpu=1",
        **LADDER,
        **{**options, "tune": options["tune"][:1]},
        out=tmp_path,
    )
    assert [list(rung.tuned) for rung in found.results] == [["c"]] * 2 + [[]] * 2 + [["c"]] * 2
    runs = {path.name: mcts.report(path) for path in (tmp_path / "matches").iterdir()}
    trials = [run for name, run in runs.items() if name.startswith("trial")]
    finals = [run for run in runs.values() if run not in trials]
    assert [run.games for run in trials] == [4] * 8 and len(finals) == 6
    assert not {run.seed for run in trials} & {run.seed for run in finals}
    assert f"uct:c={found.results[1].tuned['c']:g},iterations=200" in [r.agents[0] for r in finals]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("uct --budget 100,1s", "iterations, as in 100,1000, or times"),
        ("uct --budget 0.01", "iterations, as in 100,1000, or times"),
        ("uct:iterations=5", "ladder sets the budget"),
        ("uct --tune prior=1..2", "no agent has a setting 'prior'"),
        ("uct --tune c", "should be key=range"),
        ("uct --reference utc", "did you mean 'uct'"),
    ],
)
def test_a_mistake_in_a_ladder_is_explained(cli, arguments, message):
    outcome = cli("ladder", "kalah", *arguments.split())
    assert outcome.code == 2 and message in outcome.err


def test_a_ladder_of_times_prints_the_fixed_keys(cli):
    found = cli("ladder", "kalah", "uct", "--budget", "0.1ms,0.0002s", "--games", 2, "--json").json
    assert [rung["budget"] for rung in found["results"]] == [0.0001, 0.0002]
    assert found["results"][0].keys() >= {"agent", "budget", "elo", "elo_low", "elo_high"}


class Simulated:
    """Matches whose score peaks at c=0.5, and is 0.06 better with MAST."""

    def __init__(self, seed):
        self.seed, self._rng = seed, np.random.default_rng(seed)

    def match(self, label, game, agent, opponent, options):
        bonus = 0.06 * isinstance(agent.playout, mcts.MAST)
        score = (
            self._rng.binomial(200, 0.6 - 0.08 * np.log(agent.policy.c / 0.5) ** 2 + bonus) / 200
        )
        bounds = {"mean_reward_low": score - 0.07, "mean_reward_high": score + 0.07}
        return types.SimpleNamespace(score=score, mean_reward=score, **bounds)


def test_the_fitted_peak_is_nearer_the_truth_than_the_best_trial():
    fitted, luckiest = [], []
    for seed in range(8):
        space = space_for("uct", {"c": (0.1, 2, "log"), "playout": ["random", "mast"]})
        tuner = Tuner("uct", space, seed)
        tuner.run(Simulated(seed), "", Nim(), None, 30, Options(), int)
        best, response = tuner.recommendation()
        assert best["playout"] == "mast"
        fitted.append(best["c"])
        luckiest.append(max(tuner.trials, key=lambda trial: trial["merit"])["settings"]["c"])
    errors = [np.abs(np.log(np.array(found) / 0.5)).mean() for found in (fitted, luckiest)]
    assert errors[0] < min(0.15, errors[1] / 2)
    assert max(point["fitted"] for point in response["c"]) == pytest.approx(0.66, abs=0.04)


def test_tune_finds_the_setting_that_matters_and_extends_its_trials(tmp_path, work):
    run = ("kalah", "uct", "uct:iterations=30", {"iterations": [2, 300], "c": "0.5..2"})
    options = {"games": 10, "confirm": 40, "seed": 1, "workers": 1}
    mcts.tune(*run, trials=4, out=tmp_path, **options)
    work.clear()
    result = mcts.tune(*run, trials=6, out=tmp_path, **options)
    assert work.count(10) == 2 and result.trials == mcts.tune(*run, trials=6, **options).trials
    assert result.settings["iterations"] == 300 and result.confirmation.score_low > 0.5
    assert len(pandas.read_csv(tmp_path / "trials.csv")) == 6


def test_compare_resumes_to_the_uninterrupted_result(tmp_path, work):
    def compared(runs, **options):
        found = mcts.compare("maximin", "uct", budget=[20, 50], runs=runs, **{"seed": 1} | options)
        return found.to_dataframe().drop(columns="seconds_per_run").to_dict()

    assert compared(100, out=tmp_path) == compared(100, out=tmp_path, seed=None)
    assert compared(300, out=tmp_path) == compared(300) and work == [2, 0, 4, 5]
    with pytest.raises(mcts.InputError, match=r"it has budget=\[20, 50\], not \[9\]"):
        mcts.compare("maximin", "uct", budget=9, out=tmp_path)
    (tmp_path / "progress.json").write_text("[{}, 3]")
    with pytest.raises(mcts.InputError, match="is damaged"):
        compared(300, out=tmp_path)


def test_profile_resumes_to_the_uninterrupted_result(tmp_path, work):
    run = {"game": "kalah", "agent": "uct:iterations=20", "doublings": 1, "seed": 1}
    mcts.profile(**run, games=4, out=tmp_path)
    resumed = mcts.profile(**run, games=10, out=tmp_path)
    assert work == [4, 4, 6, 6] and resumed == mcts.profile(**run, games=10)


def test_a_matchs_games_are_read_without_a_folder(tmp_path, monkeypatch):
    run = ("bandit:example=notes", "random", "random:name=b", 6)
    kept, stored = mcts.match(*run, seed=1), mcts.match(*run, seed=1, out=tmp_path)
    tables = [
        r.to_dataframe().drop(columns="seconds_0")
        for r in (pickle.loads(pickle.dumps(kept)), stored)
    ]
    assert tables[0].equals(tables[1]) and kept.records[-1]["number"] == len(kept.records) == 6
    assert tables[0].groupby("agent_0").reward_0.mean()["random"] == pytest.approx(kept.mean_reward)
    monkeypatch.setattr(game_lists, "_MOST_KEPT_BYTES", 1)
    with pytest.raises(mcts.InputError, match="keeps only its first 2 games"):
        mcts.match(*run, workers=1).to_dataframe()


def test_every_result_is_a_table_and_a_figure(tmp_path):
    agent = "uct:iterations=8"
    for result, column, rows in (
        (mcts.match(Nim(), agent, "random", 2, out=tmp_path), "winner", 2),
        (mcts.tournament(Nim(), agent, "random", "random", games=2), "elo", 3),
        (mcts.replay(tmp_path, 1), "value", len(mcts.replay(tmp_path, 1).boards) - 1),
        (mcts.analyse(Nim(), agent), "visits", 3),
        (mcts.solve(Nim()), "value", 3),
        (mcts.check(Nim(), 2, games=2, speed=False), "figure", 3),
        (mcts.compare("maximin", "uct", budget=9, runs=2), "error", 1),
        (mcts.profile(Nim(), agent, games=2, doublings=1), "value", 7),
    ):
        assert len(result.to_dataframe()[column]) == rows
        assert result.plot().axes[0].has_data()
