"""The checks that run compiled: perft, and whether compiled rules agree with plain ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcts.checking.laws import Problem, RandomGame
from mcts.compile.kernels import announcing, bind
from mcts.compile.layouts import INT
from mcts.game import CHANCE, Game, State, player_count
from mcts.game.moves import bare
from mcts.game.sampling import stream_of
from mcts.native.arena import drop_temporaries
from mcts.native.bits import digest
from mcts.native.marks import compiled
from mcts.native.memory import record, zeros
from mcts.native.rng import Rng, stream_for
from mcts.search.pacing import run_in_slices
from mcts.search.rules import move_codes, rules_of
from mcts.search.tree import MAX_CHILDREN
from mcts.support.origins import is_users_fault

_LEVEL = record({"lines": "i8", "next": "i8", "end": "i8"})


@compiled
@dataclass(frozen=True)
class _Perft:
    rules: Any
    depth: int
    states: Any
    levels: Any  # level 0's `lines` holds the current level
    moves: Any


def _count(perft: _Perft, root: State, steps: int) -> bool:
    levels = perft.levels
    level, game = levels[0].lines, perft.rules.game
    perft.states[0] = root
    for _ in range(steps):
        drop_temporaries()
        while level > 0 and levels[level].next == levels[level].end:
            level -= 1
        if level == 0 and levels[0].next:
            return False
        state = perft.states[level]
        if level > 0:
            state = game.play(state, perft.moves[levels[level].next])
        levels[level].next += 1
        moves = game.legal_moves(state)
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
    rules, form = rules_of(game)
    states, moves = form.new_states(depth + 1), zeros(depth * MAX_CHILDREN, np.int64)
    perft = _Perft(rules, depth, states, zeros(depth + 1, _LEVEL), moves)
    with announcing(lambda: f"perft for {type(game).__name__}"):
        count, root = bind(_count, perft, form.argument, INT), form.convert(game.initial_state())
    run_in_slices(lambda steps: count(root, steps))
    return perft.levels["lines"][1:].tolist()


@compiled
@dataclass(frozen=True)
class _Probe:
    rules: Any
    states: Any  # the one that is asked about, and the next
    moves: Any
    rewards: Any  # or the heuristic's values, until the game is over


def _probe(probe: _Probe, given: State, move: int, stream: int) -> tuple[int, int]:
    """With a `stream` for the dice, the move is played too."""
    probe.states[0] = given
    state, game, players = probe.states[0], probe.rules.game, probe.rules.players
    moves = game.legal_moves(state)
    for rank in range(min(len(moves), MAX_CHILDREN)):
        probe.moves[rank] = moves[rank]
    if len(moves) == 0:
        for player in range(players):
            probe.rewards[player] = game.reward(state, player)
        return 0, 0
    if probe.rules.has_heuristic:
        for player in range(players):
            probe.rewards[player] = game.heuristic(state, player)
    if probe.rules.has_key:
        game.key(state)
    if stream:
        probe.rules.set_dice(stream)
        probe.states[1] = game.play(state, move)
    return len(moves), int(game.player(state))


def _draw(probe: _Probe, given: State, stream: int) -> int:
    probe.states[0] = given
    rules, state = probe.rules, probe.states[0]
    rules.set_dice(stream)
    probe.states[1] = rules.game.determinise(state, rules.player(state), Rng(rules.dice[0]))
    return rules.observation_key(state, rules.player(state))


def _holds(probe: _Probe, given: State) -> bool:
    probe.states[0] = given
    return digest(probe.states[0]) == digest(probe.states[1])


def compare_forms(game: Any, sample: Sequence[RandomGame]) -> None:
    """Raise Problem unless compiled code answers as the interpreter did in these games."""
    rules, form = rules_of(game)
    players, convert, (encode, _) = player_count(game), form.convert, move_codes(rules)
    probe = _Probe(
        rules, form.new_states(2), zeros(MAX_CHILDREN, np.int64), zeros(players, np.float64)
    )
    with announcing(lambda: type(game).__name__):
        ask, holds = (
            bind(_probe, probe, form.argument, INT, INT),
            bind(_holds, probe, form.argument),
        )
        draw = bind(_draw, probe, form.argument, INT) if rules.is_hidden else None

    def draws_alike(state: State, seed: int) -> bool:
        if draw is None:
            return True
        draw(convert(state), stream_for(seed, 0))
        return holds(convert(game.determinise(state, game.player(state), Rng.from_seed(seed))))

    def agrees(method: str, state: State) -> bool:
        plain = [getattr(game, method)(state, viewer) for viewer in range(players)]
        return bool(np.allclose(probe.rewards, plain, rtol=1e-6, atol=1e-9))

    for played in sample:
        for ply, state in enumerate(played.states):
            goes_on = ply + 1 < len(played.states)
            try:
                move = played.moves[ply] if goes_on else None
                step = (encode(bare(move)), stream_of(move)) if goes_on else (0, 0)
                count, player = ask(convert(state), *step)
                if probe.moves[:count].tolist() != list(map(encode, game.legal_moves(state))):
                    method = "legal_moves()"
                elif count == 0:
                    method = "" if agrees("reward", state) else "reward()"
                elif rules.has_heuristic and not agrees("heuristic", state):
                    method = "heuristic()"
                elif player != game.player(state):
                    method = "player()"
                elif goes_on and not holds(convert(played.states[ply + 1])):
                    method = "play()"
                else:
                    method = "" if player == CHANCE or draws_alike(state, ply) else "determinise()"
            except (OverflowError, TypeError) as error:
                if is_users_fault(error):
                    raise
                method = f"a state that does not fit the type of the first one ({error})"
            if method:
                raise Problem(
                    f"compiled and plain results differ in {method}, after {ply} moves: "
                    f"{' '.join(played.names[:ply])}"
                )
