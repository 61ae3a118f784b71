"""The figure of each kind of result."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from mcts.display.ladder_plot import plot_ladder
from mcts.display.plots import (
    COLOURS,
    draw_bars,
    draw_curves,
    drawing,
    plot_comparison,
    plot_profile,
    use_log_x,
)
from mcts.display.tree_plot import plot_search

_MOST_ROWS, _NAME_WIDTH = 200, 44


def figure_of(result: Any, path: Any) -> Figure:
    kind = next(cls.__name__ for cls in type(result).__mro__ if cls.__name__ in _FIGURES)
    return _FIGURES[kind](result, path)


def _draw_intervals(axes: Any, names: Sequence[str], estimates: Any, label: str) -> None:
    """A dot with a line for each (value, low, high). An open end runs off the edge."""
    value, low, high = np.array(estimates, float).T
    marks = [x for x in (*value, *low, *high) if math.isfinite(x)] or [0]
    room = 0.08 * (max(marks) - min(marks) or 1)
    left, right, places = min(marks) - room, max(marks) + room, range(len(names))
    axes.hlines(places, low.clip(left, right), high.clip(left, right), COLOURS[0], alpha=0.6, lw=2)
    axes.plot(np.where(np.isfinite(value), value, np.nan), places, "o", color=COLOURS[0])
    for end, edge, arrow in ((-np.inf, left, "<"), (np.inf, right, ">")):
        rows = np.flatnonzero((low == end) | (high == end))
        axes.plot([edge] * len(rows), rows, arrow, color=COLOURS[0], clip_on=False)
    step = -(-len(names) // _MOST_ROWS)
    axes.set_yticks(places[::step], [textwrap.fill(name, _NAME_WIDTH) for name in names[::step]])
    axes.set(xlabel=label, xlim=(left, right), ylim=(len(names) - 0.5, -0.5))


def _estimate(row: Any, name: str) -> list[float]:
    return [getattr(row, name + end) for end in ("", "_low", "_high")]


def _match(result: Any, path: Any) -> Figure:
    with drawing(path, 7, 3.6) as figure:
        counts, rewards = figure.subplots(2, 1, height_ratios=(3, 2))
        figure.suptitle(f"{' against '.join(result.agents)} at {result.game}", wrap=True, size=11)
        draw_bars(
            counts, ("Wins", "Draws", "Losses"), (result.wins, result.draws, result.losses), "Games"
        )
        counts.locator_params("x", integer=True)
        both = [_estimate(result, name) for name in ("mean_reward", "opponent_mean_reward")]
        _draw_intervals(rewards, result.agents, both, "Mean reward, with 95% intervals")
    return figure


def _tournament(result: Any, path: Any) -> Figure:
    rows = result.standings
    height = 0.1 + 0.18 * min(5, 1 + max(len(row.agent) for row in rows) // _NAME_WIDTH)
    with drawing(path, 7, 1.4 + height * min(len(rows), _MOST_ROWS)) as figure:
        axes = figure.add_subplot(title=f"{result.game}: {result.games:,} games")
        ratings = [_estimate(row, "elo") for row in rows]
        _draw_intervals(axes, [row.agent for row in rows], ratings, "Elo, with 95% intervals")
    return figure


def _tuning(result: Any, path: Any) -> Figure:
    keys, measure = list(result.response), result.measure.replace("_", " ").capitalize()
    with drawing(path, 2.2 + 3.6 * len(keys), 4) as figure:
        figure.suptitle(
            f"{result.best}: the trials, and the fit with its 95% band", wrap=True, size=11
        )
        panels = figure.subplots(1, len(keys), sharey=True, squeeze=False)[0]
        for axes, key in zip(panels, keys):
            x, fitted, low, high = zip(*(point.values() for point in result.response[key]))
            tried, best = [trial["settings"][key] for trial in result.trials], result.settings[key]
            if result.scales[key] == "choice":
                x, tried, best = tuple(map(str, x)), list(map(str, tried)), str(best)
                axes.vlines(x, low, high, COLOURS[0], alpha=0.25, lw=14)
                axes.plot(x, fitted, "_", color=COLOURS[0], ms=14, mew=2)
                axes.margins(x=0.25)
            else:
                axes.fill_between(x, low, high, color=COLOURS[0], alpha=0.2, lw=0)
                axes.plot(x, fitted, color=COLOURS[0])
            axes.plot(tried, [trial["merit"] for trial in result.trials], ".", color="grey")
            axes.axvline(best, color=COLOURS[1], linestyle="--", lw=1)
            axes.set_xlabel(key)
            if result.scales[key] == "log":
                use_log_x(axes, "{x:g}")
                axes.xaxis.get_major_locator().set_params(
                    subs=(1, 2, 5) if x[-1] < 300 * x[0] else (1,)
                )
        panels[0].set_ylabel(measure)
    return figure


def _replay(result: Any, path: Any) -> Figure:
    with drawing(path, 7, 3.6) as figure:
        axes = figure.add_subplot(title=f"Game {result.record['number']}", ylim=(-0.02, 1.02))
        rows = [row for row in result.rows() if row["value"] is not None]
        lines = []
        for seat, colour in enumerate(COLOURS[: len(result.record["seats"])]):
            own = [row for row in rows if row["seat"] == seat]
            lines += axes.plot([r["ply"] for r in own], [r["value"] for r in own], ".-", c=colour)
        axes.legend(lines, result.record["seats"])
        axes.set(xlabel="Move", xlim=(0, len(result.record["moves"]) + 1))
        axes.set_ylabel("Each side's own value" if rows else "No agent gave a value")
    return figure


def _solution(result: Any, path: Any) -> Figure:
    rows, key = result.rows()[:_MOST_ROWS], "margin" if result.has_margins else "mean_reward"
    with drawing(path, 6, 1.4 + 0.28 * len(rows)) as figure:
        values = [math.nan if row[key] is None else row[key] for row in rows]
        axes, label = figure.add_subplot(title="Exact values"), key.replace("_", " ").capitalize()
        bars = draw_bars(axes, [row["move"] or "Position" for row in rows], values, label)
        axes.bar_label(bars, fmt="%g", padding=3)
        axes.margins(x=0.1)
    return figure


def _check(result: Any, path: Any) -> Figure:
    with drawing(path, 7, 3.2) as figure:
        verdict = "no problems" if result.ok else f"{len(result.problems)} problem(s)"
        axes = figure.add_subplot(title=f"{result.game}: {verdict}")
        shares = {
            f"{method} ({form})": 100 * share
            for form, speed in result.speeds.items()
            for method, share in speed.shares.items()
        }
        if shares:
            draw_bars(axes, list(shares), list(shares.values()), "Share of the rules' time, in %")
        else:
            counts = len(result.problems), len(result.notes), result.games
            draw_bars(axes, ("Problems", "Notes", "Random games"), counts, "Count")
    return figure


def _training_data(result: Any, path: Any) -> Figure:
    with drawing(path, 7, 3.2) as figure:
        axes = figure.add_subplot(title=result.game, xlabel="Searches in a game", ylabel="Games")
        lengths = np.unique(result["games"], return_counts=True)[1]
        axes.bar(*np.unique(lengths, return_counts=True), color=COLOURS[0])
    return figure


def _training(result: Any, path: Any) -> Figure:
    with drawing(path, 7, 4) as figure:
        axes = figure.add_subplot(title=result.game, xlabel="Seconds of training", ylim=(0, 102))
        axes.set_ylabel(f"Score against {result.reference}, in %")
        if points := [(p.seconds, *(100 * each for each in p[-3:])) for p in result.curve]:
            draw_curves(axes, {f"learned, {result.iterations} iterations (95% interval)": points})
        axes.set_xlim(left=0)
    return figure


_FIGURES = {
    "Training": _training,
    "TrainingData": _training_data,
    "MatchResult": _match,
    "TournamentResult": _tournament,
    "Replay": _replay,
    "Ladder": plot_ladder,
    "Tuning": _tuning,
    "Comparison": plot_comparison,
    "Profile": plot_profile,
    "SearchResult": plot_search,
    "Solution": _solution,
    "CheckResult": _check,
}
