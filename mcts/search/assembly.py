"""Puts an agent's settings and a game together as searches, with the memory that they need."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from mcts.compile.layouts import OBJECT, States, is_words
from mcts.errors import InputError, unknown
from mcts.game import MAX_PLAYERS, Game, max_plies, player_count
from mcts.native.marks import Static, is_compiled
from mcts.native.memory import LANES, record, zeros
from mcts.native.python_calls import Held
from mcts.policies.playouts import RandomPlayout
from mcts.policies.tally import move_count
from mcts.search.amaf import AllMovesAsFirst
from mcts.search.control import Controls
from mcts.search.evaluators import BatchCaller, Batched
from mcts.search.implicit_minimax import ImplicitMinimax
from mcts.search.lane import LANE, STEP, Search
from mcts.search.leaf_team import POST, LeafTeam
from mcts.search.pacing import Clock
from mcts.search.plain_policies import PlainChooser, PlainPlayout, PlayoutParts
from mcts.search.playouts import JOB, Observer, Playouts
from mcts.search.rules import move_codes, rules_of
from mcts.search.solver import Solver
from mcts.search.statistics import Chain, Priors, Squares
from mcts.search.transpositions import BUCKET, FIRST_BUCKETS
from mcts.search.tree import HEADER, MAX_CHILDREN, SLOT_FIELDS, Forest, Shape
from mcts.search.users_playouts import UsersPlayout
from mcts.search.vector_lanes import VectorLanes
from mcts.search.verdict import CHOICE, LINE_PLIES, SUMMARY, Verdict
from mcts.support.origins import is_built_in

if TYPE_CHECKING:
    from mcts.agents.tree_search import MCTS

_USUAL_WIDTH = 1024  # assumed of games that declare no move_count
_RESERVED_BYTES = 2e9
_REUSED_SEARCHES = 16  # a reused tree has room for this many searches at their largest


def prepared(part: Any, game: Game) -> Any:
    """A policy as it runs on this game. Its `prepare` raises InputError if it cannot."""
    return part.prepare(game) if hasattr(part, "prepare") else part


def most_slots(agent: "MCTS", game: Game, iterations: int, annex: int) -> int:
    """Room enough for a search of this many iterations. Only the part that is used costs memory."""
    width, depth = getattr(game, "move_count", _USUAL_WIDTH) + 1, agent.depth_limit(game)
    expansions = iterations * (2 if agent.evaluator else 1) + 1
    if depth:
        expansions = min(iterations * depth + width, width ** min(depth - 1, 64) + 1)
    return expansions * (_REUSED_SEARCHES if agent.reuse else 1) * (width + annex) + MAX_CHILDREN


def trees_that_fit(agent: "MCTS", game: Game, iterations: int | None) -> int:
    """How many trees may be reserved at once without asking too much of a small machine."""
    annex = 2 * move_count(game) * ("amaf" in getattr(agent.policy, "needs", ()))
    most = math.inf if iterations is None else 48 * most_slots(agent, game, iterations, annex)
    return max(1, int(_RESERVED_BYTES / min(most, agent.memory * 1e6)))


def numbered_rows(count: int, dtype: np.dtype) -> Any:
    rows = zeros(count, dtype)
    rows["number"] = np.arange(count)
    return rows


class Assembly:
    """One `Search` for each thread, for up to `width` positions at once, from `slots` games.

    Tree `group * copies + thread` belongs to a group: a game if trees are reused, or else a
    position. With root parallelism one more tree, the last, takes the merged statistics.
    """

    def __init__(
        self, agent: "MCTS", game: Game, slots: int, width: int, iterations: int | None, extra: Any
    ) -> None:
        self.agent, self.game, self.slots, self.width = agent, game, slots, width
        self.policy, self.playout = prepared(agent.policy, game), prepared(agent.playout, game)
        # Compiled code holds only numbers for a plain game's moves, which would mislead a user's.
        self._is_playout_native = is_compiled(self.playout) and (
            is_built_in(self.playout) or is_compiled(game)
        )
        self.rules, self.layout = rules_of(game, interpreted=not self._is_playout_native)
        self.encode, self.decode = move_codes(self.rules)
        self.lane_count = width * agent.batch
        self.extra = extra
        self.copies = 1 if agent.parallel == "tree" else agent.threads
        self.merges = agent.parallel == "root" and agent.threads > 1
        self.tree_depth = agent.depth_limit(game)
        self.forest = self._forest(iterations)
        fresh = np.atleast_1d(np.asarray(getattr(self.playout, "new_memory", list)(), float))
        self.fresh_memory, self.memory_shape = fresh.ravel(), fresh.shape
        self.memories = self._memories()
        self.clock = Clock.stopped() if self.layout == OBJECT else None
        self.posts = zeros(agent.threads, POST)
        self.searches = [self._search(thread) for thread in range(agent.threads)]
        self.verdict = self._verdict()

    def memory_start(self, slot: int, thread: int) -> int:
        """Where a game's playout tables are. Concurrent descents each have their own."""
        index = (slot * self.agent.threads + thread) * self.agent.batch
        return index * (len(self.fresh_memory) + 1) + 1

    def memories_of(self, slot: int) -> list[np.ndarray]:
        if not len(self.fresh_memory):
            return []
        starts = range(
            self.memory_start(slot, 0), self.memory_start(slot + 1, 0), len(self.fresh_memory) + 1
        )
        return [self.memories[start : start + len(self.fresh_memory)] for start in starts]

    def _memories(self) -> Any:
        memories = zeros(self.memory_start(self.slots, 0) - 1, np.float64)
        starts = np.arange(1, len(memories) + 1, len(self.fresh_memory) + 1)
        memories[starts - 1] = starts
        return memories

    def _statistics(self) -> list[Any]:
        players = player_count(self.game)
        makers = {
            "squares": Squares,
            "prior": Priors,
            "amaf": lambda: AllMovesAsFirst.for_lanes(
                self.lane_count, move_count(self.game), players
            ),
        }
        statistics: list[Any] = [Solver(players)] if self.agent.solver else []
        for need in getattr(self.policy, "needs", ()):
            if isinstance(need, str) and need not in makers:
                raise unknown("entry in a policy's `needs`:", need, makers)
            statistics.append(makers[need]() if isinstance(need, str) else need)
        if self.agent.minimax > 0:
            statistics.append(ImplicitMinimax())
        return statistics + ([self.extra] if self.extra else [])

    def _forest(self, iterations: int | None) -> Forest:
        agent, statistics = self.agent, self._statistics()
        fields: dict[str, Any] = dict(SLOT_FIELDS)
        if agent.transpositions:
            fields["position"] = "i4"
        for statistic in statistics:
            fields |= statistic.fields()
        slot = record(dict(sorted(fields.items(), key=lambda item: -np.dtype(item[1]).alignment)))
        annex_bytes = sum(getattr(statistic, "annex_bytes", int)() for statistic in statistics)
        annex = -(-annex_bytes // slot.itemsize)

        self.slot_bytes = slot.itemsize + (2 * BUCKET.itemsize if agent.transpositions else 0)
        capacity = min(int(agent.memory * 1e6 / self.copies / self.slot_bytes), 2**31 - 1)
        if iterations is not None:
            capacity = min(capacity, most_slots(agent, self.game, iterations, annex))
        # Each position has an edge, and the table is at least half empty.
        buckets = max(FIRST_BUCKETS, 1 << capacity.bit_length()) if agent.transpositions else 0
        shape = Shape(
            capacity=capacity | 1,  # odd, so that the trees' roots fall in different cache sets
            shared=Static(agent.batch > 1 or (agent.parallel == "tree" and agent.threads > 1)),
            transpositions=Static(agent.transpositions),
            solver=Static(agent.solver),
            blends=Static(agent.minimax > 0),
            blend=float(agent.minimax),
            annex=annex,
            bucket_capacity=buckets,
        )
        trees = (self.slots if agent.reuse else self.width) * self.copies + self.merges
        try:
            slots, entries = zeros(trees * shape.capacity, slot), zeros(trees * buckets, BUCKET)
        except MemoryError:
            raise InputError(f"this machine cannot reserve memory={agent.memory:g} MB") from None
        return Forest(slots, numbered_rows(trees, HEADER), entries, shape)

    def _search(self, thread: int) -> Search:
        lanes, statistics = numbered_rows(self.lane_count, LANE), self._statistics()
        if self.agent.evaluator:
            caller = BatchCaller(self.agent.evaluator, self.game, self.decode)
            evaluator: Any = Batched(Held(caller))
        else:
            evaluator = self._playouts(thread, statistics)
        path_capacity = (max_plies(self.game) + 2) | 1
        search = Search(
            self.rules,
            self._chooser(self.policy, lanes),
            evaluator,
            Chain.of(statistics),
            self.forest,
            tree_depth=self.tree_depth,
            looks_ahead=Static(self.agent.evaluator is not None),
            lanes=lanes,
            paths=zeros(self.lane_count * path_capacity, STEP),
            path_capacity=path_capacity,
            roots=States(self.layout, self.lane_count),
            leaves=States(self.layout, self.lane_count),
        )
        if self.agent.evaluator:
            caller.attach(search)
        return search

    def _playouts(self, thread: int, statistics: list[Any]) -> Playouts:
        agent, policy, per_leaf = self.agent, self.playout, self.agent.playouts_per_thread()
        jobs, rewards = numbered_rows(LANES, JOB), zeros(MAX_PLAYERS, np.float64)
        if self._is_playout_native and not is_built_in(policy):
            policy = UsersPlayout.of(policy, self.game, self.memory_shape)
        elif not self._is_playout_native:
            parts = PlayoutParts(self.memories, self.memory_shape, jobs, rewards)
            policy = PlainPlayout.of(policy, self.game, self.rules.game.numbers.value, parts)
        if hasattr(self.playout, "observe"):
            statistics.append(Observer(policy, self.memories, rewards))
        watches = (
            type(policy) is not RandomPlayout
            or hasattr(self.game, "probability")
            or any(hasattr(statistic, "on_move") for statistic in statistics)
        )
        vectors = None
        if getattr(self.game, "branch_free", False) and is_words(self.layout) and not watches:
            vectors = VectorLanes.of(self.game, self.layout)
        in_team = agent.parallel == "leaf" and agent.threads > 1
        return Playouts(
            policy,
            per_leaf=per_leaf,
            cutoff=2**62 if agent.cutoff is None else agent.cutoff,
            cuts=Static(agent.cutoff is not None),
            watches=Static(watches),
            checks_moves=Static(isinstance(policy, UsersPlayout)),
            jobs=jobs,
            states=States(self.layout, LANES),
            vectors=vectors,
            team=LeafTeam(self.posts, agent.threads, thread) if in_team else None,
            clock=self.clock,
            first_label=thread * per_leaf if in_team else 0,
            memories=self.memories,
            rewards=rewards,
        )

    def _chooser(self, part: Any, lanes: Any) -> Any:
        return part if is_compiled(part) else PlainChooser.of(part, self.forest, lanes)

    def controls(self, thread: int) -> Controls:
        agent, search = self.agent, self.searches[thread]
        # Leaf parallelism's threads must all descend alike.
        label = 0 if agent.parallel == "leaf" else thread * agent.batch
        stride = len(self.fresh_memory) + 1
        return Controls(
            self.forest, search.lanes, search.roots, agent.batch, agent.threads, label, stride
        )

    def _verdict(self) -> Verdict:
        scratch = numbered_rows(1, LANE)
        return Verdict(
            self._chooser(self.agent.final_rule(self.game), scratch),
            self.forest,
            sources=self.searches[0].lanes,
            batch=self.agent.batch,
            merges=Static(self.merges),
            copies=self.copies,
            spare_tree=len(self.forest.headers) - 1,
            scratch=scratch,
            choices=zeros(self.width, CHOICE),
            summaries=zeros(MAX_CHILDREN, SUMMARY),
            line=zeros(LINE_PLIES, np.int64),
        )
