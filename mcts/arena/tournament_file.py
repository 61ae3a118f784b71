"""Reads a tournament's TOML file."""

import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from mcts.arena.grids import expand, grid
from mcts.errors import InputError, unknown
from mcts.files import read_text
from mcts.specs.loading import load_agent, parameters, setting_names
from mcts.specs.syntax import parse, with_settings, write_value

_KINDS: dict[str, tuple[Any, str]] = {
    "game": (str | list, "a spec or a list of specs"),
    "agents": (list, "a list of specs, or [[agents]] tables"),
    "each": (dict, "a table of settings for every agent"),
    "games": (int, "the number of games for each pairing; name the games under `game`"),
    "seed": (int, "a whole number"),
    "workers": (int, "a whole number"),
    "opening_plies": (int, "a whole number"),
    "gauntlet": (bool, "true or false"),
    "timeout": (int | float, "a number of seconds"),
    "out": (str, "a folder's name"),
    "scheduler": (str, "an address"),
}


def read_tournament(path: str | Path) -> dict[str, Any]:
    """The arguments of `tournament`. Files that specs name are found beside the TOML file."""
    text = read_text(path)
    try:
        return _options(tomllib.loads(text), Path(path).parent)
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from None


def _options(content: dict[str, Any], folder: Path) -> dict[str, Any]:
    options = {_plain(key): value for key, value in content.items()}
    for key, value in options.items():
        if key not in _KINDS:
            raise unknown("key", key, _KINDS)
        if not isinstance(value, _KINDS[key][0]):
            raise InputError(f"{key} must be {_KINDS[key][1]}, not {value!r}")
    if missing := [key for key in ("game", "agents") if key not in options]:
        raise InputError(f"the key {missing[0]!r} is missing")
    games = options["game"] if isinstance(options["game"], list) else [options["game"]]
    shared = dict(_flattened(options.pop("each", {})))
    used: set[str] = set()
    agents = [
        agent for entry in options["agents"] for agent in _agents(entry, shared, used, folder)
    ]
    known = {key for agent in agents for key in parameters(type(agent))}
    if spare := sorted(shared.keys() - used - known):
        raise unknown("key under [each]:", spare[0], known)
    return options | {"game": [_located(str(game), folder) for game in games], "agents": agents}


def _agents(entry: Any, shared: dict[str, Any], used: set[str], folder: Path) -> Iterator[Any]:
    settings = dict(_flattened(entry)) if isinstance(entry, dict) else {"spec": entry}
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
        for agent in map(load_agent, expand(_located(each, folder))):
            labels = [f"{key}={write_value(parse(each).settings[key])}" for key in varied]
            yield agent if name is None else replace(agent, name=" ".join([str(name), *labels]))


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{_plain(key)}.")
        elif (
            key == "prior"
            and isinstance(value, list)
            and not any(isinstance(v, list | str) for v in value)
        ):
            yield prefix + key, tuple(value)  # one pair, not a grid
        else:
            yield prefix + _plain(key), value


def _plain(key: str) -> str:
    return key.lower().replace("-", "_")


def _located(spec: str, folder: Path) -> str:
    def beside(text: str) -> str:
        return str(folder / text) if (folder / text.partition("::")[0]).is_file() else text

    name, settings = parse(spec)
    found = {k: beside(v) if k == "file" or "::" in v else v for k, v in settings.items()}
    return with_settings(beside(name) if "::" in name else name, found)
