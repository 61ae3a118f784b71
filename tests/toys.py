"""Small games and agents for the tests. Plain games all share one compiled search."""

import functools
import json
import os
import time
from typing import NamedTuple

import mcts


class Nim:
    """Take one to three; whoever takes the last wins. Multiples of four are lost."""

    def __init__(self, heap=21):
        self.heap = heap

    def initial_state(self):
        return self.heap, 0

    def player(self, state):
        return state[1]

    def legal_moves(self, state):
        return [take for take in (1, 2, 3) if take <= state[0]]

    def play(self, state, move):
        return state[0] - move, 1 - state[1]

    def reward(self, state, player):
        return float(player != state[1])


class Explicit:
    """A game written out as a tree: (player, {move: subtree}), ending in lists of rewards."""

    def __init__(self, tree, players=2):
        self.tree, self.players = tree, players

    def _node(self, state):
        return functools.reduce(lambda node, move: node[1][move], state, self.tree)

    def initial_state(self):
        return ()

    def player(self, state):
        return self._node(state)[0]

    def legal_moves(self, state):
        return [] if isinstance(self._node(state), list) else list(self._node(state)[1])

    def play(self, state, move):
        return (*state, move)

    def reward(self, state, player):
        return self._node(state)[player]


class Treadmill:
    """Walk round a ring for ever, or for `length` plies."""

    def __init__(self, length=None, max_plies=60):
        self.length, self.max_plies = length, max_plies

    def initial_state(self):
        return 0

    def player(self, state):
        return state % 2

    def legal_moves(self, state):
        return [] if state == self.length else ["left", "right"]

    def play(self, state, move):
        return state + 1 if self.length else (state + (1 if move == "left" else 3)) % 4

    def reward(self, state, player):
        return float(player)


class First:
    """Always plays the first legal move."""

    def search(self, game, state, seed):
        return game.legal_moves(state)[0]


class Faulty(NamedTuple):
    fault: str
    seconds: float | None = None

    def search(self, game, state, seed):
        if self.fault == "error":
            raise KeyError("lost my notes")
        if self.fault == "crash":
            os._exit(7)
        time.sleep({"overtime": 0.2, "hang": 600}.get(self.fault, 0))
        return "nonsense" if self.fault == "illegal move" else game.legal_moves(state)[0]


def recorded(folder):
    """The games of a run, without their timings."""
    lines = (folder / "games.jsonl").read_text().splitlines()
    return [json.loads(line) | {"seconds": None} for line in lines]


def plain(game):
    """The same rules, in the interpreter."""
    twin = object.__new__(type(f"Plain{type(game).__name__}", (type(game),), {}))
    vars(twin).update(vars(game))
    return twin


def minimax(game, state, player):
    """The reference: expectimax and max-n by plain recursion."""

    @functools.cache
    def outcome(state):
        moves = game.legal_moves(state)
        if not moves:
            return tuple(game.reward(state, each) for each in range(getattr(game, "players", 2)))
        after = [outcome(game.play(state, move)) for move in moves]
        if game.player(state) != mcts.CHANCE:
            return max(after, key=lambda rewards: rewards[game.player(state)])
        has_own = hasattr(game, "probability")
        chances = [game.probability(state, m) if has_own else 1 / len(moves) for m in moves]
        return tuple(sum(p * r for p, r in zip(chances, column)) for column in zip(*after))

    return {move: outcome(game.play(state, move))[player] for move in game.legal_moves(state)}


KILL = 9  # Windows has no signal.SIGKILL, but `os.kill` ends a process there too
