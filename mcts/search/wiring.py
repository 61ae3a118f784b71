"""Plugs the parts into the seams of one thread's search, as they are or through stand-ins."""

from typing import Any

import numpy as np

from mcts.game import MAX_PLAYERS, Game, move_count, player_count, reward_range
from mcts.native.marks import Static
from mcts.native.memory import zeros
from mcts.search.amaf import AllMovesAsFirst
from mcts.search.backups import BackedUp, CheckedMeans
from mcts.search.choosers import AtRoot, Chooser
from mcts.search.draws import Draws
from mcts.search.hooks import Chain, Hooks
from mcts.search.interpreted.stand_ins import StandIns
from mcts.search.learnt_range import LearntRange
from mcts.search.needs import NormalisedPriors, Priors, Squares
from mcts.search.offers import Offers
from mcts.search.outcomes import Outcomes
from mcts.search.parts import runs_natively, takes_descent
from mcts.search.settings import Settings
from mcts.search.tree import MAX_CHILDREN
from mcts.search.widening import Ranks, Widening
from mcts.support.origins import is_built_in


class Wiring:
    """Without `stand_ins` the parts stay as they are, which is how Python runs them."""

    def __init__(
        self,
        settings: Settings,
        game: Game,
        lanes: int,
        has_numbered_moves: bool,
        stand_ins: StandIns | None = None,
    ) -> None:
        self._settings, self._has_numbered_moves, self._stand_ins = (
            settings,
            has_numbered_moves,
            stand_ins,
        )
        self._widens = hasattr(settings.expansion, "width")
        self._has_priors = settings.needs("prior") or (self._widens and bool(settings.evaluator))
        exponent = settings.outcome_widening
        self._lanes, self.scale = lanes, None
        self._draws = None if exponent is None else Draws(exponent)
        if reward_range(game) is None:
            self.scale = LearntRange(zeros(lanes * MAX_PLAYERS, np.float64))
        self.statistics = self._statistics(game, lanes)

    def _statistics(self, game: Game, lanes: int) -> list[Any]:
        """In the order in which they are called."""
        settings, players, own = self._settings, player_count(game), self._settings.parts_with_hooks
        found = [settings.prover] if settings.prover else []
        found += [each for each in (self.scale, self._draws) if each]
        found += [Offers(None, None)] * (settings.observers == "single")  # for its fields
        found += [Squares()] * settings.needs("squares") + [Priors()] * self._has_priors
        if settings.needs("amaf"):
            found.append(AllMovesAsFirst.for_lanes(lanes, move_count(game), players))
        if hasattr(settings.backup, "value"):
            is_duel = players == 2 and not getattr(game, "cooperative", False)
            found.append(BackedUp(self._method(settings.backup, "value"), is_duel, self.scale))
        if self._widens:
            has_ranks = hasattr(settings.expansion, "rank")
            found.append(Ranks(self._method(settings.expansion, "rank") if has_ranks else None))
        found += own
        users = [part for part in own if not is_built_in(part)]
        self.may_write_priors = any(
            hasattr(p, "on_expand") or hasattr(p, "on_start") for p in users
        )
        if self._has_priors and self.may_write_priors:
            found.append(NormalisedPriors())
        return found + [CheckedMeans()] * any(hasattr(part, "adjust_mean") for part in users)

    def _method(self, part: Any, name: str, with_descent: bool = True) -> Any:
        """Something that has this method of the part."""
        is_given = any(part is each for each in self._settings.parts)
        if self._stand_ins and is_given and not runs_natively(part, self._has_numbered_moves):
            return self._stand_ins.of(part, name, with_descent)
        return part

    def chain(self, name: str, statistics: list[Any] | None = None) -> Any:
        among = self.statistics if statistics is None else statistics
        return Chain.of([self._method(part, name) for part in among if hasattr(part, name)])

    def hooks(self, observers: list[Any]) -> Hooks:
        everyone = self.statistics + observers
        return Hooks(
            on_start=self.chain("on_start"),
            on_expand=self.chain("on_expand"),
            on_chance=self.chain("on_expand", [s for s in everyone if hasattr(s, "sees_chance")]),
            on_move=self.chain("on_move", everyone),
            at_leaf=self.chain("at_leaf", everyone),
            after_backup=self.chain("after_backup", everyone),
        )

    def chooser(self, part: Any) -> Chooser:
        with_descent = takes_descent(part)
        method = self._method(part, "choose", with_descent)
        return Chooser(method, takes_descent=Static(with_descent), is_for_root=Static(False))

    def policy(self) -> Any:
        below, root = self.chooser(self._settings.policy), self._settings.root_policy
        if root is None:
            return below
        method = self._method(root, "choose_at_root")
        return AtRoot(Chooser(method, takes_descent=Static(True), is_for_root=Static(True)), below)

    def expansion(self) -> Any:
        expansion = self._settings.expansion
        return self._method(expansion, "expands") if hasattr(expansion, "expands") else None

    def outcomes(self, slot: Any) -> Outcomes | None:
        settings, offers = self._settings, None
        if not settings.has_outcomes:
            return None
        if settings.observers == "single":
            offers = Offers(zeros(MAX_CHILDREN, np.int64), zeros(1, slot))
        return Outcomes(
            Static(settings.observers is not None),
            offers,
            self._draws,
            forgets=settings.transpositions,
            trails=zeros(self._lanes * MAX_PLAYERS, np.int64),
        )

    def widening(self, slot: Any) -> Widening | None:
        if not self._widens:
            return None
        width = self._method(self._settings.expansion, "width")
        opens_root = self._settings.root_policy is not None
        return Widening(width, opens_root, zeros(1, slot))
