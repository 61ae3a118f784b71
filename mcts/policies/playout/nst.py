"""The n-gram selection technique (Tak, Winands and Björnsson 2012)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mcts.errors import require_int, require_number
from mcts.game import Game, State, move_count, numbered, player_count
from mcts.native.marks import compiled, derived, with_derived
from mcts.native.rng import Rng

# The memory holds the last moves as one number, and how many n-grams this iteration has met. Then
# come a table of n-grams, and a list of those that were met.
_CONTEXT, _MET, _TABLE = 0, 1, 2
_GRAM, _COUNT, _MEAN, _PENDING, _ENTRY = 0, 1, 2, 3, 4
_MOST_BUCKETS = 65_521  # a prime


@compiled
@dataclass(frozen=True)
class NST:
    """A move's value is the average mean result of the sequences of 1 to `length` that it ends.

    A sequence of several counts once it has been seen `threshold` times. An unseen move counts as a
    win. The best move is played, or with probability `epsilon` a random one.
    """

    length: int = 3
    threshold: int = 7
    epsilon: float = 0.2
    _players: int = derived()
    _symbols: int = derived()  # one for each move of each player, and 0 for none
    _buckets: int = derived()  # for the sequences of several moves

    def __post_init__(self) -> None:
        require_int("playout.length", self.length, 1, 3)
        require_int("playout.threshold", self.threshold, 1)
        require_number("playout.epsilon", self.epsilon, 0, 1)

    def prepare(self, game: Game) -> Self:
        require_int("for nst, the game's move_count", move_count(game), 1, 50_000)
        symbols = move_count(game) * player_count(game) + 1
        buckets = min(symbols**self.length, _MOST_BUCKETS)
        return with_derived(self, _players=player_count(game), _symbols=symbols, _buckets=buckets)

    def new_memory(self) -> np.ndarray:
        return np.zeros(_TABLE + (self._symbols + self._buckets) * (_ENTRY + 1))

    def choose(self, game: Any, state: State, moves: Any, memory: Any, rng: Rng) -> int:
        if len(moves) == 1 or rng.random() < self.epsilon:
            return rng.choice(moves)
        player, chosen, top = game.player(state), moves[0], -1.0
        for move in moves:
            value = self.value(player, move, memory) + 1e-12 * rng.random()  # breaks ties
            if value > top:
                chosen, top = move, value
        return chosen

    def value(self, player: int, move: int, memory: Any) -> float:
        symbol = self._symbol(player, move)
        if memory[self._entry(symbol) + _COUNT] == 0:
            return 1.0
        total, counted = memory[self._entry(symbol) + _MEAN], 1
        for earlier in range(1, self.length):
            gram = self._gram(memory, earlier, symbol)
            entry = self._entry(gram)
            if gram and memory[entry + _GRAM] == gram and memory[entry + _COUNT] >= self.threshold:
                total, counted = total + memory[entry + _MEAN], counted + 1
        return total / counted

    def observe(
        self, game: Any, player: int, state: State, move: int, after: State, memory: Any
    ) -> None:
        symbol = self._symbol(player, move)
        for earlier in range(self.length):
            gram = self._gram(memory, earlier, symbol)
            if gram:
                self._note(memory, gram)
        memory[_CONTEXT] = int(memory[_CONTEXT]) % self._symbols * self._symbols + symbol

    def learn(self, rewards: Any, memory: Any) -> None:
        for place in range(int(memory[_MET])):
            entry = int(memory[self._list_start() + place])
            reward = rewards[(int(memory[entry + _GRAM]) % self._symbols - 1) % self._players]
            memory[entry + _COUNT] += memory[entry + _PENDING]
            share = memory[entry + _PENDING] / memory[entry + _COUNT]
            memory[entry + _MEAN] += share * (reward - memory[entry + _MEAN])
            memory[entry + _PENDING] = 0
        memory[_CONTEXT] = memory[_MET] = 0

    def between_moves(self, memory: Any) -> None:
        memory[_CONTEXT] = 0  # of a playout that the clock cut short

    def _symbol(self, player: int, move: int) -> int:
        return numbered(move, (self._symbols - 1) // self._players) * self._players + player + 1

    def _gram(self, memory: Any, earlier: int, symbol: int) -> int:
        """The symbol after this many earlier ones, as one number; 0 if there are too few."""
        context = int(memory[_CONTEXT])
        if earlier < 2:
            context = context % self._symbols if earlier else 0
        is_short = earlier > 0 and context < (1 if earlier == 1 else self._symbols)
        return 0 if is_short else context * self._symbols + symbol

    def _entry(self, gram: int) -> int:
        row = gram if gram < self._symbols else self._symbols + gram % self._buckets
        return _TABLE + row * _ENTRY

    def _list_start(self) -> int:
        return _TABLE + (self._symbols + self._buckets) * _ENTRY

    def _note(self, memory: Any, gram: int) -> None:
        """In a large game n-grams compete for entries. One that counts already keeps its own."""
        entry = self._entry(gram)
        if memory[entry + _GRAM] != gram:
            if memory[entry + _COUNT] >= self.threshold or memory[entry + _PENDING] > 0:
                return
            memory[entry + _GRAM], memory[entry + _COUNT], memory[entry + _MEAN] = gram, 0, 0
        if memory[entry + _PENDING] == 0:
            memory[self._list_start() + int(memory[_MET])] = entry
            memory[_MET] += 1
        memory[entry + _PENDING] += 1
