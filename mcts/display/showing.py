"""Gives results their look, in a terminal and in a notebook."""

import io
import math
from typing import Any

from mcts.support.terminal import printable


def strict(data: Any) -> Any:
    """Data for strict JSON, in which a figure that is not finite is null."""
    if isinstance(data, dict):
        return {key: strict(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [strict(item) for item in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data


class Shown:
    """A result that `print` and notebooks show as tables. `layouts.py` lays each kind out."""

    def __rich__(self) -> Any:
        from mcts.display.layouts import layout

        return layout(self)

    def __str__(self) -> str:
        return printable(_recorded(self).export_text().rstrip())

    def _repr_html_(self) -> str:
        frame = '<pre style="font-family:Menlo,Consolas,monospace;line-height:1.3">{code}</pre>'
        return _recorded(self).export_html(inline_styles=True, code_format=frame)


class Tabular:
    def rows(self) -> list[dict[str, Any]]:
        raise NotImplementedError

    def to_dataframe(self) -> Any:
        """As a table of pandas."""
        import pandas

        return pandas.DataFrame(self.rows())


class Result(Shown, Tabular):
    def plot(self, path: Any = None) -> Any:
        """A matplotlib figure, which is saved if a path is given."""
        from mcts.display.figures import figure_of

        return figure_of(self, path)


def _recorded(result: Shown) -> Any:
    from rich.console import Console

    console = Console(file=io.StringIO(), record=True, width=160, force_jupyter=False)
    console.print(result)
    return console
