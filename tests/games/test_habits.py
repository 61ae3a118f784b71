"""Games as people write them give the same answers as games in our own style."""

import copy
import dataclasses
import enum
import functools
import os
import random
import re

import numpy as np
import pytest

import mcts
from tests.toys import Explicit, Nim


class Named(Nim):
    def __init__(self, players):
        self.heap, self.players = 10, players

    def player(self, state):
        return list(self.players)[state[1]]

    def reward(self, state, player):
        return float(player != self.player(state))

    def heuristic(self, state, player):
        return 0.9 if (state[0] % 4 > 0) == (player == self.player(state)) else 0.1


Colour = enum.Enum("Colour", ["WHITE", "BLACK"])


@pytest.mark.parametrize("players", [(1, -1), (-1, 1), (1, 2), "XO", (True, False), Colour])
def test_players_may_have_any_names(players):
    game, usual = Named(players), Named((0, 1))
    assert [move.value for move in mcts.solve(game).moves] == [0, 1, 0]
    for agent in ("uct:playout=mast", "uct:cutoff=1"):
        assert mcts.analyse(game, agent, seed=1).moves == mcts.analyse(usual, agent, seed=1).moves
    assert mcts.position_after(game, "1") == (9, 1)


class Greedy:
    def search(self, game, state, seed):
        assert isinstance(game, Named) and game.player(state) in ("X", "O")
        return state[0] % 4 or 1


def test_a_users_agent_gets_the_users_own_game():
    match = mcts.match(Named("XO"), Greedy(), "random", 20, opening_plies=0, seed=1)
    assert match.forfeits == {} and match.wins > 15


def test_chance_has_another_name_beside_a_player_called_minus_one():
    coin = (0, {"heads": [1, 0], "tails": [0, 1]})
    game = Explicit((-1, {"toss": coin, "yield": [1, 0]}), players=(1, -1))
    game.chance_player = 0
    game.reward = lambda state, player: Explicit.reward(game, state, int(player == -1))
    assert [move.value for move in mcts.solve(game).moves] == [0.5, 0]


@dataclasses.dataclass
class Take:
    stones: int


class Bare:
    def __init__(self, stones):
        self.stones = stones


FORMS = {
    "generator": (lambda takes: (take for take in takes), int),
    "set": (set, int),
    "shuffled": (lambda takes: random.sample(takes, len(takes)), int),
    "twice": (lambda takes: takes + takes[:1], int),
    "lists": (lambda takes: [[take, 0] for take in takes], lambda move: move.copy()[0]),
    "rows": (lambda takes: np.array(takes)[:, None] * [1, 0], lambda move: int(move.sum())),
    "numpy": (lambda takes: [(np.int64(take), np.int8(0)) for take in takes], lambda m: int(m[0])),
    "dataclass": (lambda takes: list(map(Take, takes)), lambda move: move.stones),
    "bare": (lambda takes: list(map(Bare, takes)), lambda move: move.stones),
}


class Formed(Nim):
    def __init__(self, form):
        self.heap, self.form = 10, form

    def legal_moves(self, state):
        return FORMS[self.form][0](super().legal_moves(state))

    def play(self, state, move):
        return super().play(state, FORMS[self.form][1](move))


class FirstListed:
    def search(self, game, state, seed):
        return copy.deepcopy(next(iter(game.legal_moves(state))))


@pytest.mark.parametrize("form", FORMS)
def test_moves_may_come_in_any_form(form, tmp_path):
    game = Formed(form)
    found, usual = (mcts.analyse(each, "uct", seed=1, depth=2) for each in (game, Nim(10)))
    assert [move[1:3] for move in found.moves] == [move[1:3] for move in usual.moves]
    name = found.to_json()["move"]
    assert name in ("2", "[2, 0]", "(2, 0)", "Take(stones=2)", "Bare(stones=2)")
    assert mcts.position_after(game, f"{name} {name}") == (6, 0)
    for agent in ("alphabeta", "uct"):
        move = mcts.load_agent(agent).search(game, (10, 0), seed=1).move
        assert game.play((10, 0), move) == (8, 1)
    match = mcts.match(game, "uct:reuse=true", FirstListed(), 4, seed=1, out=tmp_path)
    assert match.forfeits == {} and mcts.replay(tmp_path, 1).boards[-1].startswith("(0, ")


class Row:
    """Pick one of three pieces that look alike. Only the middle one wins."""

    players = 1

    def __init__(self, wrap):
        self.pieces, self.wrap = [Bare(1) for _ in range(3)], wrap

    def initial_state(self):
        return -1

    def player(self, state):
        return 0

    def legal_moves(self, state):
        return [self.wrap([piece]) for piece in self.pieces if state < 0]

    def play(self, state, move):
        return self.pieces.index(move[0])

    def reward(self, state, player):
        return float(state == 1)


def test_pieces_that_look_alike_are_different_moves_or_are_refused():
    found = mcts.solve(Row(tuple))
    assert [(move.name[-2:], move.value) for move in found.moves] == [
        (",)", 0),
        ("#2", 1),
        ("#3", 0),
    ]
    assert mcts.position_after(Row(tuple), found.moves[1].name) == 1
    assert mcts.match(Row(tuple), "uct", "random", 4).mean_reward == 1
    with pytest.raises(mcts.InputError, match="two different moves both look like"):
        mcts.solve(Row(list))


def test_a_card_that_is_twice_in_the_deck_is_twice_as_likely():
    class Deck(Explicit):
        def legal_moves(self, state):
            moves = super().legal_moves(state)
            return moves + moves[:1]

    game = Deck((0, {"draw": (mcts.CHANCE, {"ace": [1], "two": [0]}), "fold": [0.5]}), players=1)
    assert [move.value for move in mcts.solve(game).moves] == pytest.approx([2 / 3, 0.5])


WORDS = """
import mcts
FIXED = list({"ant", "bee", "cat", "dog", "eel"})
class Words:
    def initial_state(self): return ()
    def player(self, state): return len(state) % 2
    def legal_moves(self, state): return [word for word in FIXED if word not in state]
    def play(self, state, move): return (*state, move)
    def reward(self, state, player): return (ord(state[0][1]) + ord(state[2][2]) + player) % 2
print(mcts.analyse(Words(), "uct:iterations=50", seed=1).moves)
"""


def test_a_seed_fixes_the_result_in_every_process_when_moves_come_from_a_set(python, tmp_path):
    (tmp_path / "words.py").write_text(WORDS)
    first, second = (python("words.py", env=os.environ | {"PYTHONHASHSEED": s}) for s in "12")
    assert first.out == second.out and "bee" in first.out


def test_a_key_that_joins_mirror_images_never_shares_a_node():
    class Mirrored(Nim):
        """The two players have different names for the same moves."""

        def legal_moves(self, state):
            return [take * (1, -1)[state[1]] for take in super().legal_moves(state)]

        def play(self, state, move):
            assert move in self.legal_moves(state)
            return state[0] - abs(move), state[1] ^ (abs(move) < 3)

    class Keyed(Mirrored):
        def key(self, state):
            return state[0]

    for ask in (
        functools.partial(mcts.analyse, agent="uct:transpositions=true", seed=1),
        mcts.solve,
    ):
        assert ask(Keyed(11)).moves == ask(Mirrored(11)).moves


class Pile:
    def __init__(self):
        self.stones, self.turn = 10, 1

    def get_legal_actions(self):
        return [take for take in (1, 2, 3) if take <= self.stones]

    def make_move(self, take):
        self.stones, self.turn = self.stones - take, -self.turn

    def is_game_over(self):
        return self.stones == 0


def test_a_class_of_states_is_shown_a_wrapper_that_works():
    with pytest.raises(mcts.InputError, match="Wrap it") as refusal:
        mcts.analyse(Pile, "uct")
    code = str(refusal.value).partition("\n")[2]
    exec(re.sub(r"\.\.\..*", "return float(player != state.turn)", code), space := {"Pile": Pile})
    assert [move.value for move in mcts.solve(space["Rules"]).moves] == [0, 1, 0]


@pytest.mark.parametrize(
    ("name", "joined", "spaced"),
    [
        ("connect-four", "4453326", "4 4 5 3 3 2 6"),
        ("othello", "F5d6C3", "f5 d6 c3"),
        ("hex", "a11b2a1", "a11 b2 a1"),
        # The shortest line to a pass: black has no move after c1.
        ("othello", "d3c3b3b2f5a3a1c1e3", "d3 c3 b3 b2 f5 a3 a1 c1 pass e3"),
        ("othello", "d3 c3 b3 b2 f5 a3 a1 c1 e3", "d3 c3 b3 b2 f5 a3 a1 c1 pass e3"),
    ],
)
def test_moves_may_be_run_together_and_leave_passes_out(name, joined, spaced):
    game = mcts.load_game(name)
    assert mcts.position_after(game, joined) == mcts.position_after(game, spaced)


@pytest.mark.parametrize(
    ("name", "moves", "message"),
    [
        ("maximin:depth=4,branching=20", "123", "may mean '1.*' or '1.*'"),
        ("connect-four", "4444444", "move 7 of '4444444': '4' is not legal"),
        ("connect-four", "44 5", "move 1: '44' is not legal"),
    ],
)
def test_moves_that_are_ambiguous_or_wrong_are_refused(name, moves, message):
    with pytest.raises(mcts.InputError, match=message):
        mcts.position_after(mcts.load_game(name), moves)


def test_priors_that_are_all_zero_are_equal():
    def search(weight):
        def evaluate(states):
            return [0.5] * len(states), [dict.fromkeys((1, 2, 3), weight)] * len(states)

        return mcts.MCTS("puct", evaluator=evaluate, iterations=50).search(Nim(), (21, 0), 1)

    assert search(0).moves == search(1).moves
