import io
import sys

import pytest

import mcts
from mcts.specs import registry


def test_match_prints_the_fixed_keys_as_strict_json(cli):
    found = cli(
        "match", "Mancala", "UCT:Iterations=200", "random", "--games", 6, "--seed", 1, "--json"
    ).json
    assert (found["games"], found["wins"], found["score"], found["seed"]) == (6, 6, 1, 1)
    assert found["elo"] is found["elo_high"] is None
    assert {
        "draws",
        "losses",
        "score_low",
        "score_high",
        "elo_low",
        "iterations",
        "seconds",
    } <= found.keys()


def test_a_drawn_seed_is_reported_and_repeats_the_result(cli):
    command = ("analyse", "kalah", "uct", "--moves", "3, 6 1", "--json")
    first = cli(*command).json
    assert cli(*command, "--seed", first["seed"]).json["moves"] == first["moves"]
    assert first["move"] in [move["move"] for move in first["moves"]] == ["1", "2", "4", "5"]


def test_a_tournament_is_recorded_reported_and_replayed(cli, tmp_path):
    played = cli(
        "tournament",
        "kalah",
        "uct:c=0.5/1,iterations=20",
        "random",
        "--games",
        4,
        "--out",
        tmp_path,
        "--json",
    ).json
    assert played["games"] == 12 and played["standings"][-1]["agent"] == "random"
    assert cli("report", tmp_path, "--json").json["standings"] == played["standings"]
    assert "Result (finished)" in cli("replay", tmp_path, 12).out
    assert "holds 12 games" in cli("replay", tmp_path, 13).err


@pytest.mark.parametrize(
    "text", ["4 1\n\n2\n", '\ufeff# mine\r\n"4,1"\r\n;;\r\n2;;', "My positions\n\nmoves\n4\t1\n2"]
)
def test_positions_come_one_to_a_line_however_they_were_saved(cli, tmp_path, text):
    (tmp_path / "positions.txt").write_bytes(text.encode())
    lines = cli(
        "solve", "kalah:pits=4,seeds=2", "--positions", tmp_path / "positions.txt", "--json"
    ).lines
    expected = [mcts.solve("kalah:pits=4,seeds=2", moves=moves).margin for moves in ("4 1", "2")]
    assert [line["margin"] for line in lines] == expected


def test_analyse_shows_and_plots_the_top_of_the_tree(cli, tmp_path):
    shown = cli(
        "analyse", "kalah", "uct", "--depth", 2, "--plot", tmp_path / "tree.png", "--seed", 1
    )
    assert "Principal line" in shown.out and (tmp_path / "tree.png").read_bytes().startswith(
        b"\x89PNG"
    )


def test_list_names_everything(cli):
    listed = cli("list", "--json").json
    assert [entry["name"] for entry in listed["tree_policies"]] == list(
        registry.names(registry.POLICY)
    )
    assert "empty_capture=false" in cli("list").out


def test_play_takes_hints_mistakes_and_undo(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("undo\n9\nhint\n1\nundo\n3\n6\nquit\n"))
    played = cli("play", "kalah", "uct", "--hints", "uct", "--seed", 1, "--json")
    assert played.json["moves"][:2] == ["3", "6"] and played.json["rewards"] is None
    for expected in (
        "no move of yours to undo",
        "'9' is not legal",
        "Hint",
        "Player 1 (uct) plays",
        "Visits",
    ):
        assert expected in played.err


def test_profile_measures_a_known_game(cli, tmp_path):
    found = cli(
        "profile",
        "kalah:pits=4,seeds=2",
        "uct:iterations=2000",
        "--games",
        20,
        "--doublings",
        1,
        "--seed",
        1,
        "--out",
        tmp_path,
        "--json",
    ).json
    assert found["first_player_score"]["value"] > 0.9  # it is a win by 6
    assert (
        found["length"]["low"] <= found["length"]["value"] and 2 <= found["branching"]["value"] <= 4
    )
    assert (tmp_path / "profile.png").exists()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("match kalha uct uct", "unknown game 'kalha'; did you mean 'kalah'?"),
        ("match kalah uct tompson", "did you mean 'thompson'?"),
        ("match kalah uct:iteratons=5 uct", "did you mean 'iterations'?"),
        ("match kalah uct:playout=mast,playout.temp=1 uct", "did you mean 'temperature'?"),
        ("match kalah uct:iterations=0 uct", "iterations must be"),
        ("match kalah uct:iterations=-3 uct", "iterations must be"),
        ("match kalah uct:iterations=nan uct", "iterations must be"),
        ("match kalah uct:seconds=nan uct", "seconds must be"),
        ("match kalah uct:seconds=0 uct", "seconds must be"),
        ("match kalah uct:c uct", "should be key=value"),
        ("match kalah uct uct --games 0", "games must be"),
        ("match kalah uct uct --games many", "--games"),
        ("match kalah uct uct --sprt 5,0", "E0 below E1"),
        ("match kalah uct uct --opening-plies 500", "use fewer"),
        ("match kalah uct", "Missing argument"),
        ("match kalah:pits=9 uct uct", "pits must be a whole number from 1 to 8"),
        ("match hex:size=14 uct uct", "from 2 to 13"),
        ("match maximin:depth=30,branching=10 uct uct", "past the limit"),
        ("match pig alphabeta uct", "without chance"),
        ("match connect-four uct:playout=past uct", "predicates"),
        ("match hex uct:cutoff=4 uct", "heuristic"),
        ("match kalah human uct", "mcts play"),
        ("match kalah:seeds=3 openspiel uct", "OpenSpiel has no game"),
        ("match nowhere.py::Nim uct uct", "no file nowhere.py"),
        ("match openspiel:game=crazy_eights uct uct", "cannot resample"),
        ("match openspiel:game=goofspiel uct openspiel", "simultaneous moves"),
        ("solve kuhn-poker --moves Q,K", "hidden information"),
        ("match hearts alphabeta uct", "hidden information"),
        ("match hearts uct:solver=true uct", "solver cannot be used"),
        ("match hearts uct:reuse=true uct", "reuse cannot be used"),
        ("match hearts uct:backup=max uct", "backup other than mean"),
        ("match hearts uct:observers=single,batch=2 uct", "takes no batch"),
        ("match hearts uct:observers=both uct", "single"),
        ("match kalah uct:determinisations=4 uct", "need hidden information"),
        ("match hearts uct engine:command=cat", "told every move"),
        ("solve gaussian-bandit", "outcomes are sampled"),
        ("match gaussian-bandit uct uct --sprt 0,10", "reward_range"),
        ("compare gaussian-bandit uct --budget 9 --means 1,2", "2 means for 5 moves"),
        ("analyse gaussian-bandit uct --moves 1", "as in 1@1"),
        ("match openspiel:game=morpion_solitaire uct uct", "copying its states"),
        ("tournament kalah uct", "2 to 1,000 agents"),
        ("analyse kalah uct --moves 3,3", "move 2: '3' is not legal"),
        ("analyse kalah:pits=1,seeds=1 uct --moves 1", "the game is over"),
        ("analyse pig uct --moves roll", "chance moves next"),
        ("compare bandit:means=0.5/1.5 uct --budget 9", "the mean of arm 1"),
        ("compare bandit:arms=1@0.5+0@0.4 uct --budget 9", "arm 0 sum to 0.9"),
        ("compare maximin time-division:child=201 --budget 600", "child=201"),
        ("compare maximin uct", "either a budget or a confidence"),
        ("compare maximin uct --budget 10,0", "budget must be"),
        ("compare kalah uct --confidence 0.9", "two-level"),
        ("report nowhere", "not a run folder"),
        ("tune kalah uct uct d=1..2", "unknown setting"),
    ],
)
def test_bad_input_gets_a_short_error_that_names_the_cause(cli, command, cause):
    outcome = cli(*command.split())
    assert (outcome.code, outcome.out) == (2, "")
    assert cause in outcome.err and len(outcome.err.splitlines()) == 1


@pytest.mark.parametrize(
    "spec",
    [
        "uct",
        "thompson:prior=2/3,playout=mast,playout.decay=0.5,seconds=0.05",
        "time-division:policy=ttts,policy.beta=0.3",
        "flat-ucb:depth=3",
        "alphabeta:depth=4",
    ],
)
def test_a_spec_survives_loading(spec):
    assert mcts.spec_of(mcts.load_agent(spec)) == spec


def test_help_imports_nothing_heavy(python):
    code = "import sys, mcts.cli.main; print({'numpy', 'numba'} & set(sys.modules))"
    assert python("-c", code).out == "set()\n"
