"""Other programs as agents, and our agents as such programs."""

import io
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import uuid

import chess
import psutil
import pytest

import mcts
from mcts.agents import protocols
from tests.toys import First, Nim

if sys.platform == "win32":
    pytest.skip("these engines fork and send signals", allow_module_level=True)

# Takes one in Nim. It starts a child and a detached grandchild, and then shows its fault.
ENGINE = """
import os, subprocess, sys, time
fault, mark = sys.argv[1:]
out = sys.stderr if "errors" in fault else sys.stdout
sleep = f"import os, time; os.fork() and os._exit(0); os.setsid(); time.sleep(600)  # {mark}"
for code in (sleep, sleep.partition("os.setsid(); ")[2].replace("time.", "__import__('time').")):
    subprocess.Popen([sys.executable, "-S", "-c", code])
for line in sys.stdin:
    word = line.split()[0]
    if word == "ugi" and fault != "dumb":
        print("option name Skill Level type spin default 1 min 0 max 5\\nugiok")
    elif word == "isready":
        print("readyok")
    elif word == "go":
        while fault.startswith("flood"):
            print("x" * 999, end="\\n" * (fault == "flood"), file=out)
        if fault == "kill":
            os.killpg(0, 9)
        if fault == "crash":
            raise KeyError("lost my notes")
        time.sleep(600 * (fault == "mute"))
        print("info nodes 12 score cp 400\\nbestmove", 9 if fault == "illegal" else 1)
"""


class Engines:
    def __init__(self, folder):
        self.path, self.mark = folder / "my engine.py", uuid.uuid4().hex
        self.path.write_text(ENGINE)

    def spec(self, fault, more=""):
        return f"engine:command='{self.path}' {fault} {self.mark},name=it{more}"

    def running(self):
        processes = psutil.process_iter(["cmdline"])
        return [p for p in processes if self.mark in " ".join(p.info["cmdline"] or ())]


@pytest.fixture
def engines(tmp_path):
    return Engines(tmp_path)


@pytest.mark.parametrize(
    ("fault", "options", "reason", "detail"),
    [
        ("mute", {"move_time": 0.01}, "overtime", "no bestmove"),
        ("mute", {"timeout": 1.5}, "hang", "no bestmove within 1.5 s"),
        ("dumb", {"timeout": 0.5}, "hang", "no ugiok"),
        ("flood", {}, "flood", "bytes and no bestmove"),
        ("flood-of-one-line", {}, "flood", "bytes and no bestmove"),
        ("flood-of-errors", {}, "flood", "bytes and no bestmove"),
        ("crash", {}, "crash", "exit code 1 before bestmove: KeyError: 'lost my notes'"),
        ("kill", {}, "crash", "exit code 137"),
        ("illegal", {}, "illegal move", "it chose '9'"),
    ],
)
def test_a_faulty_engine_forfeits_and_leaves_nothing(engines, fault, options, reason, detail):
    result = mcts.match(Nim(), engines.spec(fault), First(), 2, workers=2, **options)
    assert result.forfeits == {"it": {reason: 2}} and detail in result.forfeit_details["it"]
    assert engines.running() == []


def test_the_dialogue_is_ugi_and_is_logged(engines, tmp_path):
    spec = engines.spec("none", f",option.skill_level=3,log={tmp_path}/log")
    result = mcts.match(Nim(5), spec, First(), 2, moves="2", clock="9+0.5", workers=1)
    assert result.forfeits == {} and engines.running() == []
    assert result.records[1]["values"] == [None, 0.909, None, None]
    assert result.records[1]["iterations"] == [0, 12]
    lines = [line.split(" ", 3) for line in (tmp_path / "log").read_text().splitlines()]
    said = [text for _, engine, way, text in lines if way == ">" and engine == lines[-1][1]]
    assert said[:5] == [
        "ugi",
        "setoption name Skill Level value 3",
        "isready",
        "uginewgame",
        "isready",
    ]
    assert said[-3:] == [
        "position startpos moves 2",
        "go p1time 9000 p2time 9000 p1inc 500 p2inc 500",
        "quit",
    ]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_a_run_ends_its_engines(engines, stop):
    command = ["-m", "mcts", "match", "kalah", engines.spec("mute"), "random", "--workers", "1"]
    with subprocess.Popen([sys.executable, *command]) as run:
        while len(engines.running()) < 5:  # the run, the warden, the engine and its two
            assert run.poll() is None
            time.sleep(0.05)
        run.send_signal(stop)
    deadline = time.monotonic() + 20 * (stop == signal.SIGKILL)
    while engines.running() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert engines.running() == []


def test_a_mistake_in_an_engines_spec_stops_the_run_and_meets_no_shell(engines, cli, tmp_path):
    for spec, message in (
        ("engine:command=/no/such/engine", "no such file or program"),
        (f"engine:command={os.devnull}x; touch {tmp_path}/sprung", "no such file"),
        (engines.spec("none", ",option.Skil Level=1"), "did you mean 'Skill Level'"),
        (engines.spec("none", ",option.Skill Level=6"), "from 0 to 5, not 6"),
        (f"engine:command={sys.executable} missing.py", "no file missing.py"),
        (engines.spec("none", ",protocol=xboard"), "the choices are: uci, ugi"),
        (engines.spec("none", f",log={tmp_path}/no/log"), "cannot write the engine's log"),
    ):
        outcome = cli("tournament", "kalah", spec, "random")
        assert outcome.code == 2 and message in outcome.err
    shell = f"engine:command=echo $(touch {tmp_path}/sprung); touch {tmp_path}/sprung,name=it"
    assert mcts.match(Nim(), shell, First(), 2).forfeits == {"it": {"crash": 2}}
    assert not (tmp_path / "sprung").exists() and engines.running() == []


def test_a_file_finds_its_engine_beside_it_and_an_edited_engine_cannot_resume(engines, tmp_path):
    (tmp_path / "cup.toml").write_text(
        f'game = "{__file__}::Nim"\ngames = 2\n[[agents]]\nspec = "engine"\n'
        f'command = "\'my engine.py\' none {engines.mark}"\noption."Skill Level" = [1, 2]'
    )
    result = mcts.tournament(tmp_path / "cup.toml", out=tmp_path / "run")
    assert result.forfeits == 0 and len(result.standings) == 2
    engines.path.write_text(ENGINE + "# stronger")
    with pytest.raises(mcts.InputError, match="changed since it began"):
        mcts.tournament(tmp_path / "cup.toml", games=4, out=tmp_path / "run")


def test_many_engines_do_not_all_run_at_once(engines, tmp_path):
    engines.path.write_text(ENGINE.replace("    subprocess.Popen", "    len"))
    spec = engines.spec("none", f",log={tmp_path}/log")
    mcts.tournament(
        Nim(5), First(), *[spec] * 9, opening_plies=0, games=2, gauntlet=True, workers=1
    )
    running = itertools.accumulate(
        {"ugi": 1, "quit": -1}.get(line.split()[3], 0)
        for line in (tmp_path / "log").read_text().splitlines()
    )
    assert max(running) == 8


class Chess:
    def initial_state(self):
        return chess.Board("4k3/8/8/8/8/8/3Q4/4K2R w K - 0 1")

    def player(self, board):
        return int(board.turn == chess.BLACK)

    def legal_moves(self, board):
        return [] if board.is_game_over() else list(board.legal_moves)

    def play(self, board, move):
        after = board.copy()
        after.push(move)
        return after

    def reward(self, board, player):
        winner = board.outcome().winner
        return 0.5 if winner is None else float(winner == (player == 0))


STOCKFISH = shutil.which("stockfish") or shutil.which("/usr/games/stockfish")


@pytest.mark.skipif(not STOCKFISH and not os.environ.get("CI"), reason="needs stockfish")
def test_stockfish_mates_over_uci():
    spec = f"engine:command={STOCKFISH},protocol=uci,depth=8,option.Hash=4"
    won, other = mcts.match(Chess(), spec, "random", 2, opening_plies=0, seed=1).records
    assert (won["rewards"], won["values"][-1], other["forfeit"]) == ([1, 0], 1, None)


def test_our_engine_is_as_strong_as_the_agent_that_it_serves():
    served = "engine:command=(mcts engine kalah uct:c=1,iterations=60 --seed 1)"
    result = mcts.match("kalah", served, "uct:c=1,iterations=60", 200, seed=1, workers=1)
    assert result.forfeits == {} and result.score_low < 0.5 < result.score_high
    first = result.records[0]
    assert first["iterations"] == [60 * searches for searches in first["searches"]]


def answers(*commands, agent="uct", **options):
    output = io.StringIO()
    mcts.engine("kalah:pits=2,seeds=1", agent, seed=1, commands=commands, output=output, **options)
    return output.getvalue().splitlines()


def test_our_engine_answers_queries_as_the_rules_do():
    queries = ("query p1turn", "query gameover", "query result")
    lines = answers(
        *("position startpos moves 1", *queries),
        *("position fen 2 moves 1", *queries),
    )
    expected = ["false", "false", "none", "false", "true", "p1win"]
    assert lines == [f"response {answer}" for answer in expected]


def test_our_engine_keeps_to_limits_and_survives_nonsense():
    lines = answers(
        *("ugi", "hello", "setoption name iterations value 40", "isready", "go", "go nodes 9"),
        *("setoption name playout value trap.py::X", "position startpos moves 7", "go"),
        *("position startpos", "setoption name iterations value none"),
        *("go infinite", "isready", "stop", "go p1time 50 p2time 50", "quit", "go"),
        json=True,
    )
    found = [json.loads(line[12:]) for line in lines if line.startswith("info string {")]
    assert [each["iterations"] for each in found[:2]] == [40, 9] and len(found) == 4
    said = [line for line in lines if not line.startswith(("id", "option", "info"))]
    moves = [f"bestmove {each['move']}" for each in found]
    assert said == ["ugiok", "readyok", *moves[:2], "bestmove (none)", "readyok", *moves[2:]]
    assert sum(line.startswith("info string error") for line in lines) == 4


def test_an_engines_last_main_line_gives_its_value():
    lines = [
        "info depth 1 multipv 1 score cp -400 nodes 10",
        "info depth 1 multipv 2 score mate -3 nodes 20",
        "info string score cp 9 nodes 1",
    ]
    assert protocols.reported(lines) == (10, pytest.approx(1 / 11))
    assert protocols.score(1 / 11) == "score cp -400"
