"""Gives results their look, in a terminal and in a notebook."""

import io
import math
import re
import sys
from typing import Any

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Text without the characters that a terminal would take for commands."""
    return _CONTROLS.sub("?", text)


def printable(text: str) -> str:
    """Harmless text, with only characters that standard output can encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return harmless(text).encode(encoding, "replace").decode(encoding)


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


def _recorded(result: Shown) -> Any:
    from rich.console import Console

    console = Console(file=io.StringIO(), record=True, width=160, force_jupyter=False)
    console.print(result)
    return console
