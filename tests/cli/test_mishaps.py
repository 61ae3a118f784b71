"""Interruptions, damage and odd terminals lose nothing and end in no traceback."""

import copy
import json
import os
import shutil

import pytest

import mcts
from mcts.workers.pool import Pool


def interrupt_after(monkeypatch, batches):
    """As if Ctrl-C came while waiting for the batch after these."""
    results, left = Pool.results, iter(range(batches))

    def some(*arguments):
        for batch in results(*arguments):
            if next(left, None) is None:
                raise KeyboardInterrupt
            yield batch

    monkeypatch.setattr(Pool, "results", some)


@pytest.mark.parametrize(
    ("command", "count", "file"),
    [
        ("compare maximin uct --budget 100 --runs 100000", "runs", "results.csv"),
        ("profile kalah uct:iterations=50 --games 100000", "games", "profile.png"),
        ("match kalah random random --games 100000", "games", "standings.csv"),
    ],
)
def test_ctrl_c_keeps_and_prints_what_is_done(cli, monkeypatch, tmp_path, command, count, file):
    interrupt_after(monkeypatch, 2)
    outcome = cli(*command.split(), "--json", "--out", tmp_path)
    found = json.loads(outcome.out)
    assert (outcome.code, found["interrupted"]) == (130, True) and 0 < found[count] < 100_000
    assert (tmp_path / file).exists()


def test_an_interrupted_tuning_keeps_its_trials(monkeypatch):
    interrupt_after(monkeypatch, 3)
    with pytest.raises(KeyboardInterrupt, match="fitted to 3 trials") as stop:
        mcts.tune("kalah", "uct:iterations=5", "random", {"c": (0.1, 2)}, games=2, workers=1)
    assert len(stop.value.result.trials) == 3 and stop.value.result.confirmation is None


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    mcts.match("tic-tac-toe", "random", "random", 2, sprt=(0, 10), seed=1, out=folder)
    return folder


def damaged(data):
    """Every copy with one value, at any depth, replaced or left out."""
    yield from (None, "text", -1, [], {}, [[]], float("nan"))
    keys = data if isinstance(data, dict) else range(len(data[:2])) if type(data) is list else ()
    for key in keys:
        for value in damaged(data[key]):
            changed = copy.copy(data)
            changed[key] = value
            yield changed
        del (changed := copy.copy(data))[key]
        yield changed


@pytest.mark.parametrize("name", ["run.json", "games.jsonl", "boards.json"])
def test_a_damaged_file_gives_a_result_or_a_message(run, tmp_path, name):
    folder = shutil.copytree(run, tmp_path / "copy")
    settings = (run / "run.json").read_text()
    (folder / "run.json").write_text(settings.replace('"spec": "tic-tac-toe"', '"spec": "Mine"'))
    text = (folder / name).read_text()
    first, rest = text.split("\n", 1) if name == "games.jsonl" else (text, "")
    refused = 0
    for each in [*map(json.dumps, damaged(json.loads(first))), "[" * 100_000, first[:40]]:
        (folder / name).write_text(f"{each}\n{rest}")
        try:
            assert str(mcts.replay(folder, 1)) and str(mcts.report(folder))
        except mcts.InputError:
            refused += 1
    assert (refused > 0) == (name != "boards.json")


def test_escape_characters_do_not_reach_the_terminal(cli, run, tmp_path):
    folder, escape = shutil.copytree(run, tmp_path / "copy"), r"\u001b[2J"
    for name in ("run.json", "games.jsonl"):
        (folder / name).write_text((run / name).read_text().replace("random", escape))
    (tmp_path / "odd.py").write_text(
        "from tests.toys import Nim\nclass Odd(Nim):\n"
        f"    def move_name(self, state, move): return '{escape}' + str(move)\n"
    )
    odd = f"{tmp_path}/odd.py::Odd"
    for command in (
        ("report", folder),
        ("replay", folder, 1),
        ("analyse", odd, "uct"),
        ("analyse", odd, "uct", "--moves", "9"),
        ("play", odd, "random", "random"),
    ):
        outcome = cli(*command)
        assert "?[2J" in outcome.out + outcome.err and "\x1b" not in outcome.out + outcome.err


def test_output_to_a_file_works_in_the_encoding_of_windows(python):
    windows = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}}
    shown = python("-m", "mcts", "play", "kalah", "uct", "random", **windows)
    assert shown.code == 0 and "╭" in shown.out
    code = "import mcts; print(mcts.analyse('kalah', 'uct')); mcts.play('kalah', 'uct', 'random')"
    assert python("-c", code, errors="replace", **windows).code == 0


FAULTS = """
import sys
from tests.toys import Nim

class Rare(Nim):
    calls = 0
    def reward(self, state, player):
        self.calls += 1
        return super().reward(state, player) if self.calls < 400 else self.slip()
class GivesNone(Rare):
    def slip(self): return None
class Exits(Rare):
    def slip(self): sys.exit(0)
class NoSeed:
    def search(self, game, state): return 1
class Junk:
    def new_memory(self): return "none"
    def choose(self, game, state, moves, memory, rng): return moves[0]
def evaluate(states): return [0.5] * len(states), 3
"""


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("analyse f.py::GivesNone uct", "f.py, line 7: reward() gave None"),
        ("match f.py::GivesNone uct uct", "f.py, line 7: reward() gave None"),
        ("analyse f.py::Exits uct", "f.py, line 13: SystemExit"),
        ("compare f.py::Exits uct --budget 900 --runs 2", "f.py, line 13: SystemExit"),
        ("match kalah f.py::NoSeed uct", "f.py, line 15: search() of this agent must take"),
        ("profile kalah uct:playout=f.py::Junk", "could not convert string"),
        ("analyse f.py::Nim puct:evaluator=f.py::evaluate", "'int' has no len"),
    ],
)
def test_a_fault_in_users_code_ends_in_one_line(cli, tmp_path, monkeypatch, command, cause):
    (tmp_path / "f.py").write_text(FAULTS)
    monkeypatch.chdir(tmp_path)
    outcome = cli(*command.split())
    assert outcome.code == 2 and cause in outcome.err.splitlines()[-1]
    assert "Traceback" not in outcome.err
