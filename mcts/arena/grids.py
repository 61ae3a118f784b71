"""Parameter grids: one agent for each combination of settings."""

import itertools
import math
import re
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

from mcts.agents.base import Agent
from mcts.agents.loading import load_agent
from mcts.errors import InputError
from mcts.specs.syntax import parse, with_settings

MOST_AGENTS = 1000
_NEVER_LISTS = ("name", "prior", "command", "log", "fen")
_NUMBERS = re.compile(r"[-+.\d]+(/[-+.\d]+)+")

Entry = TypeVar("Entry")


def grid(spec: str, **settings: Any) -> list[str]:
    """Specs for every combination of the settings that are lists: `grid("uct", c=[0.5, 1])`.

    A `name` gets the values that vary added to it.
    """
    varied: dict[str, Any] = {
        key: values
        for key, values in settings.items()
        if isinstance(values, list | range | np.ndarray)
    }
    count = math.prod(map(len, varied.values()))
    if not 1 <= count <= MOST_AGENTS:
        raise InputError(f"a grid must have 1 to {MOST_AGENTS:,} agents; {spec}'s has {count:,}")
    specs = []
    for values in itertools.product(*varied.values()):
        chosen = settings | dict(zip(varied, values))
        name = chosen.get("name", parse(spec).settings.get("name"))
        if name and varied:
            chosen["name"] = " ".join([name, *(f"{key}={chosen[key]}" for key in varied)])
        specs.append(with_settings(spec, chosen))
    return specs


def expand(agent: Any) -> list[Any]:
    """In a tournament, a list where one value belongs is a grid: `uct:c=0.5/1/2`."""
    if not isinstance(agent, str):
        return [agent]
    lists = {
        key: text.split("/")
        for key, text in parse(agent).settings.items()
        if "/" in text and "::" not in text and not key.endswith(_NEVER_LISTS)
        if not key.startswith("option.") or _NUMBERS.fullmatch(text)
    }
    if not lists:
        return [agent]
    if any(key.startswith("option.") for key in lists):  # an engine would take it as one value
        return grid(agent, **lists)
    try:
        return [load_agent(agent)]
    except InputError:
        return grid(agent, **lists)


def within_limit(entries: Iterable[Entry]) -> list[Entry]:
    """An entry for each agent. Reading stops at the first one too many."""
    taken = list(itertools.islice(entries, MOST_AGENTS + 1))
    if len(taken) > MOST_AGENTS:
        raise InputError(f"there are over {MOST_AGENTS:,} agents, counting every grid; use fewer")
    return taken


def entrants(agents: Iterable[Any]) -> list[Agent]:
    """The agents, with their grids expanded. They are counted before they are built."""
    expanded = within_limit(each for agent in agents for each in expand(agent))
    return [load_agent(each) for each in expanded]
