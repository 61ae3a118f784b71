"""Drives the depth-first search from Python."""

import math
from typing import NamedTuple

import numpy as np

from mcts.compile.kernels import announcing, bind
from mcts.compile.layouts import FLOAT, INT
from mcts.compile.watching import is_current
from mcts.exact import depth_first
from mcts.exact.depth_first import DONE, FRAME, OPTION, PROGRESS, DepthFirst
from mcts.exact.table import WAYS, Table, entry_type
from mcts.game import Game, State, max_plies, player_count
from mcts.native.marks import Static
from mcts.native.memory import zeros
from mcts.native.reserving import commit, reserve
from mcts.search.pacing import run_in_slices
from mcts.search.rules import rules_of
from mcts.search.staleness import settings_bindings
from mcts.specs.loading import spec_of

MARGINS, DUEL, MAX_N = "margins", "duel", "max-n"
_OPTIONS = 2**22
_FIRST_BUCKETS = 2**10


class Answer(NamedTuple):
    """`value` is a margin, or a reward stretched to [-1, 1]; outside the window, it is a bound."""

    value: float
    is_guess: bool


class Interrupted(Exception):
    """The search ended without an answer. `status` is RUNNING if it ran out of time or nodes."""

    def __init__(self, status: int) -> None:
        self.status = status


class Engine:
    def __init__(self, game: Game, mode: str, megabytes: float) -> None:
        self.mode = mode
        rules, form = rules_of(game, by_value=mode != MAX_N)
        entry = entry_type("i2" if mode == MARGINS else "f8", player_count(game) * (mode == MAX_N))
        fitting = max(1, int(megabytes * 1e6 / entry.itemsize / WAYS))
        self._most_buckets = 1 << fitting.bit_length() - 1
        frames = max_plies(game) + 3
        self._search = search = DepthFirst(
            rules,
            is_duel=Static(mode != MAX_N),
            by_margin=Static(mode == MARGINS),
            has_future_key=Static(mode == MARGINS and hasattr(game, "future_key")),
            has_heuristic=Static(hasattr(game, "heuristic")),
            table=Table(reserve(self._most_buckets * WAYS, entry), zeros(1, np.int64)),
            frames=zeros(frames, FRAME),
            states=form.new_states(frames),
            options=zeros(_OPTIONS, OPTION),
            option_count=_OPTIONS,
            progress=zeros(1, PROGRESS),
        )
        with announcing(lambda: f"the exact search for {spec_of(game)}"):
            self._advance = bind(depth_first.advance, search, INT)
            self._begin = bind(
                depth_first.begin, search, form.argument, INT, INT, INT, FLOAT, FLOAT
            )
        self._bindings = self._advance.bindings + settings_bindings(game)
        self._convert = form.convert
        self._progress = np.asarray(search.progress).view(np.int64)
        self._buckets = np.asarray(search.table.buckets)
        self._top = np.asarray(search.frames)[["value", "guessed"]]
        self.deadline, self.node_limit = math.inf, math.inf
        self.plies_played = 1  # before the states that `value` is given, towards max_plies
        self.forget()

    @property
    def nodes(self) -> int:
        return self._progress.item(1)

    @property
    def has_met_chance(self) -> bool:
        return bool(self._progress[3])

    def is_current(self) -> bool:
        return is_current(self._bindings)

    def forget(self) -> None:
        """Empty the table and the count of nodes."""
        np.asarray(self._search.table.entries)[: self._buckets[0] * WAYS].view(np.uint8)[:] = 0
        self._progress[:] = 0
        self._use_buckets(_FIRST_BUCKETS)

    def _use_buckets(self, wanted: int) -> int:
        self._buckets[0] = buckets = min(wanted, self._most_buckets)
        commit(self._search.table.entries, buckets * WAYS)
        return buckets

    def value(self, state: State, viewer: int, depth: int, alpha: float, beta: float) -> Answer:
        """The state's value for the viewer, looking `depth` plies ahead."""
        self._begin(self._convert(state), self.plies_played, viewer, depth, alpha, beta)
        run_in_slices(self._step, self.deadline)
        if self._progress.item(2) != DONE:
            raise Interrupted(self._progress.item(2))
        value, guessed = self._top.item(0)
        return Answer(value, bool(guessed))

    def _step(self, steps: int) -> bool:
        # A table that grows with the search stays in cache for small ones. Entries that are
        # then in the wrong bucket are merely lost. Growing at fixed counts keeps runs repeatable.
        buckets, limit = self._buckets.item(0), self.node_limit
        if buckets < self._most_buckets:
            if self.nodes >= buckets * WAYS:
                buckets = self._use_buckets(8 * buckets)
            limit = min(limit, buckets * WAYS) if buckets < self._most_buckets else limit
        goes_on = self._advance(int(max(0, min(steps, limit - self.nodes))))
        return goes_on and self.nodes < self.node_limit
