"""The HTML report: one file, which needs no network."""

import functools
import math
from typing import Any

import jinja2

from mcts.display import runs
from mcts.display.tables import count, figure, span

_CROSSTABLE_AGENTS = 60


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mcts.display"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(figure=figure, span=span, count=count, heat=_heat, runs=runs)
    return environment.get_template("report.html")


def _heat(score: float) -> str:
    """Blue above a half and orange below, on either a light or a dark page."""
    if math.isnan(score):
        return "none"
    return f"rgba({'0,114,178' if score > 0.5 else '213,94,0'},{abs(score - 0.5) * 1.3:.2f})"


def _section(result: Any) -> dict[str, Any]:
    rows = result.standings
    marks = [elo for row in rows for elo in (row.elo_low, row.elo_high) if math.isfinite(elo)]
    low, high = min([-1, *marks]), max([1, *marks])
    return {
        "result": result,
        "place": lambda elo: f"{min(max(6 + 88 * (elo - low) / (high - low), 0), 100):.1f}",
        "has_rewards": any(math.isfinite(row.mean_reward) for row in rows),
        "cells": {(cell.agent, cell.opponent): cell for cell in result.crosstable},
        "rivals": rows[:_CROSSTABLE_AGENTS],
        "fastest": max(row.iterations_per_second for row in rows) or 1,
    }


def report_page(settings: dict[str, Any], result: Any, match: Any, games: list[Any]) -> str:
    sections = [_section(part) for part in (result, *result.by_game)]
    return _template().render(
        settings=settings, result=result, match=match, sections=sections, games=games
    )
