"""Reads a tournament's TOML file."""

import re
import shlex
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from mcts.agents.base import Agent
from mcts.agents.engine import command_words
from mcts.agents.loading import load_agent, setting_names, takes
from mcts.arena.grids import expand, grid, within_limit
from mcts.errors import InputError, require_positive, unknown
from mcts.specs.loading import described, parameters
from mcts.specs.syntax import parse, plain_key, read_value, with_settings, write_value
from mcts.support.files import read_text

_KINDS: dict[str, tuple[Any, str]] = {
    "game": (str | list, "a spec or a list of specs"),
    "agents": (list, "a list of specs, or [[agents]] tables"),
    "each": (dict, "a table of settings for every agent"),
    "games": (int, "a whole number of games for each pairing (name the games under `game`)"),
    "seed": (int, "a whole number"),
    "workers": (int, "a whole number"),
    "opening_plies": (int, "a whole number"),
    "openings": (str | list, "a file's name, or a list of openings"),
    "moves": (str, 'moves in quotes, such as "3 6"'),
    "move_time": (int | float, "a number of seconds"),
    "clock": (str | int | float | list, 'BASE+INCREMENT in quotes, such as "10+0.1"'),
    "time_margin": (int | float, "a number of seconds"),
    "gauntlet": (bool, "true or false"),
    "timeout": (int | float, "a number of seconds"),
    "out": (str, "a folder's name"),
    "scheduler": (str, "an address"),
}
_DEEPEST = 20
_TOO_DEEP = f"lists, tables or dotted keys are nested over {_DEEPEST} deep"
# tomllib's time and memory grow with the square of a key's parts, so it must not see such a key.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){100}""")


def read_tournament(path: str | Path) -> dict[str, Any]:
    """The arguments of `tournament`. Files that specs name are found beside the TOML file."""
    text = read_text(path)
    try:
        return _options(_parsed(text), Path(path).parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parsed(text: str) -> dict[str, Any]:
    if _LONG_KEY.search(text):
        raise InputError(_TOO_DEEP)
    try:
        # Text pasted from a web page has no-break spaces, which look like any other.
        content = tomllib.loads(text.replace("\N{NO-BREAK SPACE}", " "))
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except ValueError as error:
        hint = "; put a path with backslashes in single quotes" * ("\\" in text)
        raise InputError(f"not valid TOML: {error}{hint}") from None
    return _with_plain_keys(content, _DEEPEST)


def _with_plain_keys(value: Any, depth_left: int, prefix: str = "") -> Any:
    if depth_left < 0:
        raise InputError(_TOO_DEEP)
    if isinstance(value, list):
        return [_with_plain_keys(item, depth_left - 1) for item in value]
    if not isinstance(value, dict):
        return value
    keys = [plain_key(prefix + key).removeprefix(prefix) for key in value]
    return _table(
        (key, _with_plain_keys(item, depth_left - 1, "option." * (key == "option")))
        for key, item in zip(keys, value.values())
    )


def _table(items: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """TOML itself lets a key be given twice, if it is spelt or quoted in two ways."""
    table = {}
    for key, value in items:
        if key in table:
            raise InputError(f"the key {key!r} is given twice")
        table[key] = value
    return table


def _options(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    for key, value in options.items():
        if key not in _KINDS:
            raise unknown("key", key, _KINDS)
        if not isinstance(value, _KINDS[key][0]):
            raise InputError(f"{key} must be {_KINDS[key][1]}, not {value!r}")
    if missing := [key for key in ("game", "agents") if key not in options]:
        raise InputError(f"the key {missing[0]!r} is missing")
    games = options["game"] if isinstance(options["game"], list) else [options["game"]]
    shared = _table(_flattened(options.pop("each", {})))
    used: set[str] = set()
    entries = within_limit(
        each for entry in options["agents"] for each in _entries(entry, shared, used, folder)
    )
    agents = [_named(load_agent(agent), name) for agent, name in entries]
    known = {key for agent in agents for key in parameters(type(agent))}
    if held_to := _held_to(agents, shared.get("seconds")):
        used.add("seconds")
    if spare := sorted(shared.keys() - used - known):
        raise unknown("key under [each]:", spare[0], known)
    if isinstance(options.get("openings"), str):
        options["openings"] = _beside(options["openings"], folder)
    games = [_located(str(game), folder) for game in games]
    return options | {"game": games, "agents": agents, "held_to": held_to}


def _held_to(agents: list[Agent], seconds: Any) -> dict[int, float]:
    """The referee times users' agents that [each] could not give a budget of `seconds`."""
    held = {}
    for place, agent in enumerate(agents if seconds is not None else ()):
        if agent.has_users_code and not (takes(agent, "seconds") and agent.time_budget()):
            given = described(agent).settings.get("seconds")
            held[place] = seconds if given is None else read_value("seconds", given, float)
            require_positive("[each] seconds, for an agent without that setting,", held[place])
    return held


def _named(agent: Agent, name: str | None) -> Agent:
    return agent if name is None else replace(agent, name=name)


def _entries(
    entry: Any, shared: dict[str, Any], used: set[str], folder: Path
) -> Iterator[tuple[Any, str | None]]:
    """The agents of one entry, not yet built, each with its name."""
    settings = _table(_flattened(entry)) if isinstance(entry, dict) else {"spec": entry}
    spec = settings.pop("spec", None)
    if not isinstance(spec, str):
        raise InputError(
            f'an agent needs a spec, as in spec = "uct"; this one has {list(settings)}'
        )
    inherited = {key: value for key, value in shared.items() if key not in parse(spec).settings}
    if inherited:
        takes = setting_names(_located(spec, folder))
        inherited = {key: value for key, value in inherited.items() if key.split(".")[0] in takes}
        used.update(inherited)
    # A name may hold commas, which a spec cannot.
    name = settings.pop("name", None)
    varied = [key for key, value in (inherited | settings).items() if isinstance(value, list)]
    for each in grid(spec, **inherited | settings):
        labels = [f"{key}={write_value(parse(each).settings[key])}" for key in varied]
        for agent in expand(_located(each, folder)):
            yield agent, None if name is None else " ".join([str(name), *labels])


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif (
            key == "prior"
            and isinstance(value, list)
            and not any(isinstance(v, list | str) for v in value)
        ):
            yield prefix + key, tuple(value)  # one pair, not a grid
        elif key == "command" and isinstance(value, list):  # a program and its arguments
            yield key, f"({shlex.join(map(str, value))})"
        else:
            yield prefix + key, value


def _beside(text: str, folder: Path) -> str:
    return str(folder / text) if (folder / text.partition("::")[0]).is_file() else text


def _located(spec: str, folder: Path) -> str:
    name, settings = parse(spec)
    for key, text in settings.items():
        if key == "command" and not (folder / text).is_file():
            words = command_words(text)
            found = [_beside(word, folder) for word in words]
            settings[key] = text if found == words else f"({shlex.join(found)})"
        elif key in ("file", "command") or "::" in text:
            settings[key] = _beside(text, folder)
    return with_settings(_beside(name, folder) if "::" in name else name, settings)
