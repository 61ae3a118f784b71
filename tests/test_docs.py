"""The examples in the docs run, and the reference names everything."""

import io
import re
import shlex
import sys
from pathlib import Path

import pytest

import games
import mcts

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(
        r"^```(python|sh|toml)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    """A block that starts with `# name.py` or `# name.toml` is saved as that file."""
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in blocks(page):
        if file := re.match(r"# (\w+\.(py|toml))\n", code):
            (tmp_path / file[1]).write_text(code)
        elif language == "python":
            exec(code, names)
        else:
            for program, *arguments in (
                shlex.split(line, comments=True) for line in code.splitlines()
            ):
                assert program in ("mcts", "scripts/run")
                monkeypatch.setattr(sys, "stdin", io.StringIO("1\nhint\nquit\n"))
                outcome = cli(*arguments)
                assert outcome.code == 0 and "FORFEITS" not in outcome.out, outcome.err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if heading:
            assert f"# {heading.replace('-', ' ')}\n" in path.read_text().lower().replace("-", " ")


def test_the_long_experiment_is_a_valid_command(cli, monkeypatch, tmp_path):
    page = (ROOT / "docs" / "experiments.md").read_text()
    command = re.search(r"```text\nmcts (ladder.*?)```", page, re.DOTALL)[1].replace("\\\n", "")
    rungs = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("mcts.lab.rungs.Climb.measure", lambda *each: rungs.append(each))
    assert cli(*shlex.split(command)).code == 0 and len(rungs) == 9 * 5


def test_the_reference_has_every_public_name_and_key():
    words = set(re.findall(r"[\w-]+", (ROOT / "docs" / "reference.md").read_text()))
    listing = mcts.list_names()
    entries = [entry for kind in listing.kinds.values() for entry in kind]
    keys = {key for entry in entries for key in (entry["name"], *entry["settings"])}
    assert {*mcts.__all__, *games.__all__, *keys, *listing.mcts_keys} - words == set()
