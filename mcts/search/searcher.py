"""Drives the compiled search from Python: sets positions up, spends budgets, reads results."""

import functools
import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from mcts.compile.kernels import bind
from mcts.compile.layouts import BOOL, INT
from mcts.compile.watching import Binding, is_current
from mcts.errors import RulesError
from mcts.game import Game, Move, State
from mcts.search.budgets import spend_budget, spend_clock
from mcts.search.control import grant, start
from mcts.search.core import iterate
from mcts.search.guard import iterate_in_turn
from mcts.search.leaves.leaf_team import GONE
from mcts.search.pacing import run_in_slices
from mcts.search.readout import decide
from mcts.search.result import MoveResult, SearchResult
from mcts.search.reuse import follow, keep_subtree
from mcts.search.settings import Settings
from mcts.search.turns import UNTIL_TOLD, Clock, Decision, Turn
from mcts.search.workspace import Workspace


class Searcher:
    """Trees and tables for `games` games, of which `width` are searched at once.

    `most` bounds the iterations of any one search, and None means no bound.
    """

    def __init__(
        self, settings: Settings, game: Game, games: int, width: int, most: int | None
    ) -> None:
        self.settings, self.game = settings, game
        self.space = space = Workspace(settings, game, games, width, most)
        self._bind_kernels()
        self.bindings: list[Binding] = self._iterate[0].bindings + self._decide.bindings
        self._convert = space.form.convert
        self._threads = ThreadPoolExecutor(settings.threads - 1) if settings.threads > 1 else None
        self._plies_seen: list[int | None] = [None] * games
        self._count = 0
        self._choices = np.asarray(space.readout.choices)
        self._summaries = np.asarray(space.readout.summaries)
        self._line = np.asarray(space.readout.line)
        self._extra = getattr(space.readout.final.part, "extra", 0)
        self.plan(settings.iterations or 0)

    def _bind_kernels(self) -> None:
        space = self.space
        self._iterate = [
            bind(iterate_in_turn if search.guard else iterate, search, INT, INT)
            for search in space.searches
        ]
        controls = [space.controls(thread) for thread in range(self.settings.threads)]
        self._start = [
            bind(start, each, space.form.argument, *[INT] * 5, BOOL) for each in controls
        ]
        self._grant = [bind(grant, each, INT, INT, INT) for each in controls]
        self._decide = bind(decide, space.readout, INT, INT, BOOL)
        if self.settings.reuse:
            self._follow = bind(follow, space.forest, INT, INT, INT)
            self._keep = bind(keep_subtree, space.forest, INT, INT)

    def plan(self, iterations: int) -> None:
        """Say what budget the parts are to reckon with."""
        for thread, search in enumerate(self.space.searches):
            is_whole = self.settings.shares_tree
            own = iterations if is_whole else self.settings.share(iterations, thread)
            search.plan[0] = -(-own // self.settings.determinisations)

    def is_current(self) -> bool:
        """Whether the code still matches the rules and policies as they are now defined."""
        return is_current(self.bindings)

    def new_game(self, slot: int) -> None:
        self._plies_seen[slot] = None

    def choose(self, turns: Sequence[Turn]) -> list[Decision]:
        return [decision for _ in self.searched(turns) for decision in self.decisions()]

    def searched(self, turns: Sequence[Turn]) -> Iterator[Sequence[Turn]]:
        """Search the turns in groups, and give each group while its results can be read."""
        groups = -(-len(turns) // self.space.width)
        for group in range(groups):
            started = time.perf_counter()
            some = turns[len(turns) * group // groups : len(turns) * (group + 1) // groups]
            self.start(some)
            self.think(started, turns[0].clock)
            yield some

    def start(self, turns: Sequence[Turn]) -> None:
        """Set up a search of each turn's position."""
        settings, space = self.settings, self.space
        self._count = len(turns)
        for best_line in space.best_lines:
            best_line.forget()
        trees_each, starts = settings.trees_each, list(enumerate(self._start))
        for index, (slot, state, seed, history, _, _) in enumerate(turns):
            first_tree = (slot if settings.reuse else index) * trees_each
            is_new = self._carry_over(slot, first_tree, history)
            state = self._convert(state)
            for thread, begin in starts:
                tree, memory = first_tree + thread % trees_each, space.memories.start(slot, thread)
                begin(state, index, tree, memory, len(history), seed, is_new)
        if trees_each < settings.threads:
            self._advance_or_leave(0, 0)  # opens the root before the threads can race for it

    def _carry_over(self, slot: int, first_tree: int, history: Sequence[Move]) -> bool:
        """Bring a game's tables and trees up to date, and say whether the trees start afresh."""
        seen, self._plies_seen[slot] = self._plies_seen[slot], len(history)
        self.space.memories.carry_over(slot, is_new=seen is None)
        if seen is None or not self.settings.reuse:
            return True
        for tree in range(first_tree, first_tree + self.settings.trees_each):
            root = 0
            for move in history[seen:]:
                if root >= 0:
                    root = self._follow(tree, root, self.space.encode(move))
            self._keep(tree, root)
        return False

    def think(self, started: float, clock: Clock | None = None) -> None:
        """Search for the agent's own budget, or for less if the clock says so."""
        iterations, own = self.settings.iterations, self.settings.seconds
        if clock and clock.seats and not iterations and own == UNTIL_TOLD:
            spend_clock(self, clock, started)
            return
        allowed = clock.seconds if clock else math.inf
        seconds = min(own or math.inf, allowed / (1 + self._extra))
        spend_budget(self, iterations, seconds, self._extra, started)

    def run(self, iterations: int, deadline: float = math.inf, which: int = -1) -> None:
        """Add iterations to the searches whose bit is set in `which`, until the deadline."""
        for thread, give in enumerate(self._grant):
            give(self._count, self.settings.share(iterations, thread), which)
        advance: Any = self._advance_threads if self._threads else self._advance
        if deadline < math.inf and self.space.deadline:
            advance = functools.partial(self.space.deadline.run, advance, deadline)
        run_in_slices(advance, deadline)

    def _advance(self, steps: int, thread: int = 0) -> bool:
        return self._iterate[thread](self._count * self.settings.lanes_each, steps)

    def _advance_threads(self, steps: int) -> bool:
        assert self._threads
        others = []
        try:
            for thread in range(1, self.settings.threads):
                others.append(self._threads.submit(self._advance_or_leave, steps, thread))
            return any([self._advance_or_leave(steps, 0), *(other.result() for other in others)])
        except BaseException:
            self.space.posts["round"] = GONE
            wait(others)
            raise

    def _advance_or_leave(self, steps: int, thread: int) -> bool:
        """If this thread fails, the others must not wait for it."""
        try:
            return self._advance(steps, thread)
        except BaseException:
            self.space.posts[thread].round = GONE
            if guard := self.space.guards[thread]:
                guard.abandon()
            raise

    def choices(self) -> np.ndarray:
        """For each search: the coded move it would play, and its first thread's iterations."""
        self._decide(0, self._count, False)
        return self._choices[: self._count]

    def progress(self) -> tuple[int, int]:
        """The only search's iterations, and its move's lead in visits, if it is ready to play."""
        moves = self.summaries(0)
        move, iterations, _, is_ready = self._choices.item(0)
        visits, is_chosen = moves["visits"], moves["move"] == move
        lead = int(visits[is_chosen].sum() - visits[~is_chosen].max(initial=0))
        return iterations + self._other_threads("iterations"), lead * is_ready

    def summaries(self, position: int) -> np.ndarray:
        """A row for each of its moves, valid until the next call."""
        return self._summaries[: self._decide(position, position + 1, True)[0]]

    def root_slots(self) -> np.ndarray:
        """Where each search's tree starts in the forest."""
        trees = self.space.searches[0].lanes["tree"][:: self.settings.lanes_each][: self._count]
        return np.asarray(trees) * self.space.forest.shape.capacity

    def decisions(self) -> list[Decision]:
        decode, others = self.space.decode, self._other_threads("iterations")
        least = math.inf if self.space.rules.learns_range else 0  # such values have no one scale
        return [
            Decision(decode(move), count + others, value if value >= least else None)
            for move, count, value, _ in self.choices().tolist()
        ]

    def _other_threads(self, counter: str) -> int:
        if self._threads is None or (self.settings.shares_leaves and counter == "iterations"):
            return 0
        return sum(int(search.lanes[counter].sum()) for search in self.space.searches[1:])

    def result(self, state: State, legal_moves: Sequence[Move], position: int = 0) -> SearchResult:
        """All that one search has found, with its moves in the given order."""
        width, plies, slots_used, is_full, capped = self._decide(position, position + 1, True)
        encode, decode, best = self.space.encode, self.space.decode, self._line.item(0)
        rows = self._summaries[:width].tolist()
        found = {
            move: (visits, value if visits or proven else None, proven)
            for move, visits, value, proven, _ in rows
        }
        weights = {row[0]: row[-1] for row in rows}
        plies = 1 if self.space.rules.is_hidden else plies  # replies belong to a drawn state
        line = list(map(decode, self._line[:plies].tolist()))
        iterations = self._choices.item(position)[1] + self._other_threads("iterations")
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
            playouts=iterations * self.settings.playouts_per_leaf,
            tree_bytes=slots_used * self.space.slot_bytes,
            memory_full=is_full,
            capped_playouts=capped + self._other_threads("capped"),
            game=self.game,
            state=state,
            policy=[weights[code] for code in own],
            learnt_range=self.space.learnt_range(position),
            **self.space.best_line(),
        )
