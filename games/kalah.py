"""Kalah, with any of 1 to 8 pits a side and 1 to 12 seeds a pit."""

import functools
import operator
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

import mcts
from mcts.bits import (
    BYTE_TOPS,
    EACH_BYTE,
    byte_sum,
    nonzero_bytes,
    select,
    shift_left,
    shift_right,
    word,
    wrapping_add,
)
from mcts.errors import InputError, require_int
from mcts.game.pictures import Picture, Place
from mcts.native.marks import derived
from mcts.native.maths import inverse_sqrt, logistic
from mcts.native.memory import offset, table

# The mover's row, the other row, the mover's store minus the other's, and who moves.
# A row has a byte for each pit, and byte 0 is the pit farthest from its owner's store:
#
#            5   4   3   2   1   0       theirs
#     store                         store
#            0   1   2   3   4   5       mine
State = tuple[int, int, int, int]

# What sowing some seeds from one pit does, in four words:
#     mine, theirs    added to each row
#     blockers        the last seed lands alone in my row if none of these bits were set
#     details         byte 0: the first bit of the pit opposite; byte 1: seeds for my store
_ABOVE_THREE = word(0xFC * EACH_BYTE)
_MOST_SEEDS = 192
_AGAIN = 1 << 16  # in `details`: the last seed goes into my store


def _sowing(pits: int, pit: int, seeds: int) -> tuple[int, ...]:
    ring = 2 * pits + 1
    laps, rest = divmod(seeds, ring)
    added = [laps + (0 < (place - pit) % ring <= rest) for place in range(ring)]
    mine = int.from_bytes(added[:pits], "little") - (seeds << 8 * pit)
    theirs = int.from_bytes(added[pits + 1 :], "little")
    last, blockers, facing = (pit + seeds) % ring, -1, 0
    if last < pits and added[last] == 1:
        blockers, facing = 0 if last == pit else 0xFF << 8 * last, 8 * (pits - 1 - last)
    details = facing | added[pits] << 8 | _AGAIN * (last == pits)
    return word(mine), word(theirs), word(blockers), details


@functools.cache
def _sowings(pits: int, total_seeds: int) -> Any:
    """Every sowing, at 4 * pit + 32 * seeds."""
    rows = [_sowing(pits, pit, seeds) for seeds in range(total_seeds + 1) for pit in range(8)]
    return table(rows, "int64")


@mcts.compiled
@dataclass(frozen=True)
class Kalah:
    """Sow seeds round the board; the fuller store wins.

    A last seed in one's own empty pit captures itself and the pit opposite: by default only if
    that pit holds seeds, and with `empty_capture` always. A game may start from a given
    `board`, with `mover` to play.
    """

    pits: int = 6
    seeds: int = 4
    empty_capture: bool = False
    board: Any = None
    mover: int = 0
    _start: State = derived()
    _total_seeds: int = derived()
    _sowings: Any = derived()
    _each_pit: int = derived()

    python_only = ("board",)
    branch_free = True
    move_count = 8
    predicate_names = tuple(
        f"{side}: {fact}"
        for side in ("first player", "second player")
        for fact in (
            "store ahead",
            "no pit over two seeds",
            "a pit over two seeds",
            "an empty pit",
            "no empty pit",
        )
    )

    def __post_init__(self) -> None:
        require_int("pits", self.pits, 1, 8)
        require_int("seeds", self.seeds, 1, 12)
        require_int("mover", self.mover, 0, 1)
        sides = [[self.seeds] * self.pits + [0]] * 2
        if self.board is not None:
            sides = _read_board(self.board)
            if self.pits not in (Kalah.pits, len(sides[0]) - 1) or self.seeds != Kalah.seeds:
                raise InputError("the board sets the pits and the seeds; leave those out")
            object.__setattr__(self, "pits", len(sides[0]) - 1)
            object.__setattr__(self, "board", "+".join("/".join(map(str, s)) for s in sides))
        own, other = sides[::-1] if self.mover else sides
        rows = [word(int.from_bytes(side[:-1], "little")) for side in (own, other)]
        object.__setattr__(self, "_start", (*rows, own[-1] - other[-1], int(self.mover)))
        object.__setattr__(self, "_total_seeds", sum(own + other))
        object.__setattr__(self, "_sowings", _sowings(self.pits, self._total_seeds))
        object.__setattr__(self, "_each_pit", int.from_bytes([1] * self.pits, "little"))

    def initial_state(self) -> State:
        return self._start

    def player(self, state: State) -> int:
        return state[3] & 1

    def legal_moves(self, state: State) -> list[int]:
        mine, theirs, _, _ = state
        return mcts.byte_moves(nonzero_bytes(mine) if theirs else 0)

    @mcts.checked
    def play(self, state: State, pit: int) -> State:
        mine, theirs, lead, player = state
        sowing = offset(offset(self._sowings, 4 * pit), 32 * (shift_right(mine, 8 * pit) & 0xFF))
        lands_alone, details = mine & int(sowing[2]) == 0, int(sowing[3])
        mine, theirs = wrapping_add(mine, int(sowing[0])), wrapping_add(theirs, int(sowing[1]))

        facing = details & 63
        opposite = select(lands_alone, shift_right(theirs, facing) & 0xFF, 0)
        theirs = select(lands_alone, theirs & ~shift_left(0xFF, facing), theirs)
        # The last seed is captured too, if there was something opposite or the rule allows.
        own = select(lands_alone, (opposite + 0xFF + self.empty_capture) >> 8, 0)
        mine ^= shift_left(own, 8 * (self.pits - 1) - facing)
        lead += (details >> 8 & 0xFF) + opposite + own

        again = mine, theirs, lead, player
        return select(details & _AGAIN, again, (theirs, mine, -lead, player ^ 1))

    def score(self, state: State, player: int) -> int:
        mine, theirs, lead, mover = state
        margin = lead + byte_sum(mine) - byte_sum(theirs)
        return select(player == mover, margin, -margin)

    def reward(self, state: State, player: int) -> float:
        margin = self.score(state, player)
        return 0.5 * ((margin > 0) + (margin >= 0))

    def banked(self, state: State, player: int) -> int:
        return select(player == state[3], state[2], -state[2])

    def score_bounds(self, state: State, player: int) -> tuple[int, int]:
        in_play = byte_sum(state[0]) + byte_sum(state[1])
        return self.banked(state, player) - in_play, self.banked(state, player) + in_play

    def future_key(self, state: State) -> tuple[int, int]:
        return state[0], state[1]

    def heuristic(self, state: State, player: int) -> float:
        """The stores, part of the seeds on each side and the turn; surer as the board empties."""
        mine, theirs, lead, mover = byte_sum(state[0]), byte_sum(state[1]), state[2], state[3]
        odds = 0.5 * (lead + 0.45 * (mine - theirs) + 1.8) * inverse_sqrt(mine + theirs + 4)
        return logistic(select(player == mover, odds, -odds))

    def features(self, state: State) -> np.ndarray:
        """The mover's pits, the other player's, and the mover's lead in store; in tens of seeds."""
        seeds = np.empty(2 * self.pits + 1, np.float32)
        for pit in range(self.pits):
            seeds[pit] = (shift_right(state[0], 8 * pit) & 0xFF) / 10
            seeds[self.pits + pit] = (shift_right(state[1], 8 * pit) & 0xFF) / 10
        seeds[2 * self.pits] = state[2] / 10
        return seeds

    def predicates(self, state: State) -> int:
        mine, theirs, lead, player = state
        movers, others = self._facts(mine) + (lead > 0), self._facts(theirs) + (lead < 0)
        return select(player == 0, movers + 32 * others, others + 32 * movers)

    def _facts(self, row: int) -> int:
        any_high = (wrapping_add(row, EACH_BYTE) | row) & _ABOVE_THREE != 0
        any_empty = wrapping_add(row, -self._each_pit) & ~row & BYTE_TOPS != 0  # a byte borrowed
        return select(any_high, 4, 2) + select(any_empty, 8, 16)

    def sides(self, state: State) -> tuple[list[int], list[int]]:
        """Each player's pits, then their store. At the end, the seeds left go to their owner."""
        mine, theirs, lead, player = state
        rows = [[shift_right(row, 8 * pit) & 0xFF for pit in range(self.pits)] for row in state[:2]]
        stored = self._total_seeds - byte_sum(mine) - byte_sum(theirs)
        mover, other = rows[0] + [(stored + lead) // 2], rows[1] + [(stored - lead) // 2]
        if not (mine and theirs):
            mover, other = ([0] * self.pits + [sum(side)] for side in (mover, other))
        return (other, mover) if player else (mover, other)

    def move_name(self, state: State, pit: int) -> str:
        return str(pit + 1)

    def render(self, state: State) -> str:
        (*south, south_store), (*north, north_store) = self.sides(state)
        labels = [f"{pit + 1:^4}" for pit in range(self.pits)]
        bars = ["────"] * self.pits

        def cells(row: list[int]) -> str:
            return "│".join(f"{seeds:>3} " for seeds in row)

        return "\n".join(
            [
                f"       {' '.join(reversed(labels))}       player 1",
                f"╭────┬{'┬'.join(bars)}┬────╮",
                f"│    │{cells(north[::-1])}│    │",
                f"│{north_store:>3} ├{'┼'.join(bars)}┤{south_store:>3} │",
                f"│    │{cells(south)}│    │",
                f"╰────┴{'┴'.join(bars)}┴────╯",
                f"       {' '.join(labels)}       player 0",
            ]
        )

    def picture(self, state: State) -> Picture:
        south, north = self.sides(state)
        is_won = not (state[0] and state[1]) and south[-1] != north[-1]
        store = self.pits if south[-1] > north[-1] else 2 * self.pits + 1
        return Picture(_places(self.pits), list(map(str, south + north)), [store] * is_won)


@functools.cache
def _places(pits: int) -> tuple[Place, ...]:
    """In the order of `sides`."""
    south = [Place(pit, 1.1, "pit", name=str(pit + 1), seat=0) for pit in range(pits)]
    north = [place._replace(x=pits - 1 - place.x, y=0, seat=1) for place in south]
    stores = [Place(x, 0.55, "pit", 1, 2.1, "store", seat) for seat, x in enumerate((pits, -1))]
    labels = [p._replace(y=-0.75 if p.seat else 1.85, shape="label") for p in south + north]
    return *south, stores[0], *north, stores[1], *labels


def _read_board(start: Any) -> list[list[int]]:
    """Each player's pits and store, from text or from one or two lists."""
    texts = re.split("[+|]", start.strip("() ")) if isinstance(start, str) else None
    try:
        if texts:
            sides = [[int(n) for n in re.split(r"[\s/,;]+", side.strip(" /,;"))] for side in texts]
        else:
            sides = [list(map(operator.index, side)) for side in np.atleast_2d(start)]
    except (TypeError, ValueError):
        sides = []
    if len(sides) == 1:
        sides = [sides[0][: len(sides[0]) // 2], sides[0][len(sides[0]) // 2 :]]
    if len(sides) != 2 or not 2 <= len(sides[0]) == len(sides[1]) <= 9 or min(map(min, sides)) < 0:
        raise InputError(
            "board must give each player's 1 to 8 pits and then their store, as in "
            f"4/4/4/4/4/4/0+4/4/4/4/4/4/0, not {start!r}"
        )
    if sum(map(sum, sides)) > _MOST_SEEDS:
        raise InputError(f"a board holds at most {_MOST_SEEDS} seeds, not {sum(map(sum, sides))}")
    if not all(any(side[:-1]) for side in sides):
        raise InputError("one side of this board is empty, so the game is already over")
    return sides
