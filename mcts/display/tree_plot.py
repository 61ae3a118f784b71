"""Draws the top levels of a search."""

from collections.abc import Sequence
from typing import Any

from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from mcts.display.plots import drawing
from mcts.game import CHANCE, move_name
from mcts.game.moves import rank_of
from mcts.game.sampling import played

_NARROWEST, _NARROWEST_LABEL = 0.002, 0.03


def plot_search(result: Any, path: Any = None) -> Figure:
    """Each move is as wide as its visits, below its parent. The principal line is outlined."""
    game, colours = result.game, colormaps["RdBu"]
    chooser, total = game.player(result.state), sum(move.visits for move in result.moves) or 1

    def draw(
        state: Any, moves: Sequence[Any], left: float, depth: int, line: Any, mover: int
    ) -> int:
        mover, deepest = mover if game.player(state) == CHANCE else game.player(state), depth
        for move in sorted(moves, key=lambda move: -move.visits):
            if (width := move.visits / total) < _NARROWEST:
                break
            value = move.value if mover == chooser else 1 - move.value
            is_principal = rank_of(move.move, line[:1]) == 0
            edge: dict[str, Any] = (
                {"ec": "black", "lw": 2, "zorder": 2} if is_principal else {"ec": "grey", "lw": 0.4}
            )
            axes.add_patch(Rectangle((left, depth + 0.55), width, 0.9, fc=colours(value), **edge))
            if width > _NARROWEST_LABEL:
                label = move_name(game, state, move.move) + f"\n{value:.2f}" * (width > 0.05)
                ink = "white" if abs(value - 0.5) > 0.3 else "black"
                axes.text(left + width / 2, depth + 1, label, ha="center", va="center", color=ink)
            after, rest = played(game, state, move.move), line[1:] if is_principal else ()
            below = draw(after, move.replies, left, depth + 1, rest, mover) if move.replies else 0
            left, deepest = left + width, max(deepest, depth + 1, below)
        return deepest

    with drawing(path, 10, 4.5) as figure:
        axes = figure.add_subplot(xlabel="Share of visits", ylabel="Ply", xlim=(-0.005, 1.005))
        depth = max(1, draw(result.state, result.moves, 0.0, 0, result.line, chooser))
        axes.set(ylim=(depth + 0.5, 0.5), yticks=range(1, depth + 1))
        axes.set_title(f"Principal line: {' '.join(result.line_names())}")
        axes.grid(False)
        figure.colorbar(ScalarMappable(cmap=colours), ax=axes, label="Value for the player to move")
    return figure
