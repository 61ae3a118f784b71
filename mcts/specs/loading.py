"""Builds objects from specs, and writes the spec of an object."""

import contextlib
import inspect
import math
import typing
from collections.abc import Iterable, Mapping
from typing import Any

from mcts.errors import InputError, require_int, unknown
from mcts.game import (
    MAX_PLAYERS,
    METHODS,
    Game,
    max_plies,
    player_count,
    player_names,
    reward_range,
)
from mcts.game.adapter import Adapted
from mcts.game.hiding import is_hidden
from mcts.game.state_classes import why_not_a_game
from mcts.specs import registry
from mcts.specs.registry import FINAL, GAME, PLAYOUT, POLICY
from mcts.specs.signatures import require_signatures
from mcts.specs.syntax import Spec, parse, read_value, write_value
from mcts.specs.user_files import load_from_file
from mcts.support.origins import as_written, is_built_in

# Settings that are themselves parts, and take their own settings after a dot.
_PARTS = {"policy": POLICY, "playout": PLAYOUT, "final": FINAL}
_PLAIN = (str, int, float, type(None))


def _part_kinds(cls: Any) -> dict[str, str]:
    is_player = any(hasattr(cls, name) for name in ("choose", "choose_at_root", "search"))
    return _PARTS | getattr(cls, "part_kinds", {}) if is_player else {}


def load_game(game: Any) -> Game:
    """The game that a spec names. A game object is checked and returned."""
    if isinstance(game := load(GAME, game), Adapted):
        return game
    if not all(callable(getattr(game, name, None)) for name in METHODS):
        raise InputError(why_not_a_game(game))
    require_signatures(game, GAME)
    if (names := player_names(game)) and len(set(map(repr, names))) < len(names):
        raise InputError(f"players must have different names, not {names!r}")
    require_int("players", player_count(game), 1, MAX_PLAYERS)
    require_int("max_plies", max_plies(game), 1, 1_000_000)
    span = reward_range(game)
    if span is not None and not (
        isinstance(span, tuple | list)
        and len(span) == 2
        and -math.inf < span[0] < span[1] < math.inf
    ):
        raise InputError(
            f"reward_range must be two finite numbers, low and high, or None; not {span!r}"
        )
    if hasattr(game, "determinize") and not hasattr(game, "determinise"):
        raise InputError(
            "rename determinize to determinise; it goes with observation(state, player)"
        )
    if is_hidden(game) != hasattr(game, "determinise"):
        raise InputError(
            "hidden information needs both observation(state, player) and determinise(state, "
            f"player, rng), and {type(game).__name__} has only one; if nothing is hidden, rename it"
        )
    return game


def rebuilt(thing: Any, changes: Mapping[str, Any]) -> Any:
    cls, name = type(thing), registry.name_of(type(thing))
    kept = {key: getattr(thing, key) for key in parameters(cls) if hasattr(thing, key)}
    kept |= getattr(thing, "_spec_settings", {})
    texts = {key: write_value(value) for key, value in changes.items()}
    for part in _part_kinds(cls).keys() & kept.keys() - texts.keys():
        inner = [key for key in texts if key.startswith(f"{part}.") and kept[part] is not None]
        if inner:
            kept[part] = rebuilt(
                kept[part], {key.partition(".")[2]: texts.pop(key) for key in inner}
            )
    given = arguments_for(cls, name, texts)
    tables = {k: kept[k] | v for k, v in given.items() if isinstance(v, dict) and k in kept}
    return cls(**kept | given | tables)


def spec_of(thing: Any) -> str:
    """A spec with each setting that differs from its default. A user's class has its bare name."""
    name, settings = described(thing)
    tail = ",".join(f"{key}={value}" for key, value in settings.items())
    return f"{name}:{tail}" if tail else name


def described(thing: Any, with_defaults: bool = False) -> Spec:
    thing = as_written(thing)
    settings = _changed_settings(thing, with_defaults)
    # An agent may go by the name of one of its parts, whose settings then stand beside its own.
    if is_built_in(thing) and (key := vars(type(thing)).get("named_after")):
        thing = getattr(thing, key)
        settings = _changed_settings(thing, with_defaults) | {
            name: value for name, value in settings.items() if name.partition(".")[0] != key
        }
    for key in ("name", *(getattr(thing, "unnamed_settings", ()) if is_built_in(thing) else ())):
        settings.pop(key, None)
    return Spec(registry.name_of(type(thing)), settings)


def as_list(first: Any, *more: Any) -> list[Any]:
    """Arguments that may be given one by one or as a list. A compiled NamedTuple is one thing."""
    is_one = isinstance(first, str) or not isinstance(first, Iterable) or hasattr(first, "_fields")
    return [*([first] if is_one else first), *more]


def parameters(cls: Any) -> dict[str, inspect.Parameter]:
    """The settings that a class takes."""
    try:
        signature = inspect.signature(cls, eval_str=True)
    except NameError:
        signature = inspect.signature(cls)
    return {
        name: parameter
        for name, parameter in signature.parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }


def _changed_settings(thing: Any, with_defaults: bool = False) -> dict[str, str]:
    changed = {}
    for key, parameter in parameters(type(thing)).items():
        default = parameter.default
        value = getattr(thing, key, getattr(thing, "_spec_settings", {}).get(key, default))
        if key in _part_kinds(type(thing)) and not isinstance(value, _PLAIN):
            name = registry.name_of(type(value))
            if with_defaults or (name != default and type(value) is not type(default)):
                changed[key] = name
            below = _changed_settings(value, with_defaults)
            changed |= {f"{key}.{inner}": text for inner, text in below.items()}
        elif typing.get_origin(parameter.annotation) is dict and is_built_in(thing):
            changed |= {f"{key}.{inner}": write_value(each) for inner, each in value.items()}
        elif with_defaults or write_value(value) != write_value(default):
            changed[key] = write_value(value)
    return changed


def load(kind: str, thing: Any) -> Any:
    if isinstance(thing, str):
        name, settings = parse(thing)
        return build(find(name, kind), name, settings)
    return build(thing, thing.__name__, {}) if isinstance(thing, type) else thing


def find(name: str, *kinds: str) -> Any:
    if "::" in name:
        return load_from_file(*name.rsplit("::", 1))
    if name.endswith(".py"):
        raise InputError(f"name the class in the file too, as in {name}::MyClass")
    for kind in kinds:
        if cls := registry.lookup(kind, name):
            return cls
    raise unknown(kinds[0], name, [known for kind in kinds for known in registry.names(kind)])


def build(cls: Any, name: str, settings: dict[str, str], other_keys: tuple[str, ...] = ()) -> Any:
    if not callable(cls):
        if settings:
            raise InputError(f"{name} is an object, not a class, so it takes no settings")
        return cls
    arguments = arguments_for(cls, name, settings, other_keys)
    for key, parameter in parameters(cls).items():
        if key not in arguments and parameter.default is parameter.empty:
            raise InputError(f"{name} needs a value for {key}, as in {name}:{key}=...")
    built = cls(**arguments)
    if unkept := {key: value for key, value in arguments.items() if not hasattr(built, key)}:
        with contextlib.suppress(AttributeError, TypeError):
            built._spec_settings = unkept  # for `spec_of`
    return built


def arguments_for(
    cls: Any, name: str, settings: dict[str, str], other_keys: tuple[str, ...] = ()
) -> dict[str, Any]:
    known = {key.lower(): parameter for key, parameter in parameters(cls).items()}
    arguments = {}
    for key in dict.fromkeys(key.partition(".")[0] for key in settings):
        if key not in known:
            raise unknown(f"setting of {name}:", key, [*known, *other_keys])
        parameter = known[key]
        prefix = f"{key}."
        inner = {k.removeprefix(prefix): v for k, v in settings.items() if k.startswith(prefix)}
        if kind := _part_kinds(cls).get(key):
            part = settings.get(key, parameter.default)
            if not isinstance(part, str):
                raise InputError(f"name the {key} before its settings, as in {key}=...")
            arguments[parameter.name] = build(find(part, kind), part, inner)
        elif typing.get_origin(parameter.annotation) is dict:
            if key in settings:
                raise InputError(f"name the {key} after a dot, as in {key}.NAME=VALUE")
            arguments[parameter.name] = inner
        elif inner:
            raise InputError(f"{key} has no settings of its own, so {prefix}... means nothing")
        elif key == "evaluator":
            arguments[parameter.name] = _evaluator(settings[key])
        else:
            arguments[parameter.name] = read_value(key, settings[key], _kind(parameter))
    return arguments


def _kind(parameter: inspect.Parameter) -> Any:
    if parameter.annotation is not parameter.empty:
        return parameter.annotation
    # A default of 1 does not rule out 0.5.
    return (
        type(parameter.default) if isinstance(parameter.default, bool | str | tuple | list) else Any
    )


def _evaluator(name: str) -> Any:
    if "::" not in name:
        raise InputError(f"evaluator must name a function in a file, as net.py::evaluate: {name!r}")
    found = load_from_file(*name.rsplit("::", 1))
    return found() if isinstance(found, type) else found
