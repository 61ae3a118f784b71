"""Timing that holds up on a noisy machine, and the work that is timed."""

import argparse
import contextlib
import functools
import itertools
import os
import random
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyspiel

import mcts
from mcts.agents.counterparts import counterpart
from mcts.arena.openings import Openings

Rows = Iterator[Sequence[str]]
Work = Callable[[int], float]  # takes a seed, and returns how much it did


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Keep this process, and workers that it starts, on one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    os.environ["MCTS_BENCHMARK"] = "one core"  # workers from other surroundings are not reused
    try:
        yield
    finally:
        del os.environ["MCTS_BENCHMARK"]
        os.sched_setaffinity(0, cores)


def rates(*works: Work, rounds: int = 5, seconds: float = 0.1) -> list[float]:
    """The median rate of each work. They take turns, so that noise falls on all alike."""
    seeds, found = itertools.count(1), [[] for _ in works]  # type: ignore[var-annotated]
    for _ in range(rounds):
        for work, samples in zip(works, found):
            done, started = 0.0, time.perf_counter()
            while not done or time.perf_counter() - started < seconds:
                done += work(next(seeds))
            samples.append(done / (time.perf_counter() - started))
    return [statistics.median(samples) for samples in found]


def times(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 3 else f"{ratio:.1f}x" if ratio < 100 else f"{ratio:.0f}x"


def print_table(title: str, rows: Rows) -> list[Sequence[str]]:
    """Print Markdown as the rows come, of which the first is the header; returns the others."""
    header, printed = next(rows), []
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n{'| --- ' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
        printed.append(row)
    return printed


def print_sections(description: str | None, *sections: Callable[[], Rows]) -> None:
    """Those that the command line names, or all."""
    by_name = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(by_name)}; default: all")
    for name in parser.parse_args().sections or by_name:
        print_table(name, by_name[name]())


def histories(game: Any, plies: int, count: int = 16) -> list[list[Any]]:
    """Random lines that leave a choice to make."""
    return [Openings(plies).moves(game, 2027, number) for number in range(count if plies else 1)]


def our_search(game: Any, spec: Any, plies: int = 0, unit: str = "iterations") -> Work:
    game, agent = mcts.load_game(game), mcts.load_agent(spec)
    states = [
        functools.reduce(game.play, line, game.initial_state()) for line in histories(game, plies)
    ]
    agent.player(game)  # compiles
    return lambda seed: sum(getattr(agent.search(game, state, seed), unit) for state in states)


def their_bot(spiel: Any, iterations: int, seed: int) -> Any:
    """OpenSpiel's C++ UCT: one rollout, no solver, and uct_c=2, which is our c=1."""
    rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.MCTSBot(spiel, rollouts, 2.0, iterations, 10_000, False, seed, False)


def their_search(game: Any, iterations: int = 1000, plies: int = 0) -> Work:
    game = mcts.load_game(game)
    (spiel, action, _), states = counterpart(game), []
    for line in histories(game, plies):
        states.append(spiel.new_initial_state())
        for move in line:
            states[-1].apply_action(action(states[-1].current_player(), move))
    return lambda seed: sum(
        their_bot(spiel, iterations, seed).mcts_search(s).explore_count for s in states
    )


def our_match(game: str, games: int, spec: str = "uct:c=1", unit: str = "games") -> Work:
    mcts.match(game, spec, spec, 2, workers=1)
    return lambda seed: getattr(
        mcts.match(game, spec, spec, games, seed=seed, workers=1, progress=False), unit
    )


def their_game(spiel: Any, seed: int) -> tuple[int, int]:
    """A game's moves, and its searches. As in our matches, forced and opening moves need none."""
    state, bot, rng = spiel.new_initial_state(), their_bot(spiel, 1000, seed), random.Random(seed)
    searches = 0
    while not state.is_terminal():
        legal = state.legal_actions()
        is_free = len(legal) == 1 or state.move_number() < 2
        state.apply_action(rng.choice(legal) if is_free else bot.step(state))
        searches += not is_free
    return state.move_number(), searches


def their_match(game: str, unit: str = "games") -> Work:
    spiel = counterpart(mcts.load_game(game)).spiel
    if unit == "games":
        return lambda seed: bool(their_game(spiel, seed))
    return lambda seed: 1000 * their_game(spiel, seed)[1]
