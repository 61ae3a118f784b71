"""Evaluates leaves by playing on from them, in vector lanes where the game allows it."""

from dataclasses import dataclass
from typing import Any

from mcts.compile.state_forms import as_stored
from mcts.errors import InputError
from mcts.game import CHANCE, State, capped_reward
from mcts.native.arena import renewed
from mcts.native.marks import Static, compiled
from mcts.native.memory import offset, record
from mcts.native.rng import Rng
from mcts.search.descent import Descent
from mcts.search.lane import Lane, Search

# One playout, and the plies that it may still make.
JOB = record({"stream": "i8", "number": "i8", "lane": "i8", "plies": "i8"})


@compiled
@dataclass(frozen=True)
class Playouts:
    policy: Any
    per_leaf: int
    cutoff: int  # plies after which the heuristic takes over
    cuts: Static
    tracks_movers: Static  # something needs to know who makes each move
    checks_moves: Static
    jobs: Any
    states: Any
    vectors: Any  # `VectorLanes`, or None
    team: Any  # `LeafTeam` when several threads play out each leaf, or None
    deadline: Any  # a `Deadline` if the rules are plain, and so may be slow; or None
    best_line: Any  # a `BestLine`, or None
    first_label: int  # tells this thread's playouts from its team's
    memories: Any
    rewards: Any

    def evaluate(self, search: Search, lanes: int) -> None:
        count = 0
        for number in range(lanes):
            if search.lane(number).row.open:
                count = self._add_jobs(search.lane(number), count)
        if self.vectors:
            self.vectors.advance(search.rules.game, self, count)
        for job in range(count):
            self._finish(search.lane(self.jobs[job].lane), job)
        if self.per_leaf > 1:
            for job in range(0, count, self.per_leaf):
                for player in range(search.rules.players):
                    search.lanes[self.jobs[job].lane].rewards[player] /= self.per_leaf
        if self.team:
            if count > 0:
                self.team.average(search.lanes[0].rewards)

    def _add_jobs(self, lane: Lane, count: int) -> int:
        plies = _plies_to_cap(lane)
        for copy in range(self.per_leaf):
            job = self.jobs[count + copy]
            job.stream, job.lane = lane.rng.branch(self.first_label + copy), lane.number
            job.plies = plies if plies < self.cutoff else self.cutoff
            self.states[count + copy] = as_stored(lane.search.leaves, lane.number)
        lane.rng.bits()
        lane.row.open = 0
        for player in range(lane.search.rules.players):
            lane.row.rewards[player] = 0.0
        return count + self.per_leaf

    def _finish(self, lane: Lane, job: int) -> None:
        """Play to the end, or as far as the job may go, and add the result to the lane's."""
        rules, rng = lane.search.rules, Rng(self.jobs[job])
        state, plies = self.states[job], self.jobs[job].plies
        memory = offset(self.memories, lane.row.memory)
        if lane.search.rules.is_sampled:
            rules.throw_dice(rng)
        if self.best_line:
            self.best_line.restart()
        while True:
            state = renewed(self.states, job, state)
            moves = rules.game.legal_moves(state)
            if len(moves) == 0 or plies <= 0:
                break
            if self.deadline:
                if self.deadline.has_run_out():
                    lane.row.budget = 0  # so nothing is backed up
                    return
            state = self._play_one(lane, state, moves, memory, rng)
            plies -= 1
        self._score(lane, state, len(moves) == 0)
        if self.best_line:
            if len(moves) == 0 or (rules.learns_range and self.cutoff >= _plies_to_cap(lane)):
                self.best_line.offer(lane, self.rewards[0])
        if hasattr(self.policy, "learn"):
            if lane.search.scale:
                for player in range(rules.players):
                    self.rewards[player] = lane.search.scale.share(lane.tree, self.rewards[player])
            self.policy.learn(self.rewards, memory)

    def _play_one(self, lane: Lane, state: State, moves: Any, memory: Any, rng: Rng) -> State:
        rules, game = lane.search.rules, lane.search.rules.game
        if not self.tracks_movers:
            return game.play(state, self.policy.choose(game, state, moves, memory, rng))
        player = rules.player(state)
        if player == CHANCE:
            move = moves[rules.chance_rank(state, moves, rng)]
        else:
            move = self.policy.choose(game, state, moves, memory, rng)
        if self.best_line:
            self.best_line.note(move)
        if self.checks_moves:
            if move not in moves:
                raise InputError("the playout policy chose a move that is not legal")
        after = game.play(state, move)
        if lane.search.hooks.on_move:
            if player != CHANCE:
                lane.search.hooks.on_move.on_move(player, move, after, Descent(lane, state))
        return after

    def _score(self, lane: Lane, state: State, is_over: bool) -> None:
        rules = lane.search.rules
        for player in range(rules.players):
            if is_over:
                reward = rules.reward(state, player)
            else:
                reward = self._unfinished(lane, state, player)
            self.rewards[player] = reward
            lane.row.rewards[player] += reward

    def _unfinished(self, lane: Lane, state: State, player: int) -> float:
        if self.cuts:
            if self.cutoff < _plies_to_cap(lane):
                if lane.search.rules.has_heuristic:
                    return lane.search.rules.heuristic(state, player)
        if lane.search.rules.learns_range:
            return lane.search.rules.reward(state, player)  # what it has earned so far
        lane.row.capped += player == 0
        return capped_reward(lane.search.rules.players)


def _plies_to_cap(lane: Lane) -> int:
    return lane.search.rules.max_plies - lane.row.ply - lane.row.depth


@compiled
@dataclass(frozen=True)
class Observer:
    """Shows a learning playout policy every move of an iteration."""

    policy: Any
    memories: Any
    rewards: Any

    def on_move(self, player: int, move: int, after: State, descent: Descent) -> None:
        lane = descent.lane
        memory = offset(self.memories, lane.row.memory)
        self.policy.observe(lane.search.rules.game, player, descent.state, move, after, memory)

    def at_leaf(self, node: Any, descent: Descent) -> None:
        lane = descent.lane
        if not lane.row.open:  # the leaf is proven, so no playout will bring the result
            for player in range(lane.search.rules.players):
                self.rewards[player] = lane.row.rewards[player]
            self.policy.learn(self.rewards, offset(self.memories, lane.row.memory))
