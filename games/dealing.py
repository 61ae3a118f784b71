"""Deals unseen cards to three hands, where each is known to lack some of them."""

import math

import mcts
from mcts.bits import popcount, without_lowest_bit

_OVER_FACTORIAL = mcts.table([1 / math.factorial(count) for count in range(53)])

Three = tuple[int, int, int]


def dealt(possible: Three, sizes: Three, rng: mcts.Rng) -> Three:
    """Hands of these sizes, each within its `possible` bits. Every such deal is equally likely."""
    a, b, c = possible
    free, shared = a & b & c, (a & b & ~c, b & c & ~a, c & a & ~b)
    sure = a & ~(b | c), b & ~(c | a), c & ~(a | b)
    room = sizes[0] - popcount(sure[0]), sizes[1] - popcount(sure[1]), sizes[2] - popcount(sure[2])
    split = _split((popcount(shared[0]), popcount(shared[1]), popcount(shared[2])), room, rng)
    x, y = _some(shared[0], split[0], rng), _some(shared[1], split[1], rng)
    z = _some(shared[2], split[2], rng)
    a, b, c = sure[0] | x | shared[2] ^ z, sure[1] | y | shared[0] ^ x, sure[2] | z | shared[1] ^ y
    a |= _some(free, sizes[0] - popcount(a), rng)
    b |= _some(free & ~a, sizes[1] - popcount(b), rng)
    return a, b, c | _some(free & ~(a | b), sizes[2] - popcount(c), rng)


def _split(shared: Three, room: Three, rng: mcts.Rng) -> Three:
    """How many each hand gets of the cards that only it and the next can hold.

    A split is as likely as the number of deals that have it.
    """
    chosen, total = (0, 0, 0), 0.0
    for x in range(shared[0] + 1):
        for y in range(shared[1] + 1):
            for z in range(shared[2] + 1):
                rest = shared[0] - x, shared[1] - y, shared[2] - z
                free = room[0] - x - rest[2], room[1] - y - rest[0], room[2] - z - rest[1]
                if min(free) >= 0:
                    deals = _weight((x, y, z)) * _weight(rest) * _weight(free)
                    total += deals
                    chosen = (x, y, z) if rng.random() * total < deals else chosen
    return chosen


def _weight(counts: Three) -> float:
    return _OVER_FACTORIAL[counts[0]] * _OVER_FACTORIAL[counts[1]] * _OVER_FACTORIAL[counts[2]]


def _some(cards: int, count: int, rng: mcts.Rng) -> int:
    """So many of these bits. Each is taken with the chance of those wanted among those left."""
    left, taken = popcount(cards), 0
    while 0 < count < left:
        is_taken = rng.below(left) < count
        taken |= (cards & -cards) * is_taken
        cards, left, count = without_lowest_bit(cards), left - 1, count - is_taken
    return taken | cards if count else taken
