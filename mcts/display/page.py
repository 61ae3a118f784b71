"""The HTML report: one file of under 10 MB, which needs no network."""

import functools
import json
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import jinja2
from markupsafe import Markup

from mcts.display import runs
from mcts.display.paths import shortener
from mcts.display.showing import strict
from mcts.display.tables import count, figure, span
from mcts.support.packing import packed

_MOST_BYTES = 9_600_000
_MOST_ROWS, _MOST_PAIRINGS = 2500, 250_000  # over all the tables, beyond the first
_BASE64 = re.compile("[A-Za-z0-9+/=]+")  # a folder may come from anyone
_GAMES = "<!--games-->"


@functools.cache
def _template() -> jinja2.Template:
    @jinja2.pass_context
    def without_paths(context: Any, value: Any) -> Any:
        return context["shorten"](value) if type(value) is str else value

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mcts.display"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=without_paths,
    )
    environment.globals.update(figure=figure, span=span, count=count, runs=runs)
    return environment.get_template("report.html")


def report_page(
    settings: dict[str, Any], result: Any, match: Any, games: Sequence[dict], played: int
) -> str:
    """`games` is a fair sample of the `played` ones, of which as many are shown as fit."""
    entries = settings["games"] + settings["agents"]
    shorten = shortener(entry[key] for entry in entries for key in ("name", "spec"))
    agents = {entry["name"]: number for number, entry in enumerate(settings["agents"])}
    rules = {entry["name"]: number for number, entry in enumerate(settings["games"])}
    size = max(len(agents) / _MOST_ROWS, len(result.crosstable) / 2 / _MOST_PAIRINGS)
    parts = [result, *(result.by_game if size * (1 + len(result.by_game)) <= 1 else ())]
    run = {
        "agents": list(map(shorten, agents)),
        "rules": list(map(shorten, rules)),
        "played": played,
        "crosstables": [] if match else [_crosstable(part, agents) for part in parts],
    }
    page = _template().render(
        settings=settings,
        result=result,
        match=match,
        sections=list(map(_section, parts)),
        run=run,
        games=Markup(_GAMES),
        shorten=shorten,
    )
    room = _MOST_BYTES - len(page.encode(errors="replace"))
    listed = _fitting([_listed(game, agents, rules, shorten) for game in games], room)
    return page.replace(_GAMES, json.dumps(listed, separators=(",", ":")))


def _section(result: Any) -> dict[str, Any]:
    rows = result.standings
    marks = [elo for row in rows for elo in (row.elo_low, row.elo_high) if math.isfinite(elo)]
    low, high = min([-1, *marks]), max([1, *marks])
    return {
        "result": result,
        "place": lambda elo: f"{min(max(6 + 88 * (elo - low) / (high - low), 0), 100):.1f}",
        "has_rewards": any(math.isfinite(row.mean_reward) for row in rows),
        "fastest": max(row.iterations_per_second for row in rows) or 1,
    }


def _crosstable(result: Any, agents: dict[str, int]) -> str:
    """Each pair once, by their ranks."""
    ranks = {row.agent: rank for rank, row in enumerate(result.standings)}
    cells = [
        [ranks[c.agent], ranks[c.opponent], c.wins, c.draws, c.losses]
        + strict([round(c.score, 3), round(c.superiority, 3)])
        for c in result.crosstable
        if ranks[c.agent] < ranks[c.opponent]
    ]
    return packed({"order": [agents[name] for name in ranks], "cells": sorted(cells)})


def _listed(game: dict, agents: dict, rules: dict, shorten: Callable[[str], str]) -> list[Any]:
    """Only numbers and packed text, so nothing in it can end a script."""
    detail = {key: game[key] for key in ("moves", "values", "opening_plies", "end")}
    detail["detail"] = shorten(game["detail"] or "")
    return [
        game["number"],
        rules[game["game"]],
        [agents[name] for name in game["seats"]],
        game["rewards"],
        game["forfeit"],
        len(game["moves"]),
        packed(detail),
        game["drawing"] if _BASE64.fullmatch(game["drawing"] or "") else "",
    ]


def _fitting(games: list[list[Any]], room: int) -> list[list[Any]]:
    """The moves of as many games as fit, and then the boards of as many."""
    kept = []
    for game in games:
        if (size := len(json.dumps(game[:-1])) + 4) > room:
            break
        room -= size
        kept.append(game)
    for game in kept:
        room -= len(game[-1])
        game[-1] = game[-1] if room >= 0 else ""
    return sorted(kept)
