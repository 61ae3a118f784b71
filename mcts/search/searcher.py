"""Drives the compiled search from Python: sets positions up, spends budgets, reads results."""

import functools
import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, Any

import numpy as np

from mcts.agents.base import Decision, Player, Turn
from mcts.compile.kernels import announcing, bind, release_with
from mcts.compile.layouts import BOOL, INT, converter
from mcts.compile.watching import is_current
from mcts.errors import RulesError
from mcts.game import Game, Move, State
from mcts.native.bits import word
from mcts.search.assembly import Assembly
from mcts.search.control import grant, start
from mcts.search.core import iterate
from mcts.search.leaf_team import GONE
from mcts.search.pacing import run_in_slices
from mcts.search.result import MoveResult, SearchResult
from mcts.search.reuse import follow, keep_subtree
from mcts.search.rules import settings_bindings
from mcts.search.tree import MAX_VISITS
from mcts.search.verdict import decide

if TYPE_CHECKING:
    from mcts.agents.tree_search import MCTS

_AGREE_STEPS = 20  # `agree` spends its extra budget in this many parts


class Searcher(Player):
    """An MCTS agent's trees and tables for `slots` games, of which `width` are searched at once.

    `iterations` bounds any one search, and None means no bound. `extra` is one more statistic.
    """

    searches_in_step = True

    def __init__(
        self,
        agent: "MCTS",
        game: Game,
        slots: int,
        width: int,
        iterations: int | None,
        extra: Any = None,
    ) -> None:
        from mcts.specs.loading import spec_of

        super().__init__(agent, game)
        with announcing(lambda: f"{spec_of(agent)} for {spec_of(game)}"):
            self.parts = parts = Assembly(agent, game, slots, width, iterations, extra)
            self._bind_kernels()
        self._bindings = settings_bindings(agent, game)
        self._bindings += self._iterate[0].bindings + self._decide.bindings
        self._convert = converter(parts.layout)
        self._threads = ThreadPoolExecutor(agent.threads - 1) if agent.threads > 1 else None
        self._plies_seen: list[int | None] = [None] * slots
        self._count = 0
        self._memories = [parts.memories_of(slot) for slot in range(slots)]
        self._choices = np.asarray(parts.verdict.choices)
        self._summaries = np.asarray(parts.verdict.summaries)
        self._line = np.asarray(parts.verdict.line)
        self._extra_share = getattr(parts.verdict.final, "extra", 0) / _AGREE_STEPS

    def _bind_kernels(self) -> None:
        parts = self.parts
        self._iterate = [bind(iterate, search, INT, INT) for search in parts.searches]
        controls = [parts.controls(thread) for thread in range(self.agent.threads)]
        self._start = [bind(start, each, parts.layout, *[INT] * 5, BOOL) for each in controls]
        self._grant = [bind(grant, each, INT, INT, INT) for each in controls]
        self._decide = bind(decide, parts.verdict, INT, BOOL)
        if self.agent.reuse:
            self._follow = bind(follow, parts.forest, INT, INT, INT)
            self._keep = bind(keep_subtree, parts.forest, INT, INT)
        for search in parts.searches:
            for states in (search.roots, search.leaves, getattr(search.evaluator, "states", None)):
                if states:
                    release_with(self, states)

    def is_current(self) -> bool:
        """Whether the code still matches the rules and policies as they are now defined."""
        return is_current(self._bindings)

    def new_game(self, slot: int) -> None:
        self._plies_seen[slot] = None

    def choose(self, turns: Sequence[Turn]) -> list[Decision]:
        decisions = []
        groups = -(-len(turns) // self.parts.width)
        for group in range(groups):
            started = time.perf_counter()
            self.start(turns[len(turns) * group // groups : len(turns) * (group + 1) // groups])
            self.spend_budget(started)
            decisions += self.decisions()
        return decisions

    def start(self, turns: Sequence[Turn]) -> None:
        """Set up a search of each turn's position."""
        agent, parts = self.agent, self.parts
        self._count = len(turns)
        for index, (slot, state, seed, history) in enumerate(turns):
            first_tree = (slot if agent.reuse else index) * parts.copies
            is_new = self._carry_over(slot, first_tree, history)
            state = self._convert(state)
            for thread, begin in enumerate(self._start):
                tree, memory = first_tree + thread % parts.copies, parts.memory_start(slot, thread)
                begin(state, index, tree, memory, len(history), seed, is_new)
        if parts.copies < agent.threads:
            self._advance(0)  # opens the root before the threads can race for it

    def _carry_over(self, slot: int, first_tree: int, history: Sequence[Move]) -> bool:
        """Bring a game's tables and trees up to date, and say whether the trees start afresh."""
        seen, self._plies_seen[slot] = self._plies_seen[slot], len(history)
        for memory in self._memories[slot]:
            if seen is None:
                memory[:] = self.parts.fresh_memory
            elif hasattr(self.parts.playout, "between_moves"):
                self.parts.playout.between_moves(
                    np.asarray(memory).reshape(self.parts.memory_shape)
                )
        if seen is None or not self.agent.reuse:
            return True
        for tree in range(first_tree, first_tree + self.parts.copies):
            root = 0
            for move in history[seen:]:
                if root >= 0:
                    root = self._follow(tree, root, self.parts.encode(move))
            self._keep(tree, root)
        return False

    def spend_budget(self, started: float) -> None:
        """Search for the agent's own budget, and longer if its final-move rule asks for that."""
        budget, seconds = self.agent.iteration_budget(), self.agent.seconds or math.inf
        self.run(budget or MAX_VISITS, started + seconds)
        share = self._extra_share
        for step in range(1, _AGREE_STEPS + 1 if share else 0):
            unsure = np.flatnonzero(~self.choices()["ready"]).tolist()
            if not unsure:
                break
            more = int(budget * share * step) - int(budget * share * (step - 1)) if budget else None
            which = word(sum(1 << index for index in unsure))
            deadline = started + seconds * (1 + step * share)
            self.run(MAX_VISITS if more is None else more, deadline, which)

    def run(self, iterations: int, deadline: float = math.inf, which: int = -1) -> None:
        """Add iterations to the searches whose bit is set in `which`, until the deadline."""
        threads = 1 if self.agent.parallel == "leaf" else self.agent.threads
        for thread, give in enumerate(self._grant):
            give(self._count, (iterations + threads - 1 - thread % threads) // threads, which)
        advance: Any = self._advance_threads if self._threads else self._advance
        if deadline < math.inf and self.parts.clock:
            advance = functools.partial(self.parts.clock.run, advance, deadline)
        run_in_slices(advance, deadline)

    def _advance(self, steps: int, thread: int = 0) -> bool:
        return self._iterate[thread](self._count * self.agent.batch, steps)

    def _advance_threads(self, steps: int) -> bool:
        assert self._threads
        others = []
        try:
            for thread in range(1, self.agent.threads):
                others.append(self._threads.submit(self._advance_or_leave, steps, thread))
            return any([self._advance(steps), *(other.result() for other in others)])
        except BaseException:
            self.parts.posts["round"] = GONE
            wait(others)
            raise

    def _advance_or_leave(self, steps: int, thread: int) -> bool:
        try:
            return self._advance(steps, thread)
        except BaseException:
            self.parts.posts[thread].round = GONE
            raise

    def choices(self) -> np.ndarray:
        """For each search: the coded move it would play, and its first thread's iterations."""
        self._decide(self._count, False)
        return self._choices[: self._count]

    def root_slots(self) -> np.ndarray:
        """Where each search's tree starts in the forest."""
        trees = self.parts.searches[0].lanes["tree"][:: self.agent.batch][: self._count]
        return np.asarray(trees) * self.parts.forest.shape.capacity

    def decisions(self) -> list[Decision]:
        decode, others = self.parts.decode, self._other_threads("iterations")
        return [
            Decision(decode(move), count + others) for move, count, _ in self.choices().tolist()
        ]

    def _other_threads(self, counter: str) -> int:
        if self._threads is None or (self.agent.parallel == "leaf" and counter == "iterations"):
            return 0
        return sum(int(search.lanes[counter].sum()) for search in self.parts.searches[1:])

    def result(self, state: State, legal_moves: Sequence[Move]) -> SearchResult:
        """All that the only search has found, with its moves in the given order."""
        width, plies, slots_used, is_full, capped = self._decide(1, True)
        encode, decode, best = self.parts.encode, self.parts.decode, self._line.item(0)
        found = {
            move: (visits, value if visits or proven else None, proven)
            for move, visits, value, proven in self._summaries[:width].tolist()
        }
        line = list(map(decode, self._line[:plies].tolist()))
        iterations = self._choices.item(0)[1] + self._other_threads("iterations")
        _, value, proven = found[best]
        own = {encode(move): move for move in legal_moves}
        if own.keys() != found.keys():
            raise RulesError("legal_moves() gave the search other moves; run `mcts check`")
        moves, line[0] = [MoveResult(move, *found[code]) for code, move in own.items()], own[best]
        return SearchResult(
            line[0],
            value,
            iterations,
            moves,
            proven=proven and (value == 1 or all(move.proven for move in moves)),
            line=line,
            playouts=iterations * self.agent.playouts_per_leaf(),
            tree_bytes=slots_used * self.parts.slot_bytes,
            memory_full=is_full,
            capped_playouts=capped + self._other_threads("capped"),
            game=self.game,
            state=state,
        )
