"""What tables call agents and games."""

import collections
import itertools
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from mcts.agents.base import Agent
from mcts.errors import InputError
from mcts.specs.loading import spec_of
from mcts.support.origins import source_of


def plain_name(thing: Any) -> str:
    name = str((isinstance(thing, Agent) and thing.name) or spec_of(thing))
    if not name.isprintable():
        raise InputError(f"the name {name!r} holds a control character")
    return name


def unnamed_source(thing: Any) -> str | None:
    """The file of a user's agent that was given no name."""
    return source_of(thing) if isinstance(thing, Agent) and not thing.name else None


def distinct_names(things: Sequence[Any]) -> list[str]:
    """Users' agents of one name get as much of their paths as tells them apart."""
    names, sources = list(map(plain_name, things)), list(map(unnamed_source, things))
    files: dict[str, set[str]] = collections.defaultdict(set)
    for name, source in zip(names, sources):
        files[name] |= {source} if source else set()
    depths = {name: telling_depth(group) for name, group in files.items()}
    return numbered(
        f"{ending(source, depths[name])}::{name}" if source and depths[name] else name
        for name, source in zip(names, sources)
    )


def numbered(given: Iterable[str]) -> list[str]:
    """With a number after each repeat."""
    names: dict[str, None] = {}
    copies: collections.Counter[str] = collections.Counter()
    for first in given:
        name = first
        while name in names:
            copies[first] += 1
            name = f"{first} #{copies[first] + 1}"
        names[name] = None
    return list(names)


def ending(path: str, parts: int) -> str:
    return "/".join(path.split("/")[-parts:]) if parts else ""


def telling_depth(paths: Collection[str]) -> int:
    """How many parts at their ends tell different paths apart."""
    return next(n for n in itertools.count() if len({ending(p, n) for p in paths}) == len({*paths}))
