import pytest

import mcts
from mcts.game.positions import load_positions


def histories(tmp_path, game, text):
    (tmp_path / "positions.csv").write_bytes(text.encode())
    found = load_positions(mcts.load_game(game), positions=tmp_path / "positions.csv")
    return [position.history for position in found]


@pytest.mark.parametrize(
    "text",
    [
        '"4";"1"\n"2";""\n',
        "Openings\n,4,1\n,2,\n",
        "4,\t1\n2\n",
        "```csv\n4,1\n2\n```\n",
        "Round 2\nKalah 6 4\nTop 3 openings\nmove 1,move 2\n4,1\n#todo!\n2\n",
        "开局\n4 1\n2\n",
    ],
)
def test_positions_read_the_same_however_they_were_saved(tmp_path, text):
    assert histories(tmp_path, "kalah", text) == [[3, 0], [1]]


@pytest.mark.parametrize(
    ("game", "text", "message"),
    [
        ("kalah", "4,,1\n2\n", "line 1, column 2: the cell is empty"),
        ("kalah", "4\t1\n\t2\n", "line 2, column 1: the cell is empty"),
        ("kalah", ";4;1\n;2; ;3\n", "line 2, column 3: the cell is empty"),
        ("kalah", "4,1\n#DIV/0!,2\n", "line 2, column 1: '#DIV/0!'"),
        ("kalah", "4 1\n#N/A 2\n", "line 2, column 1: '#N/A 2'"),
        ("kalah", "Err:502\n4\n", "line 1, column 1: 'Err:502'"),
        ("kalah", "NaN,1\n4\n", "line 1: move 1: 'NaN'"),
        ("kalah", "four 1 2\n4\n", "line 1: move 1: 'four'"),
        ("kalah", "id,moves\n1,4 1\n2,3\n", "line 1, column 1: .* delete the column 'id'"),
        ("kalah", ",moves\n1,4 1\n2,3\n", "line 1, column 1: if this column numbers the rows"),
        ("othello", "ff5 d6\nd3\n", "line 1: move 1: 'ff5'"),
        ("othello", "Openings\nfs\nd3\n", "line 2: move 1: 'fs'"),
        ("othello", "pass d6\nd3\n", "line 1: move 1: 'pass'"),
    ],
)
def test_no_position_is_dropped_or_shifted(tmp_path, game, text, message):
    with pytest.raises(mcts.InputError, match=message):
        histories(tmp_path, game, text)
