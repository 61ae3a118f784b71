"""The package works where users really run it."""

import os
import site
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
NIM = """
class Nim:
    def initial_state(self): return 10, 0
    def player(self, state): return state[1]
    def legal_moves(self, state): return [take for take in (1, 2, 3) if take <= state[0]]
    def play(self, state, move): return state[0] - move, 1 - state[1]
    def reward(self, state, player): return float(player != state[1])

class Careful:
    def choose(self, node, rng):
        return max(node.children, key=lambda child: child.mean + 3 / (child.visits + 0.01))
"""
WORK = """
agents = [mcts.MCTS(Careful(), iterations=100), "random"]
cup = mcts.tournament(Nim(), agents, games=8, workers=2, seed=1, opening_plies=0)
trial = mcts.compare(Nim(), Careful(), budget=1, runs=2, workers=2)
print(cup.standings[0].agent, cup.forfeits, trial.runs)
"""


def test_a_script_needs_no_main_guard(tmp_path, python):
    (tmp_path / "rules.py").write_text(NIM)
    (tmp_path / "script.py").write_text(f"import mcts\nfrom rules import *\nprint('once')\n{WORK}")
    assert python("script.py").out == "once\nCareful:iterations=100 0 2\n"


def test_an_agent_may_unpickle_the_scripts_classes_and_look_up_its_globals(tmp_path, python):
    agent = """
import pickle, mcts
class Model: take = 1
class Agent:
    def start_up(self, game): self.model = pickle.loads(SAVED)
    def search(self, game, state, seed): return globals()["take" + "_of"](self.model)
def take_of(model): return model.take
SAVED = pickle.dumps(Model())
print(mcts.match(Nim(), Agent(), "random", 2).forfeits)
"""
    (tmp_path / "script.py").write_text(NIM + agent)
    assert python("script.py").out == "{}\n"


@pytest.mark.long
def test_a_notebook_may_redefine_its_classes(tmp_path):
    prize = (
        "@mcts.compiled\nclass Prize(NamedTuple):\n"
        "    def initial_state(self): return 0\n"
        "    def player(self, state): return 0\n"
        "    def legal_moves(self, state): return range(1 - state)\n"
        "    def play(self, state, move): return 1\n"
        "    def reward(self, state, player): return {}\n"
        "print(mcts.solve(Prize()).value, mcts.check(Prize(), games=1, speed=False).ok)"
    )
    cells = [
        f"import mcts\nfrom typing import NamedTuple\n{NIM}{WORK}",
        NIM.replace("!=", "==")
        + "(row,) = mcts.compare(Nim(), 'uct', budget=2000, runs=2).results\n"
        + "print(row.leaf_samples['1'] > 1000)",
        prize.format(0.25),
        prize.format(0.75),
        "cup",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, timeout=200, resources={"metadata": {"path": tmp_path}}).execute()
    printed = [
        "".join(o.text for o in cell.outputs if o.get("name") == "stdout")
        for cell in notebook.cells
    ]
    assert printed[:4] == ["Careful:iterations=100 0 2\n", "True\n", "0.25 True\n", "0.75 True\n"]
    assert "95% interval" in notebook.cells[-1].outputs[0].data["text/html"]


def test_the_wheel_runs_outside_the_checkout_and_changes_nothing_there(tmp_path):
    def run(*command, **options):
        return subprocess.run(
            [*map(str, command)], check=True, capture_output=True, text=True, **options
        )

    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    installed = tmp_path / "installed"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--target",
        installed,
        *tmp_path.glob("*.whl"),
    )
    files = sorted(installed.rglob("*"))
    # With -S, Python sees the dependencies but not the checkout's editable install.
    path = os.pathsep.join([str(installed), *site.getsitepackages()])
    job = "import mcts; print(mcts.__file__, mcts.match('kalah', 'uct', 'uct', 4, out='r').games)"
    done = run(sys.executable, "-S", "-c", job, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path})
    assert done.stdout == f"{installed}/mcts/__init__.py 4\n"
    assert "<table" in (tmp_path / "r" / "report.html").read_text()
    assert sorted(installed.rglob("*")) == files
