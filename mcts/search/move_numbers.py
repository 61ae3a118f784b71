"""Numbers a compiled game's moves on first sight, where they are not integers already."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mcts.compile.flat import codec, conform
from mcts.compile.layouts import Layout
from mcts.compile.state_forms import copy_words, to_words, words_at
from mcts.errors import RulesError
from mcts.game import Move
from mcts.native.arena import temporary_words
from mcts.native.bits import shift_right, wrapping_add, wrapping_multiply
from mcts.native.marks import compiled, outlined
from mcts.native.memory import atomic_read, atomic_swap, atomic_write, record, yield_thread, zeros

_CHAIN_BITS, _MOST_MOVES, _MOST_WORDS = 13, 2**20, 2**23
_HEADER = record({"moves": "i8", "words": "i8", "lock": "i8"})
_CHAIN = record({"latest": "i4"})  # a move's number plus 1, or 0 at the end
_ENTRY = record({"earlier": "i4", "start": "i4", "length": "i4"})


@compiled
@dataclass(frozen=True)
class MoveTable:
    """Holds each move as words. Threads may share it, since what it holds never changes."""

    codec: Any
    header: Any
    chains: Any
    entries: Any
    words: Any
    address: int  # of the words

    @staticmethod
    def of(layout: Layout) -> "MoveTable":
        words = zeros(_MOST_WORDS, np.int64)
        tables = zeros(1, _HEADER), zeros(1 << _CHAIN_BITS, _CHAIN), zeros(_MOST_MOVES, _ENTRY)
        return MoveTable(codec(layout), *tables, words, words.ctypes.data)

    def number(self, move: Move) -> int:
        typed = conform(self.codec.like, move)
        length = self.codec.size(typed)
        words = temporary_words(length)
        self.codec.write(typed, words)
        return self.number_of_words(words, length)

    def move(self, number: int) -> Move:
        return self.codec.read(self._words_of(self.entries[number]))

    def _words_of(self, entry: Any) -> Any:
        return words_at(self.address + 8 * int(entry.start), int(entry.length))

    def number_of_words(self, words: Any, length: int) -> int:
        mixed = 0
        for place in range(length):
            mixed = wrapping_multiply(wrapping_add(mixed, words[place]), 0x2545F4914F6CDD1D)
        chain = self.chains[shift_right(mixed, 64 - _CHAIN_BITS)]
        number = self._find(chain, words, length)
        return number if number >= 0 else self._add(chain, words, length)

    def _find(self, chain: Any, words: Any, length: int) -> int:
        number = atomic_read(chain, "latest") - 1
        while number >= 0:
            entry, differences = self.entries[number], 0
            if entry.length == length:
                kept = self._words_of(entry)
                for place in range(length):
                    differences |= kept[place] ^ words[place]
                if differences == 0:
                    break
            number = int(entry.earlier) - 1
        return number

    @outlined
    def _add(self, chain: Any, words: Any, length: int) -> int:
        header = self.header[0]
        while not atomic_swap(header, "lock", 0, 1):
            yield_thread()
        number = self._find(chain, words, length)  # another thread may just have added it
        if number < 0 and header.moves < _MOST_MOVES and header.words + length <= _MOST_WORDS:
            number, entry = int(header.moves), self.entries[header.moves]
            entry.earlier, entry.start, entry.length = chain.latest, header.words, length
            copy_words(self._words_of(entry), words, length)
            header.moves, header.words = number + 1, header.words + length
            atomic_write(chain, "latest", number + 1)
        atomic_write(header, "lock", 0)
        if number < 0:
            raise RulesError("a compiled game may have a million different moves, or 64 MB of them")
        return number

    def encode(self, move: Move) -> int:
        """For Python, while no kernel runs."""
        words = to_words(self.codec.like.layout, move)
        return self.number_of_words(words, len(words))


@compiled
class NumberedMoves(NamedTuple):
    """Legal moves that are numbered only as they are read."""

    own: Any
    table: MoveTable

    def __len__(self) -> int:
        return len(self.own)

    def __getitem__(self, rank: Any) -> Any:
        return self.table.number(self.own[rank])
