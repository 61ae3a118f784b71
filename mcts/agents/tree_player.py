"""An MCTS agent in the middle of its games."""

import time
from collections.abc import Iterator, Sequence

from mcts.agents.base import Agent, Player
from mcts.search.result import SearchResult
from mcts.search.searcher import Searcher
from mcts.search.turns import Decision, Lesson, Turn


class TreePlayer(Player):
    """Keeps each game's tree and playout tables from one move to the next."""

    searches_in_step = True

    def __init__(self, agent: Agent, searcher: Searcher) -> None:
        super().__init__(agent, searcher.game)
        self.searcher = searcher

    def new_game(self, slot: int) -> None:
        self.searcher.new_game(slot)

    def result(self, turn: Turn) -> SearchResult:
        return next(self.results([turn]))

    def results(self, turns: Sequence[Turn]) -> Iterator[SearchResult]:
        """The searches advance in step, so that an evaluator gets the leaves of many."""
        started = time.perf_counter()
        for some in self.searcher.searched(turns):
            seconds = (time.perf_counter() - started) / len(some)
            for position, (_, state, seed, *_) in enumerate(some):
                result = self.searcher.result(state, self.game.legal_moves(state), position)
                result.seconds, result.seed = seconds, seed
                yield result
            started = time.perf_counter()

    def choose(self, turns: Sequence[Turn]) -> list[Decision]:
        return self.searcher.choose(turns)

    def lessons(self, turns: Sequence[Turn]) -> list[Lesson]:
        searcher, decode, found = self.searcher, self.searcher.space.decode, []
        for _ in searcher.searched(turns):
            for position, decision in enumerate(searcher.decisions()):
                rows = searcher.summaries(position).tolist()
                found.append(Lesson(decision, {decode(row[0]): row[-1] for row in rows}))
        return found

    def evaluator_seconds(self) -> float:
        return sum(caller.seconds for caller in self.searcher.space.callers)
