import pytest

import mcts
from games import Bandit, Maximin
from games.maximin_file import read_means

MEANS = [[0.45, 0.5, 0.55], [0.35, 0.4], [0.3, 0.47, 1.0]]


@pytest.mark.parametrize(
    "text",
    [
        "0.45,0.5,0.55\n0.35,0.4\n0.3,0.47,1\n",
        "\ufeff0.45,0.5,0.55\r\n\r\n0.35,0.4,\r\n,,\r\n0.3,0.47,1",
        "0,45;0,5;0,55\n0,35;0,4;\n0,3;0,47;1\n",
        '"0,45","0,5","0,55"\n"0,35","0,4"\n"0,3","0,47",1\n',
        "0.45\t0.5\t0.55\n0.35\t0.4\n0.3\t0.47\t1\n",
        "0.45  0.5 0.55\n0.35 0.4\n0.3 0.47 1\n",
        "45%, 50%, 55%\n35%, 2/5\n30%, 47%, 100%\n",
        "My tree of 2026\n\nMove,A,B,C\nleft,0.45,0.5,0.55\nmid,0.35,0.4\nright,0.3,0.47,1\n",
        "Win rates, by reply\n0.45,0.5,0.55\n0.35,0.4\n# a note\n0.3,0.47,1\n",
        ",0,1,2\n0,0.45,0.5,0.55\n1,0.35,0.4,\n2,0.3,0.47,1.0\n",
        "move,1,2,3\n1,0.45,0.5,0.55\n2,0.35,0.4,\n3,0.3,0.47,1.0\n",
        "0.45,0.5,0.55,left,checked\n0.35,0.4,,mid,checked\n0.3,0.47,1,right\n",
        "#1,0.45,0.5,0.55\n#2,0.35,0.4\n#3,0.3,0.47,1\n",
        "sep=;\n;;\n;0.45;0.5;0.55\n;0.35;0.4\n;0.3;0.47;1\n",
    ],
)
def test_a_tree_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "means.csv").write_bytes(text.encode())
    assert read_means(tmp_path / "means.csv") == MEANS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.5,0.4\n0.3,1.2\n", "line 2, column 2: the mean 1.2 is outside"),
        ("0.5,nan\n", "line 1, column 2"),
        ("a,0.5\n\nb,\nc,0.2\n", "line 3: the row 'b' has no replies"),
        ("a\nb,0.5\nc,0.2\n", "line 1: the row 'a' has no replies"),
        ("move,x,y\na\nb,0.5,0.2\n", "line 2: the row 'a' has no replies"),
        ("0.5,0.4\n0.3,O.2\n", "line 2, column 2: 'O.2' is not a number"),
        ("O.5,0.4\n0.3,0.2\n", "line 1, column 1: 'O.5' is not a number"),
        ("#DIV/0!,0.4\n0.3,0.2\n", "line 1, column 1: '#DIV/0!' is a spreadsheet's error"),
        ("a,0.5,0.4\nb,0.3,0.2\nTotal,0.8,0.6\n", "line 3: 'Total'"),
        ("0,1\n0.3,0.2\n", "a header or two means"),
        ("\n\n", "is empty"),
        ("0.5,,0.4\n0.3,0.2,0.1\n", "line 1, column 2: the cell is empty"),
        (",0.5\n0.3\n", "line 1, column 1: the cell is empty"),
        (";0,5;0,6;0,4\n;0,3;;0,1\n", "line 2, column 3: the cell is empty"),
        ("move,x,y\na,,0.5\nb,,0.2\n", "line 2, column 2: the cell is empty"),
        ("0.5,#N/A\n0.3,#N/A\n", "line 1, column 2: '#N/A'"),
        ("#BEZUG!;#BEZUG!\n0,3;0,2\n", "line 1, column 1: '#BEZUG!'"),
        ("a,Err:502,Err:502\nb,0.3,0.2\n", "line 1, column 2: 'Err:502'"),
        ("a,n/a,n/a\nb,0.3,0.2\nc,0.1,0.2\n", "line 1, column 2: 'n/a'"),
        ("n/a,0.5\nn/a,0.2\n", "line 1, column 1: 'n/a'"),
        ("O.5,O.4\n0.3,0.2\n", "line 1, column 1: 'O.5'"),
        ("0.5 0.4\n0.3,0.2\n0.1,0.2\n", "line 1"),
        ("0,0.45,0.5\n1,0.35,0.6\n", "line 1, column 1: are 0 and 1 in this column labels"),
        ("Zug,A,B\n0,0.45,0.5\n1,0.35,0.6\n", "line 2, column 1: are 0 and 1"),
        ("Zug,0,1\na,0.45,0.5\nb,0.35,0.6\n", "a header or two means"),
        ("0,0,0.45\n0,1,0.5\n1,0,0.35\n1,1,0.6\n", "head the columns move, reply and mean"),
        ("a,x,0.45\na,y,0.5\nb,x,0.35\n", "head the columns move, reply and mean"),
        ("move,x,y,average\na,0.4,0.6,0.5\n", "line 1, column 4: 'average' is not a reply"),
        ("move,reply,mean\n0,0,0.4\n0,0,0.5\n", "line 3: line 2 has this move and reply too"),
        ("move,reply,mean\n0,0,0.4\n,1,0.5\n", "line 3, column 1: the cell is empty"),
        ("move,reply,mean\n0,0,\n0,1,0.5\n", "line 2, column 3: the cell is empty"),
        ("move,reply,mean\n0,0,0,4\n0,1,0,5\n", "line 2, column 4: 4 is under no heading"),
        ("move,reply\n0,0\n0,1\n", "no one column holds the means"),
    ],
)
def test_a_bad_tree_gets_an_error_that_names_the_place(tmp_path, text, message):
    (tmp_path / "means.csv").write_text(text)
    with pytest.raises(mcts.InputError, match=message):
        Maximin(file=str(tmp_path / "means.csv"))


@pytest.mark.parametrize(
    "text",
    [
        "move,up,down\n0,0.25,0.7\n1,0.15,0.8\n",
        "up,down,Move\n0.15,0.8,1\n0.25,0.7,0\n",
        "move,0,1\n0,0.25,0.7\n1,0.15,0.8\n",
        "id,up,down\n-,%,%\n0,25%,70%\n1,15%,80%\n",
        "| move | up | down |\n|---|---|---|\n| 0 | 0.25 | 0.7 |\n| 1 | 0.15 | 0.8 |\n",
        "move,reply,mean\n0,0,0.25\n0,1,0.7\n1,0,0.15\n1,1,0.8\n",
        "Mean;Reply;First move\n0,8;2;2\n0,7;2;1\n0,25;1;1\n0,15;1;2\n",
        ",move,reply,mean,visits\n0,z,x,0.25,9\n1,a,x,0.15,9\n2,z,y,0.7,9\n3,a,y,0.8,9\n",
        "move,mean\nz,0.25\nz,0.7\na,0.15\na,0.8\n",
    ],
)
def test_labels_are_not_means_and_a_row_may_be_a_leaf(tmp_path, text):
    (tmp_path / "means.csv").write_text(text)
    assert read_means(tmp_path / "means.csv") == [[0.25, 0.7], [0.15, 0.8]]


@pytest.mark.parametrize(
    "text",
    ["0.0,0.5\n1.0,0.25\n", "no,yes\n0.0,0.5\n1,0.25\n", "move,reply,reply\n0,0,0.5\n1,1,0.25"],
)
def test_means_of_zero_and_one_are_kept(tmp_path, text):
    (tmp_path / "means.csv").write_text(text)
    assert read_means(tmp_path / "means.csv") == [[0, 0.5], [1, 0.25]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arm,probability,payout\na,1,2,5\n", "line 2, column 4: 5 is under no heading"),
        ("arm;payout;probability\na;1.500;0,5\na;0;0,5\n", "line 2, column 2: .* thousands"),
        ("arm;payout;probability\na;1,500;1\n", "line 2, column 2: .* thousands"),
        ("arm,payout,probability\n#REF!,1,1\n", "line 2, column 1: '#REF!'"),
        ("arm,payout,probability\na,,1\n", "line 2, column 2: the payout"),
        ("arm,payout,probability\na,1,0.5\n,0,0.5\n", "line 3, column 1: the arm is missing"),
        ("arm,payout,probability\na,1,50\n", "line 2, column 3: the probability"),
        ("arm,payout,probability,payout\na,1,1,2\n", "line 1, column 4: a second column"),
        ("arm,payout,probability\n", "holds no arms"),
    ],
)
def test_a_bad_bandit_gets_an_error_that_names_the_place(tmp_path, text, message):
    (tmp_path / "arms.csv").write_text(text)
    with pytest.raises(mcts.InputError, match=message):
        Bandit(file=str(tmp_path / "arms.csv"))


def test_an_arm_is_the_same_however_its_accent_is_stored(tmp_path):
    text = "arm,payout,probability\nCaf\xe9,1.125,0.5\ncafe\u0301,0,0.5\n"
    (tmp_path / "arms.csv").write_bytes(text.encode())
    assert Bandit(file=str(tmp_path / "arms.csv")).contents() == [[(1.125, 0.5), (0, 0.5)]]


def test_maximin_values_are_the_worst_replies():
    assert [move.value for move in mcts.solve("maximin").moves] == [0.45, 0.35, 0.3]
    uneven = Maximin([[[0.1, 0.7], 0.8], 0.6])
    assert [move.value for move in mcts.solve(uneven).moves] == [0.7, 0.6]


def test_the_best_move_of_generated_trees_sits_anywhere():
    solutions = [mcts.solve(Maximin(depth=3, branching=3, seed=seed)) for seed in range(90)]
    best = [max(solution.moves, key=lambda move: move.value).move for solution in solutions]
    assert all(18 <= best.count(move) <= 42 for move in range(3))


def test_a_bandit_has_the_means_of_its_payouts(tmp_path):
    rows = "1;1/3;2\n1;2/3;0\n2;0,25;3\n2;0,25;2\n2;0,5;0\n3;1%;200\n3;99%;0\n"
    (tmp_path / "arms.csv").write_text(f"Three arms\nArm;Probability;Payout\n{rows}")
    for bandit in (Bandit(example="notes"), Bandit(file=str(tmp_path / "arms.csv"))):
        assert bandit.reward_range == (0, 200)
        assert [200 * move.value for move in mcts.solve(bandit).moves] == pytest.approx(
            [2 / 3, 5 / 4, 2]
        )


def test_contents_are_what_the_file_held_when_it_was_read(tmp_path):
    means, arms = tmp_path / "means.csv", tmp_path / "arms.csv"
    means.write_text("0.45,0.5,0.55\n0.35,0.4\n0.3,0.47,1\n")
    arms.write_text("arm,payout,probability\na,2,0.25\nb,1,1\na,0,0.75\n")
    tree, bandit = Maximin(file=str(means)), Bandit(file=str(arms))
    means.unlink()
    assert repr(tree.contents()) == repr(MEANS)
    assert repr(bandit.contents()) == "[[(2.0, 0.25), (0.0, 0.75)], [(1.0, 1.0)]]"
    assert Maximin().contents() is None and Bandit().contents() is None
