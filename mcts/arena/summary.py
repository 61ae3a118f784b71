"""Works a run's figures out from its tally."""

import collections
import functools
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from mcts.arena.results import MatchResult, Meeting, Standing, TournamentResult
from mcts.arena.tally import GameTally, SequentialTest
from mcts.display.runs import described_openings
from mcts.game import capped_worth
from mcts.stats.contests import Contests, summed_tables
from mcts.stats.elo import elo
from mcts.stats.intervals import UNKNOWN, Estimate, Sample, named, ratios, unbounded_mean
from mcts.stats.ratings import Ratings

_FEW_DISTINCT = 0.5


class Summary:
    """Of some of a run's games, each with its entry in the settings."""

    def __init__(self, settings: dict[str, Any], games: Sequence[tuple[dict, GameTally]]) -> None:
        self._settings, self._games = settings, games
        self._names = [agent["name"] for agent in settings["agents"]]
        self._earnings = [tally.earnings() for _, tally in games]
        self._work = list(zip(*(tally.agents for _, tally in games)))

    def match(self, test: SequentialTest | None) -> MatchResult:
        sample = self._head_to_head[0, 1]
        score, (wins, draws, losses) = sample.interval(), self._results[0, 1]
        return MatchResult(
            **self._common(),
            agents=self._names,
            wins=wins,
            draws=draws,
            losses=losses,
            **named("score", score),
            **named("elo", Estimate(*map(elo, score))),
            superiority=sample.likelihood_above(0.5),
            **named("mean_reward", self._mean_rewards[0]),
            **named("opponent_mean_reward", self._mean_rewards[1]),
            forfeits={name: f for a, name in enumerate(self._names) if (f := self._forfeits(a))},
            seconds_per_move=[
                self._sum(a, "seconds") / max(self._sum(a, "searches"), 1) for a in (0, 1)
            ],
            sprt=None
            if test is None
            else asdict(test.sprt)
            | {"verdict": test.verdict, "llr": test.ratio, "bounds": test.sprt.bounds},
        )

    def tournament(self) -> TournamentResult:
        standings = list(self._standings())
        return TournamentResult(
            **self._common(),
            forfeits=sum(sum(row.forfeits.values()) for row in standings),
            standings=standings,
            crosstable=[
                Meeting(
                    self._names[pair[0]],
                    self._names[pair[1]],
                    *results,
                    score=self._head_to_head[pair].mean,
                    superiority=self._head_to_head[pair].likelihood_above(0.5),
                )
                for pair, results in sorted(self._results.items())
            ],
        )

    def _common(self) -> dict[str, Any]:
        distinct = [tally.distinct_games() for _, tally in self._games]
        details = [
            next((w.first_forfeit for w in work if w.first_forfeit), "") for work in self._work
        ]
        notes = [
            (f"{entry['name']}: " if len(self._games) > 1 else "") + note
            for (entry, tally), count in zip(self._games, distinct)
            for note in _notes(entry, tally, count)
        ]
        is_uneven = any(each.scoring.players > 1 and not each.is_duel for each in self._earnings)
        if self._settings["gauntlet"] and is_uneven and len(self._names) > 2:
            notes.append(
                f"What an agent earns here depends on whom it meets, and {self._names[0]} met "
                "other opponents than the rest. Compare it with them in the crosstable."
            )
        return {
            "game": ", ".join(entry["name"] for entry, _ in self._games),
            "games": sum(tally.games for _, tally in self._games),
            "distinct_games": sum(distinct),
            "capped_games": sum(tally.capped for _, tally in self._games),
            "forfeit_details": {name: text for name, text in zip(self._names, details) if text},
            "iterations": sum(each.iterations for work in self._work for each in work),
            "graded": any(tally.scoring.is_graded for _, tally in self._games),
            "notes": notes,
            "seed": self._settings["seed"],
        }

    def _standings(self) -> Iterator[Standing]:
        rated = Contests.merged([each.rated for each in self._earnings])
        # A match has one Elo figure, so its second agent is the zero of the scale.
        reference = [1] if self._settings["kind"] == "match" else []
        ratings = Ratings(len(self._names), rated, reference)
        scores = ratios(*map(summed_tables, zip(*(each.scores() for each in self._earnings))))
        games = [sum(each.games for each in work) for work in self._work]
        order = sorted(
            range(len(self._names)),
            key=lambda a: (games[a] > 0, *ratings.rank(a), np.nan_to_num(scores[a].mean)),
            reverse=True,
        )
        for agent, below in zip(order, [*order[1:], None]):
            searches, iterations, seconds = (
                self._sum(agent, key) for key in ("searches", "iterations", "seconds")
            )
            yield Standing(
                self._names[agent],
                games[agent],
                scores[agent].mean,
                **named("elo", ratings.rating(agent)),
                superiority=None if below is None else ratings.superiority(agent, below),
                iterations_per_move=iterations / max(searches, 1),
                seconds_per_move=seconds / max(searches, 1),
                iterations_per_second=iterations / seconds if seconds else 0.0,
                forfeits=self._forfeits(agent),
                **named("mean_reward", self._mean_rewards[agent]),
            )

    def _sum(self, agent: int, key: str) -> float:
        return sum(getattr(each, key) for each in self._work[agent])

    def _forfeits(self, agent: int) -> dict[str, int]:
        return dict(sum((each.forfeits for each in self._work[agent]), collections.Counter()))

    @functools.cached_property
    def _mean_rewards(self) -> list[Estimate]:
        """Games in different units have no common mean."""
        span, *others = [entry.get("reward_range") for entry, _ in self._games]
        seen = None if others else self._earnings[0].seen_range
        if not (span or seen) or any(other != span for other in others):
            return [UNKNOWN] * len(self._names)
        earned = summed_tables([each.earned for each in self._earnings])
        seats = summed_tables([each.seats for each in self._earnings])
        if seen:
            return [unbounded_mean(*sample).stretched(*seen) for sample in ratios(earned, seats)]
        return [sample.interval().stretched(*span or ()) for sample in ratios(earned, seats)]

    @functools.cached_property
    def _head_to_head(self) -> dict[tuple[int, int], Sample]:
        contests, found = Contests.merged([each.head_to_head for each in self._earnings]), {}
        for a, b, sample in zip(
            contests.first.tolist(), contests.second.tolist(), contests.scores()
        ):
            found[a, b], found[b, a] = sample, sample._replace(mean=1 - sample.mean)
        return found

    @functools.cached_property
    def _results(self) -> dict[tuple[int, int], tuple[int, int, int]]:
        """The wins, draws and losses of each ordered pair that has met."""
        found: dict[tuple[int, int], tuple[int, int, int]] = {}
        for earnings in self._earnings:
            for a, b, (wins, draws, losses) in earnings.results():
                won, drawn, lost = found.get((a, b), (0, 0, 0))
                found[a, b] = won + wins, drawn + draws, lost + losses
                found[b, a] = lost + losses, drawn + draws, won + wins
        return found


def _notes(entry: dict[str, Any], tally: GameTally, distinct: int) -> Iterator[str]:
    if tally.capped:
        worth = capped_worth(entry["players"], tally.scoring.has_range)
        yield f"{tally.capped:,} games reached the length cap and {worth}."
    if distinct <= _FEW_DISTINCT * tally.games and tally.games:
        yield (
            f"Few games are distinct ({distinct:,} of {tally.games:,}). The figures cover play "
            f"from {described_openings(entry)}, and say nothing of other positions."
            + " More --opening-plies would reach others."
            * (entry["players"] > 1)
        )
    if (given := entry.get("openings")) and tally.openings < given["count"]:
        yield f"Only the first {tally.openings:,} of {given['count']:,} given openings were played."
    if not tally.scoring.has_range:
        yield (
            "The game has no reward_range. Scores and Elo are relative to the lowest and highest "
            "reward of this run, so compare runs by their mean rewards."
        )
    if "reward_range" not in entry:
        yield (
            "The folder does not hold the game's reward_range, so there is no mean reward. "
            "Run its command again to add that; no game is played twice."
        )
