"""Tests `observation` and `determinise`: what a player knows must stay, and the rest change."""

import random
import time
from collections.abc import Iterator, Sequence
from typing import Any

from mcts.checking.laws import Problem, RandomGame, place_after
from mcts.checking.state_parts import Path, are_alike, exchanged, name_of, parts
from mcts.game import CHANCE, Move, State, is_over, player_count, random_move, scaled_rewards
from mcts.game.moves import bare, move_key, rank_of
from mcts.native.rng import Rng
from mcts.support.snapshots import has_changed, snapshot

_DRAWS = 24  # a part that is drawn at random will not be the same in all of so many
_TRIES = 12  # at finding a twin of one state
_FUTURES, _FUTURE_PLIES = 8, 200
_ENOUGH_STATES = 20  # to conclude that determinise never changes any


class Secrets:
    """`game` is adapted. A state's *twin* is another real one that its player cannot tell apart.

    Where real twins are rare, one can be made up. It might break the rules, so that is optional.
    """

    def __init__(self, game: Any, rng: random.Random, makes_twins: bool) -> None:
        self._game, self._rng, self._makes_twins = game, rng, makes_twins
        self._has_changed_any = False

    def test(self, sample: Sequence[RandomGame], deadline: float) -> None:
        choices = [
            (played, ply)
            for played in sample
            for ply, state in enumerate(played.states[: len(played.moves)])
            if self._game.player(state) != CHANCE
        ]
        self._rng.shuffle(choices)
        for number, (played, ply) in enumerate(choices):
            is_late = time.perf_counter() > deadline
            if is_late and (self._has_changed_any or number >= _ENOUGH_STATES):
                break
            try:
                self._test_draws(played.states[ply])
                self._test_public_moves(played.states[ply])
                if not is_late and (twin := self._twin(played, ply)):
                    self._test_twins(played.states[ply], *twin)
                elif not is_late and self._makes_twins:
                    self._test_made_up_twins(played.states[ply])
            except Problem as problem:
                raise Problem(f"{problem} ({place_after(played.names[:ply])})") from None
        if len(choices) >= _ENOUGH_STATES and not self._has_changed_any:
            raise Problem(
                "determinise() never changed a state, so agents would see all of it; it must draw "
                "what is hidden afresh. If nothing is, remove it and observation()"
            )

    def _drawn(self, state: State, seed: int) -> State:
        return self._game.determinise(state, self._game.player(state), Rng.from_seed(seed))

    def _test_draws(self, state: State) -> None:
        game, before, seed = self._game, snapshot(state), self._rng.getrandbits(32)
        for viewer in range(player_count(game)):
            _require_comparable(*(game.observation(state, viewer) for _ in range(2)))
        if (drawn := self._drawn(state, seed)) is None:
            raise Problem("determinise() returned None; it must return a state")
        if has_changed(before, snapshot(state)):
            raise Problem("determinise() mutated the state it was given; it must change a copy")
        if has_changed(snapshot(drawn), snapshot(self._drawn(state, seed))):
            raise Problem("determinise() gave two answers for one seed; use only its `rng`")
        known, after = (game.observation(each, game.player(state)) for each in (state, drawn))
        if known != after:
            raise Problem(
                f"determinise() changed the player's observation from {known!r:.80} to "
                f"{after!r:.80}; it must keep all that the player knows"
            )
        if self._choice(drawn) != self._choice(state):
            raise Problem("determinise() changed who moves, or their legal moves")
        self._has_changed_any = self._has_changed_any or has_changed(
            *(self._seen_whole(each) for each in (state, drawn))
        )

    def _seen_whole(self, state: State) -> Any:
        """A state from another language shows nothing of itself, so the game is asked too."""
        game = self._game
        views = [game.observation(state, viewer) for viewer in range(player_count(game))]
        return snapshot([state, views, game.render(state) if hasattr(game, "render") else None])

    def _test_public_moves(self, state: State) -> None:
        game = self._game
        if getattr(game, "public_moves", False) and len(moves := game.legal_moves(state)) > 1:
            after = [game.play(state, move) for move in moves]
            for viewer in {*range(player_count(game))} - {game.player(state)}:
                is_unseen = len({game.observation(each, viewer) for each in after}) == 1
                if is_unseen and not any(is_over(game, each) for each in after):
                    raise Problem(
                        f"public_moves is set, but player {viewer}'s observation() does not show "
                        "which move is made here; remove it, or add the moves"
                    )

    def _choice(self, state: State) -> Any:
        moves = frozenset(map(move_key, self._game.legal_moves(state)))
        return moves and (self._game.player(state), moves)

    def _twin(self, played: RandomGame, ply: int) -> tuple[State] | None:
        """The same game with one move replaced, or two exchanged."""
        game, rng, state = self._game, self._rng, played.states[ply]
        seat = game.player(state)
        others = [each for each in range(ply) if game.player(played.states[each]) != seat]
        for _ in range(_TRIES if others else 0):
            moves, (first, second) = played.moves[:ply], sorted(rng.choices(others, k=2))
            if rng.random() < 0.5:
                moves[first] = random_move(game, played.states[first], rng)
            else:
                moves[first], moves[second] = moves[second], moves[first]
            for twin in self._after(played.states[first], moves[first:]):
                if game.player(twin) == seat and has_changed(snapshot(state), snapshot(twin)):
                    if game.observation(twin, seat) == game.observation(state, seat):
                        return (twin,)
        return None

    def _after(self, state: State, moves: list[Move]) -> Iterator[State]:
        """Nothing, unless they are legal and leave the game unfinished."""
        for move in moves:
            if rank_of(bare(move), list(self._game.legal_moves(state))) is None:
                return
            state = self._game.play(state, move)
        if not is_over(self._game, state):
            yield state

    def _test_twins(self, state: State, twin: State) -> None:
        if self._choice(twin) != self._choice(state):
            raise Problem(
                "two states have the same observation() but other legal moves; it must hold all "
                "that the player knows"
            )
        self._require_no_leak(state, twin)

    def _test_made_up_twins(self, state: State) -> None:
        """Exchange a part that determinise keeps with a like one that it draws, as two cards."""
        game, seat, kept = self._game, self._game.player(state), self._kept(state)
        drawn = [path for path, _ in parts(state) if path not in kept]
        pairs = [(one, other) for one in kept for other in drawn if are_alike(one, other)]
        for pair in self._rng.sample(pairs, min(len(pairs), _TRIES)):
            try:
                twin = exchanged(state, *pair)
                if game.observation(twin, seat) == game.observation(state, seat):
                    return self._require_no_leak(state, twin)
            except Problem:
                raise
            except Exception:  # the rules need not cope with such a state
                continue

    def _require_no_leak(self, state: State, twin: State) -> None:
        own, other = self._kept(state), self._kept(twin)
        kept = [name for name in own if name in other and own[name] != other[name]]
        # A state may hold more than matters, such as the order of past moves.
        if kept and any(self._future(state, s) != self._future(twin, s) for s in range(_FUTURES)):
            raise Problem(
                f"determinise() keeps {name_of(kept[0])}, which observation() does not show, "
                "so agents would see it; draw it afresh, or add it to the observation"
            )

    def _kept(self, state: State) -> dict[Path, Any]:
        """The parts that are the same in every draw."""
        kept = dict(parts(self._drawn(state, 0)))
        for seed in range(1, _DRAWS):
            drawn = dict(parts(self._drawn(state, seed)))
            kept = {name: part for name, part in kept.items() if drawn.get(name, ...) == part}
        return kept

    def _future(self, state: State, seed: int) -> list[Any]:
        """The choices and rewards of a random game from a draw."""
        game, rng, state = self._game, random.Random(seed), self._drawn(state, seed)
        seen: list[Any] = []
        while not is_over(game, state) and len(seen) < _FUTURE_PLIES:
            seen.append(self._choice(state))
            state = game.play(state, random_move(game, state, rng))
        return seen + (scaled_rewards(game, state) if is_over(game, state) else [])


def _require_comparable(observation: Any, again: Any) -> None:
    try:
        is_equal = {observation} == {again}
    except TypeError:
        is_equal = False
    if not is_equal:
        raise Problem(
            f"observation() gave {observation!r:.80}, which is not hashable or not equal to its "
            "copy; make it of numbers, strings and tuples"
        )
