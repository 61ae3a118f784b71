"""Plots of comparisons and profiles. They never touch pyplot, so they need no display."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from mcts.errors import InputError
from mcts.support.files import save_or_put_beside

# Okabe and Ito's colours, which the colour-blind can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
_STYLE: Any = {
    "text.parse_math": False,  # a name may hold dollar signs
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
}
_MEASURES = {
    "error": "Error probability",
    "simple_regret": "Simple regret",
    "cumulative_regret": "Cumulative regret",
    "samples": "Samples",
}


@contextlib.contextmanager
def drawing(path: Any, width: float, height: float, dpi: int = 120) -> Iterator[Figure]:
    """A figure in our style, which is saved to `path`, if there is one, when the block ends."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        try:
            if path is not None:
                save_or_put_beside(path, lambda place: figure.savefig(place, dpi=dpi))
        except (OSError, ValueError) as error:
            raise InputError(f"cannot save the plot as {path}: {error}") from None


def draw_curves(
    axes: Any, curves: Mapping[str, Sequence[tuple[float, float, float, float]]]
) -> None:
    """A line with a band for each name's points (x, value, low, high)."""
    styles = itertools.cycle(itertools.product(("-", "--", ":"), COLOURS))
    lines = []
    for points, (dashes, colour) in zip(curves.values(), styles):
        x, value, low, high = zip(*points)
        lines += axes.plot(x, value, dashes, color=colour, marker="o" if len(x) < 15 else "", ms=3)
        axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.legend(lines, list(curves))


def use_log_x(axes: Any, label: str = "{x:,.0f}") -> None:
    """The default labels of a log scale need the maths text that our style turns off."""
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(label)
    axes.xaxis.set_minor_formatter("")


def measure_of(row: Any, measure: str) -> tuple[float, float, float]:
    return tuple(getattr(row, measure + end) for end in ("", "_low", "_high"))  # type: ignore[return-value]


def draw_measure(axes: Any, results: Sequence[Any], measure: str) -> None:
    """One measure of a comparison: against the budget, or as bars if there is only one."""
    curves: dict[str, Any] = {}
    for row in results:
        curves.setdefault(row.policy, []).append((row.budget, *measure_of(row, measure)))
    if len(results) > len(curves):
        draw_curves(axes, curves)
        axes.set(xlabel="Samples", ylabel=_MEASURES[measure])
        axes.set_ylim(bottom=0)
        if results[-1].budget > 50 * results[0].budget and len(results) < 12 * len(curves):
            use_log_x(axes)
        return
    value, low, high = np.array([measure_of(row, measure) for row in results]).T
    margins = np.nan_to_num([value - low, high - value], posinf=0).clip(0)
    draw_bars(axes, list(curves), value, _MEASURES[measure], margins)


def draw_bars(axes: Any, names: Sequence[str], values: Any, label: str, margins: Any = None) -> Any:
    axes.set_yticks(range(len(names)), names)
    axes.set_xlabel(label)
    axes.invert_yaxis()
    return axes.barh(range(len(names)), values, 0.6, xerr=margins, color=COLOURS[0], capsize=3)


def save_comparison(comparison: Any, folder: Path) -> None:
    title = _title(comparison)
    for measure in _MEASURES:
        if measure != "samples" or comparison.confidence is not None:
            with drawing(folder / f"{measure}.png", 7, 4.2) as figure:
                draw_measure(figure.add_subplot(title=title), comparison.results, measure)
    last = {row.policy: row.leaf_samples for row in comparison.results}
    if leaves := list(comparison.results[-1].leaf_samples):
        with drawing(folder / "leaves.png", 7, 1.8 + 0.4 * len(last)) as figure:
            axes = figure.add_subplot(title="Mean samples per leaf", xlabel="Move and reply")
            image = axes.imshow(
                [list(row.values()) for row in last.values()], aspect="auto", cmap="Blues", vmin=0
            )
            axes.set_yticks(range(len(last)), list(last))
            step = -(-len(leaves) // 16)
            axes.set_xticks(range(0, len(leaves), step), leaves[::step])
            axes.grid(False)
            figure.colorbar(image)


def plot_comparison(comparison: Any, path: Any) -> Figure:
    with drawing(path, 7, 4.2) as figure:
        axes = figure.add_subplot(title=_title(comparison))
        draw_measure(axes, comparison.results, "samples" if comparison.confidence else "error")
    return figure


def _title(comparison: Any) -> str:
    return f"{comparison.game}: {comparison.runs:,} runs, with 95% intervals"


def plot_profile(profile: Any, path: Any) -> Figure:
    with drawing(path, 11, 3.6) as figure:
        lengths, values, strength = figure.subplots(1, 3)
        score, draws = profile.first_player_score.value, profile.draw_rate.value
        figure.suptitle(f"{profile.game}: first player scores {score:.0%}, {draws:.0%} draws")
        step = 1 + (max(profile.lengths) - min(profile.lengths)) // 25
        edges = np.arange(min(profile.lengths) - 0.5, max(profile.lengths) + step, step)
        lengths.hist(profile.lengths, edges, color=COLOURS[0])
        lengths.set(title="Length", xlabel="Plies", ylabel="Games")
        for game in profile.first_player_values:
            values.plot(game, color=COLOURS[0], alpha=0.5, linewidth=1)
        values.set(title="First player's value in some games", xlabel="Search", ylim=(-0.02, 1.02))
        steps = np.nan_to_num(list(profile.doublings.values()), posinf=np.nan, neginf=np.nan)
        value, low, high = steps.reshape(-1, 3).T
        labels = [f"{count:,}" for count in profile.doublings]
        strength.errorbar(
            labels, value, np.abs([value - low, high - value]), fmt="o", capsize=3, color=COLOURS[1]
        )
        strength.axhline(0, color="black", linewidth=0.8)
        strength.set(title="Elo against half the iterations", xlabel="Iterations")
    return figure
