"""Turns one game's rewards into points, so that whoever earns more on average has more points."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mcts.arena.schedule import Table
from mcts.stats.contests import Contests, summed


class Scoring:
    """Learns from finished games whether they are just won, drawn and lost, or are graded."""

    def __init__(self, players: int, has_range: bool = True) -> None:
        self.players, self.is_graded = players, players == 1 or not has_range
        self.has_range = has_range
        self.floor = 0.0  # with more than two players, what a loser gets all the same
        self._endings: set[tuple[float, ...]] = set()

    def see(self, rewards: Sequence[float]) -> None:
        if self.is_graded or (ending := tuple(sorted(rewards))) in self._endings:
            return
        self._endings.add(ending)
        losers = {reward for each in self._endings for reward in each if reward < each[-1]}
        winners = {(each.count(each[-1]), each[-1]) for each in self._endings}
        self.is_graded = len(losers) > 1 or len(winners) > len(dict(winners))
        if self.players == 2:
            self.is_graded |= ending not in ((0, 1), (0.5, 0.5))
        self.floor = 0.0 if self.is_graded else min(losers, default=0.0)

    def above_floor(self, total: Any, seats: int) -> Any:
        return np.maximum(total - seats * self.floor, 0) if self.floor else total

    def contest(self, own: Any, theirs: Any, seats: int) -> tuple[Any, Any]:
        """The points and the stake of a unit in which two agents had so many seats each."""
        if self.players <= 2:
            return (seats + own - theirs) / 2, seats
        # A game that a third agent wins says nothing about these two.
        own, theirs = self.above_floor(own, seats), self.above_floor(theirs, seats)
        return own, own + theirs


def within_own_range(rewards: np.ndarray) -> tuple[np.ndarray, tuple[float, float]]:
    """Rewards as shares of the range that the finite ones cover, and that range."""
    finite = rewards[np.isfinite(rewards)]
    if finite.size == 0:
        return rewards.clip(0, 1), (math.nan, math.nan)
    low, span = float(finite.min()), float(np.ptp(finite)) or 1.0
    return ((rewards - low) / span).clip(0, 1), (low, low + span)


class Earnings:
    """Every unit of one game. The tables of figures here have a row for each opening."""

    def __init__(
        self, tables: Sequence[Table], agents: int, scoring: Scoring, rewards: np.ndarray
    ) -> None:
        """`rewards` is by opening, table, lineup and seat, and NaN where a unit is not played."""
        self.seen_range = None  # for a game that has no range of its own
        if not scoring.has_range:
            rewards, self.seen_range = within_own_range(rewards)
        self._agents, self.scoring, self._rewards = agents, scoring, rewards
        self._members = np.array([table.agents for table in tables])
        # Which of a table's members is in each seat of each lineup: the same at every table.
        lineups = np.searchsorted(tables[0].agents, tables[0].lineups)
        self._is_seated = [lineups == member for member in range(self._members.shape[1])]
        self._pairs = list(itertools.combinations(range(self._members.shape[1]), 2))
        self._seats = int(self._is_seated[0].sum())
        self._is_played = ~np.isnan(rewards[:, :, 0, 0])
        totals = [rewards[:, :, is_seated].sum(axis=2) for is_seated in self._is_seated]
        self._totals = np.nan_to_num(np.stack(totals, axis=2), copy=False)
        self.earned = self._by_agent(self._totals)
        self.seats = self._by_agent(self._is_played[:, :, None]) * self._seats

    def _by_agent(self, by_member: np.ndarray) -> np.ndarray:
        values = np.broadcast_to(by_member, self._totals.shape).reshape(-1, self._members.size)
        return summed(values, self._members.ravel(), self._agents)

    def _contests(self, totals: np.ndarray) -> Contests:
        def between(one: int, other: int) -> Contests:
            found = self.scoring.contest(totals[:, :, one], totals[:, :, other], self._seats)
            points, stakes = (each * self._is_played.astype(float) for each in found)
            return Contests(self._members[:, one], self._members[:, other], points, stakes)

        return Contests.merged([between(*pair) for pair in self._pairs])

    @functools.cached_property
    def head_to_head(self) -> Contests:
        return self._contests(self._totals)

    @functools.cached_property
    def rated(self) -> Contests:
        """What the ratings rest on.

        Unless one side's gain is the other's loss, an agent can beat every opponent and still earn
        least. Each pair is then compared by what the two earn against the whole field.
        """
        if len(self._members) == 1 or self.is_duel:
            return self.head_to_head
        return self._contests(self._seats * (self.earned / self.seats.clip(1))[:, self._members])

    @functools.cached_property
    def is_duel(self) -> bool:
        if self.scoring.players != 2 or not self.scoring.is_graded:
            return self.scoring.players == 2
        sums = self._rewards.sum(axis=3)
        return bool(np.nanmax(sums) - np.nanmin(sums) < 1e-9)

    def scores(self) -> tuple[np.ndarray, np.ndarray]:
        """Each agent's points, and all the points that were at stake in its games."""
        if self.scoring.players > 2:
            points = self.scoring.above_floor(self._totals, self._seats)
            return self._by_agent(points), self._by_agent(points.sum(axis=2, keepdims=True))
        _, _, points, stakes = rated = self.rated
        return (
            rated.by_agent(points, stakes - points, self._agents),
            rated.by_agent(stakes, stakes, self._agents),
        )

    def results(self) -> list[tuple[int, int, list[int]]]:
        """For each pair at each table that has played: the first one's wins, draws and losses."""
        best = [np.where(each, self._rewards, -1.0).max(axis=3) for each in self._is_seated]
        top = self._rewards.max(axis=3)
        if self.scoring.players == 1:  # the two agents' games are compared
            best, top = [each.max(2, keepdims=True) for each in best], top.max(2, keepdims=True)
        found = []
        for one, other in self._pairs:
            own, theirs = best[one], best[other]
            # Two who both lose to a third have not drawn.
            outcomes = own > theirs, (own == theirs) & (own == top), own < theirs
            counts = np.stack([each.sum(axis=(0, 2)) for each in outcomes], axis=1)
            rows = np.column_stack([self._members[:, [one, other]], counts])
            found += [(a, b, rest) for a, b, *rest in rows[self._is_played.any(axis=0)].tolist()]
        return found
