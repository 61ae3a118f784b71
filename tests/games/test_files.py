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
        ("#DIV/0!,0.4\n0.3,0.2\n", "line 1, column 1: '#DIV/0!' is not a number"),
        ("a,0.5,0.4\nb,0.3,0.2\nTotal,0.8,0.6\n", "line 3: 'Total'"),
        ("0,1\n0.3,0.2\n", "a header or two means"),
        ("\n\n", "is empty"),
    ],
)
def test_a_bad_tree_gets_an_error_that_names_the_place(tmp_path, text, message):
    (tmp_path / "means.csv").write_text(text)
    with pytest.raises(mcts.InputError, match=message):
        Maximin(file=str(tmp_path / "means.csv"))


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
