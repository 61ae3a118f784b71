"""Gives results their look, in a terminal and in a notebook."""

import io
from typing import Any


class Shown:
    """A result that `print` and notebooks show as tables. `tables.py` lays each kind out."""

    def __rich__(self) -> Any:
        from mcts.display.tables import layout

        return layout(self)

    def __str__(self) -> str:
        return _recorded(self).export_text().rstrip()

    def _repr_html_(self) -> str:
        frame = '<pre style="font-family:Menlo,Consolas,monospace;line-height:1.3">{code}</pre>'
        return _recorded(self).export_html(inline_styles=True, code_format=frame)


def _recorded(result: Shown) -> Any:
    from rich.console import Console

    console = Console(file=io.StringIO(), record=True, width=160, force_jupyter=False)
    console.print(result)
    return console
