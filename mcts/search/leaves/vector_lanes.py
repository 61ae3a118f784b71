"""Runs many playouts at once in vector registers, for games that allow it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mcts.compile.layouts import Layout, States
from mcts.compile.sites import blame_site, take_slip
from mcts.errors import RulesError
from mcts.game import Game
from mcts.native.arena import drop_temporaries
from mcts.native.bits import select
from mcts.native.marks import Static, compiled, vectorised
from mcts.native.memory import LANES, record, vector_words, zeros
from mcts.native.rng import STREAM, LaneRng, Rng
from mcts.search.leaves.playouts import Playouts
from mcts.support.origins import is_built_in

_MOVE, _SLIP = record({"chosen": "i8"}), record({"site": "i8"})
_BURST = 4  # plies between two sweeps for finished playouts
_FEWEST = 3  # playouts that are worth a vector


@compiled
@dataclass(frozen=True)
class VectorLanes:
    """Advances many playouts at once. Each makes exactly the moves that it would make alone."""

    states: Any
    streams: Any
    moves: Any  # each lane's move; then, for each lane, -1 if its game is over
    jobs: Any
    # In a user's game, a finished lane plays from the first state, as any rules can.
    is_guarded: Static
    first_state: Any
    slips: Any

    @staticmethod
    def of(game: Game, layout: Layout) -> "VectorLanes":
        columns, first = States(layout, LANES, in_columns=True), States(layout, 1)
        first.memory[:] = game.initial_state()
        # Spare lanes are played too, so they must hold real states.
        columns.memory[:] = np.repeat(first.memory, columns.count)
        buffers = zeros(LANES, STREAM), zeros(2 * LANES, _MOVE), zeros(LANES, np.int32)
        guarded = Static(not is_built_in(game))
        return VectorLanes(columns, *buffers, guarded, first, zeros(LANES, _SLIP))

    def advance(self, game: Any, playouts: Playouts, count: int) -> None:
        """Take most playouts to their end. The last few are quicker to finish one by one."""
        if count < _FEWEST:
            return
        plies = playouts.cutoff
        for job in range(count):
            self.states[job], self.jobs[job] = playouts.states[job], job
            self.streams[job].stream = playouts.jobs[job].stream
            plies = plies if plies < playouts.jobs[job].plies else playouts.jobs[job].plies
        played = 0
        while count >= _FEWEST and played + _BURST <= plies:
            whole_groups = (count + vector_words() - 1) & -vector_words()
            for _ in range(_BURST):
                self._choose_each(game, playouts.policy, whole_groups)
                self._play_each(game, whole_groups)
            played += _BURST
            drop_temporaries()
            if self.is_guarded:
                self._raise_any_slip(whole_groups)
            count = self._sweep(game, playouts, count)
        for lane in range(count):
            playouts.jobs[self.jobs[lane]].plies -= played
            playouts.jobs[self.jobs[lane]].stream = self.streams[lane].stream

    # Apart, each of these two loops is short enough for the processor to overlap its rounds.

    @vectorised
    def _choose_each(self, game: Any, policy: Any, count: int) -> None:
        for lane in range(count):
            state, rng = self.states[lane], LaneRng(Rng(self.streams[lane]))
            moves = game.legal_moves(state)
            goes_on = len(moves) > 0
            if self.is_guarded:
                moves = game.legal_moves(select(goes_on, state, self.first_state[0]))
            move = policy.choose(game, state, moves, None, rng)
            self.moves[lane].chosen, self.moves[LANES + lane].chosen = move, select(goes_on, 0, -1)
            # Updating states in place would compile to masked stores, which are slow on AMD.
            self.states[LANES + lane] = state
            self._keep_slip(lane)

    @vectorised
    def _play_each(self, game: Any, count: int) -> None:
        for lane in range(count):
            state, move = self.states[LANES + lane], self.moves[lane].chosen
            is_over = self.moves[LANES + lane].chosen < 0
            before = state
            if self.is_guarded:
                before = select(is_over, self.first_state[0], state)
            self.states[lane] = select(is_over, state, game.play(before, move))
            self._keep_slip(lane)

    def _keep_slip(self, lane: int) -> None:
        if self.is_guarded:
            site = take_slip()
            earlier = self.slips[lane].site
            self.slips[lane].site = select(earlier == 0, site, earlier)

    def _raise_any_slip(self, count: int) -> None:
        site = 0
        for lane in range(count):
            site = select(self.slips[lane].site > site, self.slips[lane].site, site)
        if site:
            for lane in range(count):
                self.slips[lane].site = 0
            blame_site(site)
            raise RulesError(
                "an integer passed 64 bits, a divisor was 0, or an index was out of range; "
                "without `branch_free` the error says which"
            )

    def _sweep(self, game: Any, playouts: Playouts, count: int) -> int:
        """Hand back every state, and close up the lanes of the finished playouts."""
        kept = 0
        for lane in range(count):
            state, job = self.states[lane], self.jobs[lane]
            playouts.states[job] = state
            self.states[kept], self.jobs[kept] = state, job
            self.streams[kept].stream = self.streams[lane].stream
            kept += len(game.legal_moves(state)) > 0
        return kept
