"""Sets of moves that are lists in Python, and live in registers when compiled."""

from typing import Any, NamedTuple

from mcts.native.bits import (
    BYTE_TOPS,
    EACH_BYTE,
    has_fast_nth_bit,
    lowest_bit,
    nth_bit,
    popcount,
    select,
    shift_right,
    without_lowest_bit,
    wrapping_add,
    wrapping_multiply,
)
from mcts.native.marks import compiled, compiles_as


@compiled
class _BitMoves(NamedTuple):
    mask: int
    start: int

    def __len__(self) -> int:
        return popcount(self.mask)

    def __getitem__(self, rank: Any) -> Any:
        return self.start + nth_bit(self.mask, rank)

    def first_and_rest(self) -> tuple[int, "_BitMoves"]:
        return self.start + lowest_bit(self.mask), _BitMoves(
            without_lowest_bit(self.mask), self.start
        )


@compiles_as(lambda mask, start=0: _BitMoves(mask, start))
def bit_moves(mask: int, start: int = 0) -> list[int]:
    """The moves `start + i` for each set bit i of a word."""
    mask = int(mask) & 2**64 - 1
    moves = []
    while mask:
        moves.append(start + (mask & -mask).bit_length() - 1)
        mask &= mask - 1
    return moves


@compiled
class _WideMoves(NamedTuple):
    low: int
    middle: int
    high: int

    def __len__(self) -> int:
        return popcount(self.low) + popcount(self.middle) + popcount(self.high)

    def __getitem__(self, rank: Any) -> Any:
        one_word = popcount(self.low)
        two_words = one_word + popcount(self.middle)
        mask, start = select(rank < one_word, self.low, self.middle), select(rank < one_word, 0, 64)
        mask, start = (
            select(rank < two_words, mask, self.high),
            select(rank < two_words, start, 128),
        )
        skipped = select(rank < two_words, select(rank < one_word, 0, one_word), two_words)
        return start + nth_bit(mask, rank - skipped)


@compiles_as(lambda low, middle, high: _WideMoves(low, middle, high))
def wide_moves(low: int, middle: int, high: int) -> list[int]:
    """The positions of the set bits in three words: moves from 0 to 191."""
    return bit_moves(low) + bit_moves(middle, 64) + bit_moves(high, 128)


@compiled
class _ByteMoves(NamedTuple):
    flags: int

    def __len__(self) -> int:
        return popcount(self.flags)

    def __getitem__(self, rank: Any) -> Any:
        if has_fast_nth_bit():
            return shift_right(nth_bit(self.flags, rank), 3)
        return _ranked_byte(wrapping_multiply(self.flags, EACH_BYTE), rank)

    def first_and_rest(self) -> tuple[int, "_ByteMoves"]:
        return lowest_bit(self.flags) >> 3, _ByteMoves(without_lowest_bit(self.flags))

    def choice_in_lanes(self, rng: Any) -> int:
        """The same as `rng.choice(self)`, by instructions that vector registers have."""
        running_counts = wrapping_multiply(self.flags, EACH_BYTE)
        return _ranked_byte(running_counts, rng.below(shift_right(running_counts, 56)))


def _ranked_byte(running_counts: int, rank: int) -> int:
    """The first byte whose count is above `rank`."""
    ranks = (rank & 7) * 0x01010101
    return popcount(wrapping_add(ranks << 32 | ranks | BYTE_TOPS, -running_counts) & BYTE_TOPS) & 7


@compiles_as(lambda flags: _ByteMoves(flags))
def byte_moves(flags: int) -> list[int]:
    """The moves i, from 0 to 7, for which byte i of a word is 1. Other bytes must be 0."""
    return [move for move, flag in enumerate(int(flags).to_bytes(8, "little")) if flag]
