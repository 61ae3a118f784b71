"""The speed of searches."""

import statistics
from collections.abc import Sequence

import numpy as np

import mcts
from mcts.display.plots import COLOURS, drawing, use_log_x
from mcts.display.tables import count
from mcts.specs import registry
from scripts.bench.timing import (
    Rows,
    one_core,
    our_match,
    our_search,
    rates,
    their_match,
    their_search,
    times,
)

UCT = "uct:c=1"


def headline() -> Rows:
    yield "Work", "Ours, per second", "OpenSpiel C++", "Ratio"
    with one_core():
        for title, game, spec, iterations in (
            ("Kalah, one search", "kalah", UCT, 1000),
            ("Kalah, 100,000 iterations", "kalah", UCT, 100_000),
            ("Kalah, 1,000,000 iterations", "kalah", UCT, 1_000_000),
            ("Connect Four, one search", "connect-four", UCT, 1000),
            ("Othello, one search", "othello", UCT, 1000),
            ("Hex 11x11, one search", "hex", UCT, 1000),
        ):
            works = (
                our_search(game, f"{spec},iterations={iterations}"),
                their_search(game, iterations),
            )
            ours, theirs = rates(*works, rounds=1 if iterations > 100_000 else 5)
            yield title, f"{count(ours)} iterations", count(theirs), times(ours / theirs)
        for title, game in (("Kalah", "kalah"), ("Connect Four", "connect-four")):
            ours, theirs = rates(our_match(game, 400), their_match(game), rounds=3, seconds=2.5)
            yield (
                f"{title}, whole matches",
                f"{ours:.0f} games",
                f"{theirs:.1f}",
                times(ours / theirs),
            )


def draw_headline(rows: Sequence[Sequence[str]], path: str) -> None:
    with drawing(path, 7, 4) as figure:
        axes = figure.add_subplot(xlabel="Speed, as a multiple of OpenSpiel's C++ UCT")
        ratios = [float(row[-1].removesuffix("x")) for row in rows]
        bars = axes.barh([row[0] for row in rows], np.subtract(ratios, 1), left=1, color=COLOURS[0])
        axes.bar_label(bars, [row[-1] for row in rows], padding=3)
        axes.set_xlim(1, 1.6 * max(ratios))
        use_log_x(axes, "{x:g}x")
        axes.invert_yaxis()


def games() -> Rows:
    """`flat` is playouts with next to no tree, so it is the limit for one search."""
    yield "Game", "Iterations/s", "To OpenSpiel", "Mid-game", "Share of bare playouts' speed"
    with one_core():
        for game, plies in (
            ("kalah", 14), ("connect-four", 12), ("tic-tac-toe", 2), ("othello", 30),
            ("hex:size=7", 15), ("hex", 40), ("hex:size=13", 60), ("pig", 20),
            ("pig:players=4", 40),
        ):  # fmt: skip
            works = our_search(game, UCT), their_search(game), our_search(game, "flat")
            ours, theirs, bare = rates(*works, rounds=3)
            middle = rates(our_search(game, UCT, plies), their_search(game, 1000, plies), rounds=1)
            yield (
                game,
                count(ours),
                times(ours / theirs),
                times(middle[0] / middle[1]),
                f"{ours / bare:.0%}",
            )


def sizes() -> Rows:
    budgets = (100, 10_000, 1_000_000, 10_000_000)
    yield "Iterations/s, to OpenSpiel's Kalah(6,4) at 1,000", *(f"{each:,}" for each in budgets)
    with one_core():
        for game in (
            "kalah:pits=4,seeds=3", "kalah", "kalah:pits=7,seeds=5", "kalah:pits=8,seeds=12",
            "connect-four", "maximin:depth=2,branching=100", "maximin:depth=20,branching=2",
        ):  # fmt: skip
            works = [our_search(game, f"{UCT},iterations={budget}") for budget in budgets]
            theirs, *ours = rates(their_search("kalah"), *works, rounds=1, seconds=0.2)
            yield game, *(times(each / theirs) for each in ours)


def _against_uct(title: str, specs: Sequence[str]) -> Rows:
    yield title, "To OpenSpiel", "Time against `uct`"
    with one_core():
        for spec in specs:
            works = our_search("kalah", spec), our_search("kalah", "uct"), their_search("kalah")
            ours, plain, theirs = rates(*works, rounds=3, seconds=0.05)
            yield f"`{spec}`", times(ours / theirs), times(plain / ours)


def policies() -> Rows:
    playouts = [
        f"uct:playout={name}" for name in registry.names(registry.PLAYOUT) if name != "random"
    ]
    trees = [name for name in registry.names(registry.POLICY) if name != "ucb"]
    return _against_uct("Policy, on Kalah", [*trees, *playouts, "flat", "flat-ucb"])


def matches() -> Rows:
    yield "Whole Kalah matches", "Iterations/s", "To OpenSpiel"
    with one_core():
        for spec in (UCT, "thompson", "maximin-ts", f"{UCT},playout=mast", f"{UCT},playout=past"):
            works = our_match("kalah", 400, spec, "iterations"), their_match("kalah", "iterations")
            ours, theirs = rates(*works, rounds=3, seconds=2)
            yield f"`{spec}`", count(ours), times(ours / theirs)


def options() -> Rows:
    keys = (
        "solver=true",
        "transpositions=true",
        "cutoff=4",
        "minimax=0.3",
        "final=maximin",
        "batch=8",
        "fpu=1.5",
        "expansion=widening",
        "backup=max",
        "backup=power",
    )
    return _against_uct("Option, on Kalah", [*(f"uct:{key}" for key in keys), "expert"])


def threads() -> Rows:
    yield "Game", "Root, 2 threads", "Tree, 2 threads", "Leaf lanes, 1 core", "Leaf, 2 threads"
    modes = (
        "threads=1",
        "threads=2,parallel=root",
        "threads=2,parallel=tree",
        "parallel=leaf",
        "threads=2,parallel=leaf",
    )
    for game in ("kalah", "connect-four", "othello", "hex"):
        works = [our_search(game, f"uct:seconds=0.1,{mode}", unit="playouts") for mode in modes]
        one, *others = rates(*works)
        yield game, *(times(each / one) for each in others)


def samples() -> Rows:
    yield "Measure", "Value"
    with one_core():
        rng, (a, b) = (
            np.random.default_rng(0),
            np.random.default_rng(1).integers(5, 60, (2, 90_000)),
        )
        works = (
            our_search("maximin", "maximin-ts:iterations=600"),
            lambda _: len(rng.beta(a, b)) / 9,
        )
        ours, numpys = rates(*works, rounds=9)
        yield (
            "A `maximin-ts` sample on the 3x3 tree, against NumPy's nine Beta draws",
            f"{numpys / ours:.2f} of the time",
        )
        kalah, once = mcts.load_game("kalah"), mcts.load_agent("uct:iterations=1")
        start = kalah.initial_state()
        (calls,) = rates(lambda seed: once.search(kalah, start, seed).iterations)
        yield "One call of `agent.search` for one iteration", f"{1e6 / calls:.0f} µs"
        game, agent = mcts.load_game("kalah"), mcts.load_agent("uct:seconds=0.05")
        agent.player(game)
        overshoots = [
            1
            / rates(
                lambda seed: bool(agent.search(game, game.initial_state())), rounds=1, seconds=0
            )[0]
            - 0.05
            for _ in range(21)
        ]
        yield "Median overshoot of a 50 ms budget", f"{1e3 * statistics.median(overshoots):.2f} ms"
