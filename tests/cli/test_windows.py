"""What Windows does differently. Where another system can act the same way, it is tested too."""

import ctypes
import signal
import sys
import threading
import time
from pathlib import Path

import pytest

import mcts
from games import Kalah
from mcts.support.interrupts import Interrupted

ON_WINDOWS = sys.platform == "win32"


def test_a_table_that_is_open_elsewhere_is_kept_and_the_new_one_put_beside_it(
    tmp_path, monkeypatch, capsys
):
    def play(games):
        return mcts.match("tic-tac-toe", "random", "random", games, seed=1, out=tmp_path, workers=1)

    def refuse_the_table(source, target, replace=Path.replace):
        if target == table:
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    play(10)
    table = tmp_path / "standings.csv"
    before = table.read_text()
    if not ON_WINDOWS:
        monkeypatch.setattr(Path, "replace", refuse_the_table)
    with table.open():
        assert play(30).games == 30
    assert table.read_text() == before
    assert ",30," in (tmp_path / "standings-2.csv").read_text()
    assert "The new one is standings-2.csv" in capsys.readouterr().err


def test_a_match_hears_a_ctrl_c_that_wakes_no_waiting_thread():
    mcts.match("kalah", "uct", "uct", 2, workers=1)
    # Windows runs the handler in a thread of its own, and so does this.
    threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
    started = time.monotonic()
    with pytest.raises((Interrupted, KeyboardInterrupt)):
        mcts.match("kalah", "uct:seconds=5", "uct:seconds=5", 2, workers=1)
    assert time.monotonic() - started < 60  # a game takes minutes


def committed_bytes(array):
    """Of the first region of like pages, by the size and state in a MEMORY_BASIC_INFORMATION."""
    facts = (ctypes.c_uint64 * 6)()
    ctypes.windll.kernel32.VirtualQuery(ctypes.byref(array), facts, 48)
    return facts[3] if facts[4] & 0xFFFFFFFF == 0x1000 else 0


@pytest.mark.skipif(not ON_WINDOWS, reason="other systems commit a page when it is touched")
def test_a_timed_agent_commits_only_what_its_tree_takes():
    running = mcts.load_agent("uct:seconds=1").start(Kalah(), Kalah().initial_state())
    slots = running.run(200_000).root.tree.slots
    used = running.result().tree_bytes
    assert ctypes.sizeof(slots) > 1e9
    assert used <= committed_bytes(slots) < used + 4e6


def test_a_windows_path_in_double_quotes_gets_advice(tmp_path):
    (tmp_path / "cup.toml").write_text('game = "C:\\Users\\games\\nim.py::Nim"')
    with pytest.raises(mcts.InputError, match="single quotes"):
        mcts.tournament(tmp_path / "cup.toml")


@pytest.mark.skipif(not ON_WINDOWS, reason="test_engines.py is for the other systems")
def test_an_engine_plays_a_match():
    engine = f"engine:command={sys.executable} -m mcts engine tic-tac-toe random"
    result = mcts.match("tic-tac-toe", engine, "random", 4, workers=1)
    assert (result.games, result.forfeits) == (4, {})
