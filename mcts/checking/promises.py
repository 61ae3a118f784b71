"""Tests what `key`, `future_key` and `score_bounds` promise, on the states near some real ones."""

import collections
import contextlib
import time
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from mcts.checking.laws import Problem, RandomGame, place_after
from mcts.game import CHANCE, State, move_name, player_count, scaled_rewards
from mcts.game.hashing import hash_of
from mcts.game.moves import move_key
from mcts.game.sampling import is_sampled

_NEAR_STATES = 150  # that are looked at below each root
_PLIES_FROM_END = 4


class _Visit(NamedTuple):
    state: State
    names: list[str]  # of the moves that lead to it
    above: tuple[State, ...]  # the states before it, or some of them


class Promises:
    """`game` is adapted."""

    def __init__(self, game: Any) -> None:
        self._game, is_duel = game, player_count(game) == 2
        is_listed = not is_sampled(game)  # or else the search trusts no key with the moves
        self._keys = [name for name in ("key", "future_key") if hasattr(game, name) and is_listed]
        self._has_bounds = is_duel and is_listed and hasattr(game, "score_bounds")
        self._first: dict[tuple[str, int], _Visit] = {}
        self.has_loose_key = False
        if "future_key" in self._keys and not (hasattr(game, "banked") and hasattr(game, "score")):
            raise Problem("future_key() needs banked() and score() beside it")

    def test(self, sample: Sequence[RandomGame], deadline: float) -> None:
        if self._keys or self._has_bounds:
            for visit in self._visits(sample):
                if time.perf_counter() > deadline:
                    return
                self._test(visit)

    def _visits(self, sample: Sequence[RandomGame]) -> Iterator[_Visit]:
        """Lines meet again near the start, near the ends, and among the games themselves."""
        for number, played in enumerate(sample):
            line = [
                _Visit(state, played.names[:ply], tuple(played.states[max(0, ply - 200) : ply]))
                for ply, state in enumerate(played.states[-500:], max(0, len(played.states) - 500))
            ]
            yield from line
            for root in (line[number % len(line)], line[-_PLIES_FROM_END - 1 :][0]) if line else ():
                yield from self._near(root)

    def _near(self, root: _Visit) -> Iterator[_Visit]:
        game, waiting, count = self._game, collections.deque([root]), 0
        while waiting and count < _NEAR_STATES:
            state, names, above = waiting.popleft()
            for move in game.legal_moves(state):
                name = move_name(game, state, move)
                waiting.append(_Visit(game.play(state, move), [*names, name], (*above, state)))
                count += 1
                yield waiting[-1]

    def _test(self, visit: _Visit) -> None:
        game, is_over = self._game, len(self._game.legal_moves(visit.state)) == 0
        if self._has_bounds and is_over:
            self._test_bounds(visit)
        for method in self._keys:
            key = method, hash_of(getattr(game, method)(visit.state))
            other = self._first.setdefault(key, visit)
            if other is visit or _are_equal(other.state, visit.state):
                continue
            states = other.state, visit.state
            if method == "key" and len({self._position(state) for state in states}) > 1:
                self.has_loose_key = True
            futures = {self._future(method, state) for state in states}
            if len(futures) > 1 and None not in futures:
                raise Problem(
                    f"{method}() is the same for different positions ({place_after(other.names)}; "
                    f"and {place_after(visit.names)}). It must hold all that affects the rest of "
                    "the game; correct it, or remove it"
                )

    def _position(self, state: State) -> Hashable:
        """What must be equal for two states to share a node."""
        if len(moves := self._game.legal_moves(state)) == 0:
            return tuple(scaled_rewards(self._game, state))
        return self._game.player(state), frozenset(map(move_key, moves))

    def _future(self, method: str, state: State) -> Hashable:
        """What must be equal for two states to be worth the same to whoever moves in them."""
        game = self._game
        if len(moves := game.legal_moves(state)) == 0:
            return None
        mover = game.player(state)
        return frozenset(self._sequel(method, state, game.play(state, m), mover) for m in moves)

    def _sequel(self, method: str, state: State, after: State, mover: int) -> Hashable:
        game, viewer = self._game, max(mover, 0)
        is_over = len(game.legal_moves(after)) == 0
        if method == "key" and is_over:
            rewards = [round(reward, 9) for reward in scaled_rewards(game, after)]
            return tuple(rewards[viewer:] + rewards[:viewer])
        gain = 0
        if method == "future_key":
            gain = (game.score if is_over else game.banked)(after, viewer)
            gain -= game.banked(state, viewer)
        if is_over:
            return gain
        following = game.player(after)
        turn = None if following == CHANCE else (following - viewer) % player_count(game)
        return mover == CHANCE, turn, gain, hash_of(getattr(game, method)(after))

    def _test_bounds(self, end: _Visit) -> None:
        game = self._game
        for player, reward in enumerate(scaled_rewards(game, end.state)):
            score = game.score(end.state, player) if hasattr(game, "score") else None
            for state in end.above:
                least, most = game.score_bounds(state, player)
                is_wrong = (least > 0 and reward < 1) or (most < 0 and reward > 0)
                if is_wrong or (score is not None and not least <= score <= most):
                    result = (
                        f"reward became {reward:g}" if score is None else f"score became {score}"
                    )
                    raise Problem(
                        f"score_bounds() gave {least} to {most}, but the {result} "
                        f"({place_after(end.names)}); widen the bounds, or remove the method"
                    )


def _are_equal(first: State, second: State) -> bool:
    with contextlib.suppress(Exception):  # arrays have no plain truth
        return bool(first == second)
    return False
