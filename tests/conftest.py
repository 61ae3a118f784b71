import json
import os
import signal
import subprocess
import sys

import pytest
from hypothesis import settings

from mcts.cli.main import main

# A shell starts background jobs with Ctrl-C ignored, and their children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call():
    """Workers start afresh when the environment changes, and pytest changes this for each test."""
    os.environ["PYTEST_CURRENT_TEST"] = "any"


def pytest_collection_modifyitems(items):
    """The longest file starts first, and short ones end the run, so that no core waits."""
    folders = ["tests", "search", "compile", "arena", "policies", "lab", "cli", "exact", "games"]
    items.sort(key=lambda item: folders.index(item.path.parent.name))


class Outcome:
    def __init__(self, code, out, err):
        self.code, self.out, self.err = code, out, err

    @property
    def lines(self):
        assert self.code == 0, self.err
        return [json.loads(line, parse_constant=pytest.fail) for line in self.out.splitlines()]

    @property
    def json(self):
        (only,) = self.lines
        return only


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command line in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["mcts", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def python(tmp_path):
    """Runs Python in a new process, in the test's folder."""

    def run(*arguments, **options):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", cwd=tmp_path, timeout=200, **options
        )
        return Outcome(done.returncode, done.stdout, done.stderr)

    return run
