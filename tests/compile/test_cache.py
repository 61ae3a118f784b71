"""Compiled code is cached, and never stale."""

import os
import subprocess
import sys
import traceback
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import mcts
from mcts.compile import kernels
from mcts.compile.layouts import INT
from mcts.specs.user_files import load_from_file

SCRIPT = """
import sys
from mcts.compile.kernels import announcing, bind
from mcts.compile.layouts import INT
from mcts.specs.user_files import load_from_file

def ask(rules, x):
    return rules.value(x)

with announcing(lambda: "the rules"):
    print(bind(ask, load_from_file("rules.py", "Rules")(), INT)(10))
"""
RULES = """
from typing import NamedTuple
import helpers, mcts
from helpers import double

@mcts.compiled
class Rules(NamedTuple):
    def value(self, x):
        return double(x) + helpers.BONUS + 100
"""
HELPERS = "BONUS = 1\nFACTORS = [2]\ndef double(x):\n    return FACTORS[0] * x\n"


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name, text in (("main.py", SCRIPT), ("rules.py", RULES), ("helpers.py", HELPERS)):
        (tmp_path / name).write_text(text)
    monkeypatch.setenv("MCTS_CACHE", str(tmp_path / "cache"))
    return tmp_path


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_a_second_run_is_warm_and_every_edit_takes_effect(project, python):
    runs = [python("main.py"), python("main.py")]
    assert [(run.out, "Compiling the rules" in run.err) for run in runs] == [
        ("121\n", True),
        ("121\n", False),
    ]
    for name, old, new, value in (
        ("rules.py", "100", "200", 221),
        ("helpers.py", "= 1", "= 5", 225),
        ("helpers.py", "[2]", "[3]", 235),
    ):
        edit(project / name, old, new)
        assert python("main.py").out == f"{value}\n"


def test_processes_may_fill_an_empty_cache_at_once(project):
    options = {"cwd": project, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    runs = [subprocess.Popen([sys.executable, "main.py"], **options) for _ in range(8)]
    outputs, notices = zip(*(run.communicate() for run in runs))
    assert outputs == ("121\n",) * 8 and "".join(notices).count("Compiling") == 1


def test_a_damaged_or_unwritable_cache_only_costs_time(project, python):
    python("main.py")
    for path in (project / "cache").glob("*.bin"):
        os.truncate(path, 500)
    assert python("main.py").out == "121\n"
    assert (
        python("main.py", env=os.environ | {"MCTS_CACHE": str(project / "main.py" / "x")}).out
        == "121\n"
    )


def ask(rules, x):
    return rules.value(x)


def test_edits_take_effect_within_one_process(project):
    assert value_in_this_process(project) == 121
    edit(project / "helpers.py", "= 1", "= 7")
    assert value_in_this_process(project) == 127


PRIZE = np.array([0.25])


@mcts.compiled
class Prize(NamedTuple):
    def initial_state(self):
        return 0

    def player(self, state):
        return 0

    def legal_moves(self, state):
        return range(1 - state)

    def play(self, state, move):
        return 1

    def reward(self, state, player):
        return PRIZE[0]


@pytest.mark.long
def test_a_changed_constant_reaches_an_agent_that_has_searched_before(monkeypatch):
    agent, game = mcts.MCTS(iterations=4), Prize()
    assert agent.search(game, 0).value == 0.25
    monkeypatch.setitem(globals(), "PRIZE", np.array([0.75]))
    assert agent.search(game, 0).value == 0.75
    PRIZE[0] = 0.5
    assert agent.search(game, 0).value == 0.5


def test_new_settings_compile_nothing(monkeypatch):
    mcts.analyse("kalah", "uct")
    monkeypatch.setattr(kernels, "_load", lambda *_: pytest.fail("needed other code"))
    game = mcts.load_game("kalah:pits=8,seeds=12,empty_capture=true")
    assert mcts.analyse(game, mcts.MCTS(mcts.UCT(c=1), iterations=9, memory=5)).iterations == 9


@pytest.mark.long
@pytest.mark.parametrize("processor", [{"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}])
def test_code_for_a_generic_processor_gives_the_same_search(python, processor):
    command = ("-m", "mcts", "analyse", "kalah", "uct:playouts=8", "--seed", 1, "--json")
    assert (
        python(*command, env=os.environ | processor).json["moves"] == python(*command).json["moves"]
    )


CONSTANTS = """
from typing import NamedTuple
import numba, numpy as np, mcts

LARGE = np.arange(200_000) * 3
STRIDED = (np.arange(10)[::2], 0)
PART, TURN = slice(0, 2), 5j

@mcts.compiled
class Rules(NamedTuple):
    def value(self, x):
        return LARGE[x] + STRIDED[0][PART].sum() + int(TURN.imag) + self.more(x)
    def more(self, x, *, bonus=100):
        return bonus
"""


def test_large_and_strided_arrays_and_odd_constants_are_cached_rightly(project, python):
    (project / "rules.py").write_text(CONSTANTS)
    runs = [python("main.py"), python("main.py")]
    assert [(run.out, "Compiling" in run.err) for run in runs] == [("137\n", 1), ("137\n", 0)]
    for old, new, value in (("* 3", "* 4", 147), ("0, 2", "0, 3", 151), ("5j", "6j", 152)):
        edit(project / "rules.py", old, new)
        assert value_in_this_process(project) == value
    edit(project / "rules.py", "=100", "=200")
    assert value_in_this_process(project) == 252


def value_in_this_process(project):
    rules = load_from_file(str(project / "rules.py"), "Rules")
    return kernels.bind(ask, rules(), INT)(10)


@pytest.mark.parametrize(
    "decorator", ["njit('i8(i8)')", "vectorize(['i8(i8)'])", "cfunc('i8(i8)')"]
)
def test_a_helper_that_numba_compiled_is_never_cached(project, decorator):
    (project / "helpers.py").write_text(
        f"import numba\nBONUS = 1\n@numba.{decorator}\ndef double(x):\n    return 2 * x\n"
    )
    assert value_in_this_process(project) == 121
    edit(project / "helpers.py", "2 * x", "3 * x")
    assert value_in_this_process(project) == 131
    assert not list(project.glob("cache/*.bin"))


def test_an_error_in_cached_code_names_the_line_where_it_now_stands(project):
    edit(project / "helpers.py", "FACTORS[0]", "FACTORS[x]")
    for line in (4, 6):
        with pytest.raises(IndexError) as raised:
            value_in_this_process(project)
        assert traceback.extract_tb(raised.tb)[-1].lineno == line
        edit(project / "helpers.py", "BONUS", "\n\nBONUS")
    assert len(list(project.glob("cache/*.bin"))) == 1


def test_changes_within_a_process_take_effect():
    tables, scale = (np.array([1]), [2]), 3

    class Base:
        offset = 1000

    @mcts.compiled
    @dataclass(frozen=True)
    class Rules(Base):
        def value(self, x):
            return tables[0][0] + 10 * tables[1][0] + 100 * scale + self.offset

    def value():
        return kernels.bind(ask, Rules(), INT)(0)

    assert value() == 1321
    tables[0][0] = 4
    assert value() == 1324
    tables[1][0] = 5
    assert value() == 1354
    scale = 6
    assert value() == 1654
    Rules.offset = 7000
    assert value() == 7654
