"""Draws strength against budget, to fit a column of a paper and to survive grey print."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from mcts.display.plots import COLOURS, drawing, use_log_x

_DASHES, _MARKERS = ("-", "--", ":", "-."), "osD^vP*X"
_DODGE = 0.2  # of the gap between budgets, over which the agents are spread


def plot_ladder(ladder: Any, path: Any) -> Figure:
    curves: dict[str, list[Any]] = {}
    for rung in ladder.results:
        curves.setdefault(rung.agent, []).append(rung)
    budgets = sorted({rung.budget for rung in ladder.results})
    marks = [x for r in ladder.results for x in (r.elo_low, r.elo_high) if math.isfinite(x)]
    low, high = min([-10, *marks]), max([10, *marks])
    low, high = low - 0.06 * (high - low), high + 0.06 * (high - low)
    gap = min((after / before for before, after in itertools.pairwise(budgets)), default=2)
    columns = max(1, min(3, 96 // (8 + max(map(len, curves)))))
    height = 3.9 + 0.2 * -(-len(curves) // columns)
    with drawing(path, 7, height, dpi=200) as figure:
        axes = figure.add_subplot(title=f"{ladder.game}: 95% intervals")
        axes.axhline(0, color="black", linewidth=0.8)
        lines = []
        for place, (rungs, style) in enumerate(
            zip(curves.values(), _styles(list(curves.values())))
        ):
            shift = gap ** (_DODGE * (place - (len(curves) - 1) / 2) / max(len(curves) - 1, 3))
            x = np.array([rung.budget for rung in rungs]) * shift
            elo, below, above = np.array([(r.elo, r.elo_low, r.elo_high) for r in rungs]).T
            lines += axes.plot(x, np.where(np.isfinite(elo), elo, np.nan), ms=4, lw=1.2, **style)
            axes.vlines(x, below.clip(low, high), above.clip(low, high), style["color"], lw=0.9)
            # A clean sweep has only one bound, from which an arrow points away.
            axes.plot(x[elo == np.inf], below[elo == np.inf], "^", color=style["color"], mfc="none")
            axes.plot(
                x[elo == -np.inf], above[elo == -np.inf], "v", color=style["color"], mfc="none"
            )
        use_log_x(axes, "{x:,.0f}" if ladder.unit == "iterations" else "{x:g}")
        axes.set_xticks(budgets)
        axes.tick_params(which="minor", length=0)
        axes.set(xlabel=f"{ladder.unit.capitalize()} a move", ylim=(low, high))
        axes.set_ylabel(f"Elo against {ladder.reference}", wrap=True)
        figure.legend(
            lines,
            list(curves),
            loc="outside lower center",
            ncols=columns,
            fontsize=8,
            handlelength=3,
        )
    return figure


def _styles(curves: Sequence[Sequence[Any]]) -> list[dict[str, Any]]:
    """A colour for each kind of agent and dashes for each variant, where there are few enough."""
    kinds = [rungs[0].settings["kind"] for rungs in curves]
    variants = [kinds[:place].count(kind) for place, kind in enumerate(kinds)]
    colours = [list(dict.fromkeys(kinds)).index(kind) for kind in kinds]
    if len(set(kinds)) == 1 or max(variants) >= len(_DASHES) or max(colours) >= len(COLOURS):
        variants = [place // len(COLOURS) for place in range(len(curves))]
        colours = [place % len(COLOURS) for place in range(len(curves))]
    return [
        {"color": COLOURS[colour], "marker": _MARKERS[colour], "linestyle": _DASHES[variant % 4]}
        for colour, variant in zip(colours, variants)
    ]
