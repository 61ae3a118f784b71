"""The checks that run compiled: perft, and whether compiled rules agree with plain ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcts.checking.laws import Problem, RandomGame
from mcts.compile.kernels import announcing, bind, release_with
from mcts.compile.layouts import INT, States, converter
from mcts.game import Game, State, player_count
from mcts.native.bits import digest
from mcts.native.marks import Static, compiled
from mcts.native.memory import record, zeros
from mcts.search.pacing import run_in_slices
from mcts.search.rules import rules_of
from mcts.search.tree import MAX_CHILDREN
from mcts.support.origins import is_users_fault

_LEVEL = record({"lines": "i8", "next": "i8", "end": "i8"})


@compiled
@dataclass(frozen=True)
class _Perft:
    game: Any
    depth: int
    states: Any
    levels: Any  # level 0's `lines` holds the current level
    moves: Any


def _count(perft: _Perft, root: State, steps: int) -> bool:
    levels = perft.levels
    level = levels[0].lines
    for _ in range(steps):
        while level > 0 and levels[level].next == levels[level].end:
            level -= 1
        if level == 0 and levels[0].next:
            return False
        state = root
        if level > 0:
            state = perft.game.play(perft.states[level], perft.moves[levels[level].next])
        levels[level].next += 1
        moves = perft.game.legal_moves(state)
        levels[level + 1].lines += len(moves)
        if level + 1 < perft.depth and len(moves) <= MAX_CHILDREN:
            first = levels[level].end
            level += 1
            perft.states[level], levels[level].next, levels[level].end = (
                state,
                first,
                first + len(moves),
            )
            for rank in range(len(moves)):
                perft.moves[first + rank] = moves[rank]
    levels[0].lines = level
    return True


def count_lines(game: Game, depth: int) -> list[int]:
    """The number of lines of 1 to `depth` moves. Those that end the game sooner do not count."""
    rules, layout = rules_of(game)
    states, moves = States(layout, depth + 1), zeros(depth * MAX_CHILDREN, np.int64)
    perft = _Perft(rules.game, depth, states, zeros(depth + 1, _LEVEL), moves)
    with announcing(lambda: f"perft for {type(game).__name__}"):
        count, root = bind(_count, perft, layout, INT), converter(layout)(game.initial_state())
        release_with(count, states)
    run_in_slices(lambda steps: count(root, steps))
    return perft.levels["lines"][1:].tolist()


@compiled
@dataclass(frozen=True)
class _Probe:
    game: Any
    players: int
    states: Any
    moves: Any
    rewards: Any  # or the heuristic's values, until the game is over
    has_heuristic: Static
    has_key: Static


def _probe(probe: _Probe, state: State, move: int, plays: int) -> tuple[int, int]:
    moves = probe.game.legal_moves(state)
    for rank in range(min(len(moves), MAX_CHILDREN)):
        probe.moves[rank] = moves[rank]
    if len(moves) == 0:
        for player in range(probe.players):
            probe.rewards[player] = probe.game.reward(state, player)
        return 0, 0
    if probe.has_heuristic:
        for player in range(probe.players):
            probe.rewards[player] = probe.game.heuristic(state, player)
    if probe.has_key:
        probe.game.key(state)
    if plays:
        probe.states[0] = probe.game.play(state, move)
    return len(moves), int(probe.game.player(state))


def _holds(probe: _Probe, state: State) -> bool:
    return digest(state) == digest(probe.states[0])


def compare_forms(game: Game, sample: Sequence[RandomGame]) -> None:
    """Raise Problem unless compiled code answers as the interpreter did in these games."""
    rules, layout = rules_of(game)
    players, convert = player_count(game), converter(layout)
    buffers = States(layout, 1), zeros(MAX_CHILDREN, np.int64), zeros(players, np.float64)
    probe = _Probe(rules.game, players, *buffers, Static(hasattr(game, "heuristic")), rules.has_key)
    with announcing(lambda: type(game).__name__):
        ask, holds = bind(_probe, probe, layout, INT, INT), bind(_holds, probe, layout)
        release_with(ask, probe.states)

    def agrees(method: str, state: State) -> bool:
        plain = [getattr(game, method)(state, viewer) for viewer in range(players)]
        return bool(np.allclose(probe.rewards, plain, rtol=1e-6, atol=1e-9))

    for played in sample:
        for ply, state in enumerate(played.states):
            goes_on = ply + 1 < len(played.states)
            try:
                count, player = ask(convert(state), played.moves[ply] if goes_on else 0, goes_on)
                if probe.moves[:count].tolist() != list(game.legal_moves(state)):
                    method = "legal_moves()"
                elif count == 0:
                    method = "" if agrees("reward", state) else "reward()"
                elif probe.has_heuristic and not agrees("heuristic", state):
                    method = "heuristic()"
                elif player != game.player(state):
                    method = "player()"
                else:
                    method = (
                        "" if not goes_on or holds(convert(played.states[ply + 1])) else "play()"
                    )
            except (OverflowError, TypeError) as error:
                if is_users_fault(error):
                    raise
                method = f"a state that does not fit the type of the first one ({error})"
            if method:
                raise Problem(
                    f"compiled and plain results differ in {method}, after {ply} moves: "
                    f"{' '.join(played.names[:ply])}"
                )
