"""Rules as people write them compile, or say why not."""

import gc
import weakref
from typing import ClassVar

import pytest

import mcts
from games import Kalah
from mcts.search.turns import Turn
from scripts.examples.student_kalah import StudentKalah
from tests.toys import Nim

GAME = """
from typing import NamedTuple
import numpy as np
import mcts

class Board(NamedTuple):
    cells: np.ndarray
    turn: int

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]

def winner(cells):
    for a, b, c in LINES:
        if cells[a] != 0 and cells[a] == cells[b] == cells[c]:
            return cells[a]
    return 0

@mcts.compiled
class Noughts(NamedTuple):
    def initial_state(self):
        return Board(np.zeros(9, np.int8), 0)

    def player(self, state):
        return state.turn

    def legal_moves(self, state):
        moves = []
        if winner(state.cells) == 0:
            for cell in range(9):
                if state.cells[cell] == 0:
                    moves.append(cell)
        return moves

    def play(self, state, move):
        cells = state.cells.copy()
        cells[move] = state.turn + 1  # HERE
        return Board(cells, 1 - state.turn)

    def reward(self, state, player):
        if winner(state.cells) == 0:
            return 0.5
        return winner(state.cells) == player + 1
"""


def load(tmp_path, source):
    (tmp_path / "noughts.py").write_text(source)
    return mcts.load_game(f"{tmp_path}/noughts.py::Noughts")


def test_a_students_kalah_searches_exactly_like_ours():
    assert (
        mcts.analyse(StudentKalah(), "uct", seed=1).moves
        == mcts.analyse(Kalah(), "uct", seed=1).moves
    )


@pytest.mark.parametrize("board", ["np.zeros(9, np.int8)", "[0] * 9"])
def test_named_states_with_arrays_or_lists_and_helpers_compile(tmp_path, board):
    game = load(tmp_path, GAME.replace("np.zeros(9, np.int8)", board))
    solution = mcts.solve(game, moves="0 1")
    assert [move.value for move in solution.moves] == [
        m.value for m in mcts.solve("tic-tac-toe", moves="0 1").moves
    ]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("cells[move] = state.turn + 1 + len(open(__file__).name) * 0", "open"),
        ("cells[move] = state.turn + 1 + 0 * len(sorted({}, key=repr))", "cannot compile"),
    ],
)
def test_a_failure_gives_the_file_the_line_and_the_reason(tmp_path, line, reason):
    source = GAME.replace("cells[move] = state.turn + 1  # HERE", line)
    number = GAME[: GAME.index("# HERE")].count("\n") + 1
    with pytest.raises(mcts.InputError, match=f"noughts.py, line {number}: .*") as raised:
        mcts.match(load(tmp_path, source), "uct", "random", games=2, workers=1)
    assert reason in str(raised.value) and len(str(raised.value).splitlines()) == 1


def test_an_index_out_of_range_in_compiled_rules_raises_and_never_crashes(tmp_path):
    game = load(tmp_path, GAME)
    small = game.initial_state()._replace(cells=game.initial_state().cells[:2])
    with pytest.raises(IndexError):
        mcts.MCTS().player(game).choose([Turn(0, small, 1)])


def test_plain_states_are_let_go():
    class Heap:
        alive: ClassVar = weakref.WeakSet()

        def __init__(self, *items):
            self.items = items
            self.alive.add(self)

        def __getitem__(self, index):
            return self.items[index]

    class Boxed(Nim):
        def initial_state(self):
            return Heap(*super().initial_state())

        def play(self, state, move):
            return Heap(*super().play(state, move))

    running = mcts.MCTS().start(Boxed(), Boxed().initial_state()).run()
    assert len(Heap.alive) < 5
    del running
    gc.collect()
    assert len(Heap.alive) == 0
