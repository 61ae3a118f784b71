"""A search that can be run, paused, read and continued."""

import math
import time
from typing import Self

from mcts.errors import InputError, require_int, require_positive
from mcts.game import CHANCE, require_choice
from mcts.game.hiding import is_hidden
from mcts.search.readout import value_of
from mcts.search.result import MoveResult, SearchResult
from mcts.search.searcher import Searcher
from mcts.search.tree import MAX_VISITS, Node
from mcts.search.turns import Turn


class AnytimeSearch:
    """Made by `MCTS.start`. Running 400 iterations and then 600 gives the search of 1,000."""

    def __init__(self, searcher: Searcher, turn: Turn) -> None:
        self._searcher, self.seed, self.seconds = searcher, turn.seed, 0.0
        self._state, self._moves = turn.state, require_choice(searcher.game, turn.state)
        searcher.start([turn])
        searcher.run(0)

    def run(self, iterations: int | None = None, seconds: float | None = None) -> Self:
        """Search on, by default for the agent's own budget. Ctrl-C pauses and loses nothing."""
        started = time.perf_counter()
        if iterations is not None:
            require_int("iterations", iterations, 1, MAX_VISITS)
        if seconds is not None:
            require_positive("seconds", seconds)
        try:
            if iterations is None and seconds is None:
                self._searcher.think(started)
            else:
                self._searcher.run(iterations or MAX_VISITS, started + (seconds or math.inf))
        finally:
            self.seconds += time.perf_counter() - started
        return self

    def result(self, depth: int = 1) -> SearchResult:
        """What has been found so far, with `replies` filled in to this many plies."""
        require_int("depth", depth, 1, 100)
        if depth > 1 and (self._searcher.settings.has_outcomes or is_hidden(self._searcher.game)):
            raise InputError("a move has no one set of replies in this game, so depth must be 1")
        result = self._searcher.result(self._state, self._moves)
        result.seconds, result.seed = self.seconds, self.seed
        if depth > 1:
            encode = self._searcher.space.encode
            replies = {encode(move.move): move.replies for move in self._below(self.root, depth, 0)}
            result.moves = [
                each._replace(replies=replies.get(encode(each.move), [])) for each in result.moves
            ]
        return result

    @property
    def root(self) -> Node:
        """The tree itself, to read as a policy would."""
        space = self._searcher.space
        if space.settings.merges_trees:
            self._searcher.choices()  # which merges them
        return space.trees[space.readout.spare_tree if space.settings.merges_trees else 0].root

    def _below(self, node: Node, depth: int, mover: int) -> list[MoveResult]:
        if depth == 0 or len(node.children) == 0:
            return []
        mover = mover if node.player == CHANCE else node.player
        found = [
            MoveResult(
                child.move,
                child.visits,
                value_of(child, mover) if child.visits else None,
                child.is_proven,
                self._below(child, depth - 1, mover),
            )
            for child in node.children
        ]
        return sorted(found, key=lambda move: -move.visits)
