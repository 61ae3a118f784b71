import csv
import shutil
from pathlib import Path

import pytest

import mcts
from mcts.arena.tournament_file import read_tournament
from tests.toys import Nim

NAMES = ["</script><script>document.title='owned'</script>", "=1+1", "[bold]"]
EXAMPLES = sorted((Path(__file__).parents[2] / "scripts").glob("**/*.toml"))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    mcts.tournament(
        "kalah", [mcts.RandomAgent(name=name) for name in NAMES], games=4, seed=1, out=folder
    )
    return folder


def test_names_stay_text_in_csv_and_in_the_terminal(run):
    rows = list(csv.DictReader((run / "standings.csv").read_text().splitlines()))
    assert {row["agent"] for row in rows} == {NAMES[0], "'=1+1", "[bold]"}
    result = mcts.report(run)
    assert all(name in str(result) for name in NAMES)
    assert "<script>" not in result._repr_html_()


def test_a_slip_in_a_picture_costs_only_the_boards(tmp_path):
    class Smudged(Nim):
        def picture(self, state):
            return ["XO"]

    result = mcts.match(Smudged(), "random", "random", 2, out=tmp_path)
    assert "must return an mcts.Picture" in str(result) and result.games == 2
    assert "must return an mcts.Picture" in (tmp_path / "report.html").read_text()


def test_report_rebuilds_everything_from_settings_and_games(run, tmp_path):
    for name in ("run.json", "games.jsonl"):
        shutil.copy(run / name, tmp_path)
    mcts.report(tmp_path)
    for name in ("report.html", "standings.csv", "crosstable.csv"):
        assert (tmp_path / name).read_bytes() == (run / name).read_bytes()


def test_a_folder_from_elsewhere_runs_no_code(run, tmp_path):
    (tmp_path / "trap.py").write_text(f"open({str(tmp_path / 'sprung')!r}, 'w')")
    shutil.copy(run / "games.jsonl", tmp_path)
    settings = (
        (run / "run.json")
        .read_text()
        .replace('"spec": "kalah"', f'"spec": "{tmp_path.as_posix()}/trap.py::X"')
    )
    (tmp_path / "run.json").write_text(settings)
    mcts.report(tmp_path)
    assert mcts.replay(tmp_path, 1).boards == [] and not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("run.json", '"format": 4', '"format": 5', "has format 5"),
        ("games.jsonl", '{"number":3,', "{", "line 3"),
    ],
)
def test_a_newer_or_damaged_folder_is_explained(run, tmp_path, name, old, new, message):
    copy = shutil.copytree(run, tmp_path / "copy")
    (copy / name).write_text((run / name).read_text().replace(old, new))
    with pytest.raises(mcts.InputError, match=message):
        mcts.report(copy)


def test_a_toml_file_gives_grids_several_games_and_a_gauntlet(tmp_path):
    (tmp_path / "cup.toml").write_text(
        'game = ["kalah", "kalah:pits=4"]\ngames = 2\nGauntlet = true\nopening-plies = 1\n'
        '[each]\niterations = 20\n[[agents]]\nspec = "random"\n'
        '[[agents]]\nspec = "uct"\nc = [0.5, 2]\n'
        '[[agents]]\nspec = "uct"\nname = "m, n"\nplayout = "mast"\n"playout.temperature" = [0.2]\n'
    )
    result = mcts.tournament(tmp_path / "cup.toml", seed=1)
    assert {row.agent: row.games for row in result.standings} == {
        "random": 12,
        "uct:c=0.5,iterations=20": 4,
        "uct:c=2,iterations=20": 4,
        "m, n playout.temperature=0.2": 4,
    }
    assert [part.games for part in result.by_game] == [6, 6]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('game = "kalah"\nagents = ["uct"]\nsead = 1', "unknown key 'sead'; did you mean 'seed'"),
        (
            'game = "kalah"\n[[agents]]\nspec = "uct"\niteratons = 5',
            "'iteratons'; did you mean 'iterations'",
        ),
        ('game = "kalah"\nagents = ["uct"]\n[each]\niteratons = 5', "'iteratons'"),
        ('game = "kalah"\n[[agents]]\nspek = "uct"', "spek"),
        ('games = ["kalah"]', "name the games under `game`"),
        ("game = kalah", "line 1"),
    ],
)
def test_a_mistake_in_a_toml_file_is_named(tmp_path, text, message):
    (tmp_path / "cup.toml").write_text(text)
    with pytest.raises(mcts.InputError, match=message):
        mcts.tournament(tmp_path / "cup.toml")


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_the_example_tournaments_are_playable(path):
    options = read_tournament(path)
    assert len(options["agents"]) > 1
    for game in options["game"]:
        for agent in options["agents"]:
            agent.check(mcts.load_game(game))
