"""Puts settings and a game together as searches, with the memory that they need."""

import dataclasses
import math
from typing import Any

import numpy as np

from mcts.compile.layouts import is_words
from mcts.game import MAX_PLAYERS, Game, max_plies, reward_range, unscaled
from mcts.game.sampling import is_sampled
from mcts.native.marks import Static, is_compiled
from mcts.native.memory import LANES, zeros
from mcts.search.control import Controls
from mcts.search.fields import Merger, all_fields
from mcts.search.guard import Unguarded, guards
from mcts.search.hooks import Chain
from mcts.search.interpreted.nodes import LiveTrees
from mcts.search.interpreted.playouts import PlainPlayout
from mcts.search.interpreted.stand_ins import StandIns
from mcts.search.lane import LANE, STEP, Search
from mcts.search.leaves.batch_caller import BatchCaller
from mcts.search.leaves.best_line import BestLine
from mcts.search.leaves.leaf_team import POST, LeafTeam
from mcts.search.leaves.memories import Memories
from mcts.search.leaves.playouts import JOB, Observer, Playouts
from mcts.search.leaves.users_playouts import UsersPlayout
from mcts.search.leaves.vector_lanes import VectorLanes
from mcts.search.pacing import Deadline
from mcts.search.parts import is_statistic, runs_natively, takes_descent
from mcts.search.readout import CHOICE, LINE_PLIES, SUMMARY, Readout
from mcts.search.rules import move_codes, rules_of
from mcts.search.settings import Settings
from mcts.search.sizing import new_forest, numbered_rows, slot_bytes, slot_type
from mcts.search.streaks import Streaks
from mcts.search.tree import MAX_CHILDREN
from mcts.search.wiring import Wiring
from mcts.support.origins import is_built_in


class Workspace:
    """One `Search` for each thread, for up to `width` positions at once, from `games` games.

    Tree `group * trees_each + thread` belongs to a group: a game if trees are reused, or else a
    position. With root parallelism one more tree, the last, takes the merged statistics.
    """

    def __init__(
        self, settings: Settings, game: Game, games: int, width: int, most: int | None
    ) -> None:
        self.settings, self.game, self.width = settings, game, width
        playout, threads = settings.playout, settings.threads
        # Compiled code holds only numbers for a plain game's moves, which would mislead a user's.
        self._is_playout_native = is_compiled(playout) and (
            is_built_in(playout) or is_compiled(game)
        )
        self.rules, self.form = rules_of(game, interpreted=not self._is_playout_native)
        self.best_lines = [
            BestLine.up_to(max_plies(game)) for _ in range(threads * settings.keeps_best_line)
        ]
        self.encode, self.decode = move_codes(self.rules)
        self._has_numbered_moves = self.encode is not int
        self._lane_count = width * settings.lanes_each
        self._plant_trees((games if settings.reuse else width) * settings.trees_each, most)
        self.memories = Memories(playout, games, threads, settings.lanes_each)
        self.deadline = Deadline.none() if self.form.is_plain else None
        self.posts = zeros(threads, POST)
        self.guards = self._guards()
        self.searches: list[Search] = []
        self.callers: list[BatchCaller] = []
        for thread in range(threads):
            self._add_thread(thread)

    def _wiring(self, stand_ins: StandIns | None = None) -> Wiring:
        return Wiring(
            self.settings, self.game, self._lane_count, self._has_numbered_moves, stand_ins
        )

    def _plant_trees(self, trees: int, most: int | None) -> None:
        settings, plain = self.settings, self._wiring()
        self._fields = all_fields(plain.statistics)
        slot = slot_type(settings, self._fields)
        table_bytes = sum(getattr(each, "table_bytes", int)() for each in plain.statistics)
        self.slot_bytes = slot_bytes(settings, slot)
        forest = new_forest(
            settings, self.game, slot, table_bytes, trees + settings.merges_trees, most
        )
        self.trees = LiveTrees(forest, plain.chain("adjust_mean"), self.decode)
        adjusters = self._wiring(StandIns(self.trees, self.form)).chain("adjust_mean")
        shape = dataclasses.replace(forest.shape, adjusters=adjusters)
        self.forest = dataclasses.replace(forest, shape=shape)

    def _guards(self) -> list[Any]:
        """Our own parts count with atomic additions, or can bear a lost one. Others take turns."""
        settings = self.settings
        writers = [part for part in settings.parts_with_hooks if not is_built_in(part)]
        if not (settings.shares_tree and (writers or settings.root_policy is not None)):
            return [None] * settings.threads
        parts = [part for part in settings.parts if not isinstance(part, str)]
        is_native = not self.form.is_plain and all(runs_natively(part, False) for part in parts)
        return guards(settings.threads, calls_python=bool(settings.evaluator) or not is_native)

    def _has_streaks(self) -> bool:
        """Not if a policy must hear of each choice, or the way to a node varies."""
        settings = self.settings
        is_plain_tree = not (self.guards[0] or settings.has_outcomes or settings.evaluator)
        return settings.shares_tree and is_plain_tree and not is_statistic(settings.policy)

    def _add_thread(self, thread: int) -> None:
        settings, guard, stand_ins = (
            self.settings,
            self.guards[thread],
            StandIns(self.trees, self.form),
        )
        wiring, rules = self._wiring(stand_ins), self.rules
        if thread > 0 and settings.has_outcomes:  # for dice of its own
            rules, _ = rules_of(self.game, not self._is_playout_native, twin=rules)
        if settings.model:
            network = settings.model.network(self.form.layout)
            rules = dataclasses.replace(rules, network=network, has_heuristic=Static(True))
        path_capacity = (max_plies(self.game) * (1 + settings.has_outcomes) + 2) | 1
        observers: list[Any] = self.best_lines[thread : thread + 1]
        if settings.evaluator:
            caller = BatchCaller(
                settings.evaluator, self.game, self.decode, wiring.may_write_priors
            )
            self.callers.append(caller)
            evaluator: Any = caller.batched
        else:
            evaluator = self._playouts(thread, wiring.statistics)
            if hasattr(settings.playout, "observe"):
                observers.append(Observer(evaluator.policy, evaluator.memories, evaluator.rewards))
        policy, streaks = wiring.policy(), None
        if self._has_streaks():
            policy = streaks = Streaks.of(policy, self._lane_count)
            observers.append(streaks)
        search = Search(
            rules,
            policy=policy,
            expansion=wiring.expansion(),
            widening=wiring.widening(self.forest.slots.dtype),
            outcomes=wiring.outcomes(self.forest.slots.dtype),
            scale=wiring.scale,
            evaluator=Unguarded(evaluator) if guard else evaluator,
            hooks=wiring.hooks(observers),
            guard=guard,
            streaks=streaks,
            forest=self.forest,
            tree_depth=settings.path_depth,
            expands_leaves=Static(settings.evaluator is not None),
            plan=zeros(1, np.int64),
            lanes=numbered_rows(self._lane_count, LANE),
            paths=zeros(self._lane_count * path_capacity, STEP),
            path_capacity=path_capacity,
            roots=self.form.new_states(self._lane_count),
            leaves=self.form.new_states(self._lane_count),
        )
        self.searches.append(search)
        if thread == 0:
            self.readout = self._readout(search, wiring)
        if settings.evaluator:
            caller.attach(search, self.form)
        stand_ins.attach(search, self.game)

    def _playouts(self, thread: int, statistics: list[Any]) -> Playouts:
        settings, policy, game = self.settings, self.settings.playout, self.game
        jobs, rewards = numbered_rows(LANES, JOB), zeros(MAX_PLAYERS, np.float64)
        if not self._is_playout_native:
            numbers = self.rules.game.numbers.value
            policy = PlainPlayout.of(policy, game, numbers, self.memories, jobs, rewards)
        elif not is_built_in(policy):
            policy = UsersPlayout.of(policy, game, self.memories.shape)
        is_heard = settings.keeps_best_line or any(hasattr(each, "on_move") for each in statistics)
        tracks_movers = (
            not hasattr(policy, "is_uniform") or hasattr(game, "probability") or is_heard
        )
        is_packed = (
            getattr(game, "branch_free", False)
            and is_words(self.form.layout)
            and not (self._has_numbered_moves or is_sampled(game))
        )
        return Playouts(
            policy,
            per_leaf=settings.playouts,
            cutoff=2**62 if settings.cutoff is None else settings.cutoff,
            cuts=Static(settings.cutoff is not None),
            tracks_movers=Static(tracks_movers),
            checks_moves=Static(isinstance(policy, UsersPlayout)),
            jobs=jobs,
            states=self.form.new_states(LANES),
            vectors=VectorLanes.of(game, self.form.layout)
            if is_packed and not tracks_movers
            else None,
            team=LeafTeam(self.posts, settings.threads, thread) if settings.shares_leaves else None,
            deadline=self.deadline,
            best_line=self.best_lines[thread] if self.best_lines else None,
            first_label=thread * settings.playouts if settings.shares_leaves else 0,
            memories=self.memories.floats,
            rewards=rewards,
        )

    def controls(self, thread: int) -> Controls:
        settings, search = self.settings, self.searches[thread]
        # Leaf parallelism's threads must all descend alike.
        label = 0 if settings.shares_leaves else thread * settings.batch
        tree_stride = int(settings.determinisations > 1)
        sizes = settings.lanes_each, tree_stride, settings.threads, label, self.memories.stride
        return Controls(
            self.forest, search.lanes, search.roots, *sizes, leads=thread < settings.trees_each
        )

    def _readout(self, search: Search, wiring: Wiring) -> Readout:
        settings = self.settings
        mergers = Merger.each_of(self._fields) + [p for p in (settings.prover, wiring.scale) if p]
        return Readout(
            wiring.chooser(settings.final),
            self.forest,
            improver=settings.root_policy if hasattr(settings.root_policy, "improve") else None,
            search=search if takes_descent(settings.final) else None,
            sources=search.lanes,
            batch=settings.lanes_each,
            merges=Static(settings.merges_trees),
            is_apart=settings.determinisations > 1,
            mergers=Chain.of(mergers) if settings.merges_trees else None,
            trees_each=settings.trees_each,
            spare_tree=len(self.forest.headers) - 1,
            choices=zeros(self.width, CHOICE),
            summaries=zeros(MAX_CHILDREN, SUMMARY),
            line=zeros(LINE_PLIES, np.int64),
        )

    def learnt_range(self, position: int) -> tuple[float, float] | None:
        if not self.rules.learns_range:
            return None
        own = self.searches[0].lanes[position * self.settings.lanes_each].tree
        header = self.forest.headers[self.readout.spare_tree if self.settings.merges_trees else own]
        return (header.lowest.item(), header.highest.item()) if header.lowest < math.inf else None

    def best_line(self) -> dict[str, Any]:
        """As fields of a result."""
        if not self.best_lines:
            return {}
        reward, moves = max((each.line() for each in self.best_lines), key=lambda line: line[0])
        (reward,) = unscaled([reward], reward_range(self.game))
        return {"best_line": list(map(self.decode, moves)), "best_reward": reward} if moves else {}
