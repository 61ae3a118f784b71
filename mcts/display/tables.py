"""The pieces of terminal output. Users' text goes through `text`, so it is never read as markup."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from mcts.support.terminal import harmless


def text(words: str, style: str = "") -> Text:
    return Text(harmless(words), style)


def figure(value: float | None, form: str) -> str:
    if value is None or math.isnan(value):
        return "-"
    if not math.isfinite(value):
        return "+inf" if value > 0 else "-inf"
    shown = format(value, form)
    return shown if shown.strip("-0.%") else format(abs(value), form)  # never "-0"


def span(low: float, high: float, form: str) -> str:
    return "-" if math.isnan(low) else f"{figure(low, form)} to {figure(high, form)}"


def reward_form(low: float, high: float) -> str:
    """A format with the digits that this interval supports."""
    width = high - low if 0 < high - low < math.inf else 1.0
    return f",.{max(0, 1 - math.floor(math.log10(width / 2)))}f"


def count(value: float) -> str:
    """A large count in a few characters."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e4, "k")):
        if value >= size:
            return f"{value / (1e3 if suffix == 'k' else size):.3g}{suffix}"
    return f"{value:,.0f}"


def board_text(board: str) -> Text:
    shown = text(board)
    shown.highlight_regex(r"\bX\b", "bold red")
    shown.highlight_regex(r"\bO\b", "bold yellow")
    return shown


def table(header: Sequence[str], rows: Iterable[Sequence[Any]], left: int = 1) -> Table:
    made = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for column, title in enumerate(header):
        is_name = column < left
        made.add_column(
            text(title),
            justify="left" if is_name else "right",
            overflow="fold",
            no_wrap=not is_name,
        )
    for row in rows:
        made.add_row(*(cell if isinstance(cell, Text) else text(str(cell)) for cell in row))
    return made


def interruption(result: Any) -> list[Text]:
    said = "Interrupted: these figures are from the work that was done by then."
    return [text(said, "bold yellow")] * result.interrupted
