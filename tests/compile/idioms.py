"""The habits of ordinary Python. Each function makes a number from a small one."""

# ruff: noqa: C419
import copy
import functools
import itertools
from collections import deque
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum
from typing import NamedTuple

import numpy as np

STEPS = [(0, 1), (1, 0), (-1, 0)]
WORTH = {1: 10, 2: 30, 3: 50}
LINKS = {cell: [other for other in range(9) if abs(other - cell) in (1, 3)] for cell in range(9)}


class Side(IntEnum):
    RED = 0
    BLUE = 1

    @property
    def other(self):
        return Side(1 - self)


class Suit(Enum):
    HEARTS = "h"
    SPADES = "s"


class Cell(NamedTuple):
    row: int
    column: int = 2

    def moved(self, rows, columns):
        return Cell(self.row + rows, self.column + columns)


@dataclass
class Hand:
    cards: list = field(default_factory=list)
    last: Cell | None = None


def folded(numbers):
    total = 0
    for number in numbers:
        total = (total * 31 + int(number)) % 1_000_003
    return total


def evens(limit):
    yield from range(0, limit, 2)


def fill(cell, reached):
    reached.add(cell)
    for other in LINKS[cell]:
        if other not in reached and other % 4:
            fill(other, reached)


def consumers(n):
    return folded([
        sum(x * x for x in evens(n)),
        any(x > 5 for x in range(n)),
        all([x < 5 for x in range(n)]),
        max(range(n), key=lambda x: x * 3 % 5),
        min((x for x in range(n) if x > 6), default=-1),
        next((x for x in range(n) if x > 3), 77),
        functools.reduce(lambda a, b: 2 * a + b, range(n)),
    ])  # fmt: skip


def loops(n):
    found = [a * b + i for i, (a, b) in enumerate(zip(range(n), reversed(range(9))))]
    found += [a - b for a, b in itertools.product(range(n % 3), (4, 5))]
    found.extend(a * b for a, b in itertools.combinations(range(4), 2) if (a + b + n) % 2)
    return folded(found) + (twice := 2 * n) * twice


def tuples(n):
    row = tuple(range(n))
    row = row[:1] + (9,) + row[2:]
    first, *rest = row[::-1]
    return folded([first, *rest, row.count(9), row.index(9), Cell(n).moved(*list(row[:2])).column])


def lists(n):
    grid = [[(r + c * n) % 4 for c in range(3)] for r in range(3)]
    shallow, deep = grid[:], copy.deepcopy(grid)
    shallow[0][0], deep[1][1] = 7, 8
    columns = [sum(column) for column in zip(*grid)]
    return folded(columns + deep[1] + sorted(grid[0], reverse=True) + [n] * 2)


def records(n):
    hand = Hand()
    same, other = hand, replace(hand, last=Cell(n)._replace(column=n + 1))
    same.cards.append(n)
    suit = Suit.HEARTS if n % 2 else Suit.SPADES
    last = other.last.column if other.last else -1
    return folded(
        [len(other.cards), hand.last is None, last, suit is Suit.HEARTS, Side(n % 2).other]
    )


def containers(n):
    reached, waiting = set(), deque([n, 1])
    fill(n % 9, reached)
    waiting.append(waiting.popleft() + WORTH.get(n, 5))
    return folded([len(reached), 5 in reached, len(reached & {1, 2}), waiting[-1], *STEPS[n % 3]])


def rings(n):
    return folded([(x + 1) % size for x in range(-9, 9) for size in (n, -n)])


def arrays(n):
    board = np.arange(n, n + 9).reshape(3, 3) % 4
    return folded([
        *(3 * r + c for r, c in np.argwhere(board == 1).tolist()),
        *np.flatnonzero(board[0]).tolist(),
        *board.any(axis=0).tolist(),
        np.count_nonzero(board),
        np.all(board[:, 1] > 0),
        board.diagonal().sum(),
    ])  # fmt: skip


IDIOMS = (consumers, loops, tuples, lists, records, containers, rings, arrays)


def results(n):
    return [
        consumers(n),
        loops(n),
        tuples(n),
        lists(n),
        records(n),
        containers(n),
        rings(n),
        arrays(n),
    ]
