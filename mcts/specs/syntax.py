"""Reads and writes the text of a spec."""

import re
import types
import typing
from collections.abc import Sequence
from typing import Any, NamedTuple

from mcts.errors import InputError, unknown

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)
_BRACKETS = r"\((?:[^()]|" * 3 + r"\([^()]*\)" + r")*\)" * 3  # up to four deep
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number"}


class Spec(NamedTuple):
    name: str  # a registered name, or `file.py::Class`
    settings: dict[str, str]  # keys in lower case, with underscores


def parse(text: str) -> Spec:
    file, separator, rest = text.strip().partition("::")
    if not separator or "=" in file:
        file, separator, rest = "", "", text.strip()
    name, _, tail = rest.partition(":")
    settings: dict[str, str] = {}
    # Commas inside brackets belong to the value, as in game=hex(num_rows=5,num_cols=5).
    for item in re.findall(rf"(?:{_BRACKETS}|[^,])+", tail):
        key, equals, value = (part.strip() for part in item.partition("="))
        key = plain_key(key)
        if not (key and equals and value):
            raise InputError(f"{item.strip()!r} in {text!r} should be key=value")
        if key in settings:
            raise InputError(f"{key} is given twice in {text!r}")
        settings[key] = value
    return Spec(file + separator + name.strip(), settings)


def plain_key(key: str) -> str:
    """In lower case, with underscores. The name of another program's option is left as it is."""
    head, dot, rest = key.partition(".")
    return f"option{dot}{rest}" if head.lower() == "option" else key.lower().replace("-", "_")


def with_settings(spec: str, settings: dict[str, Any]) -> str:
    """A spec with these settings added or replaced."""
    name, own = parse(spec)
    tail = ",".join(f"{key}={write_value(value)}" for key, value in (own | settings).items())
    return f"{name}:{tail}" if tail else name


def read_value(key: str, text: str, kind: Any) -> Any:
    """`text` as a value of the annotated type; without an annotation, whatever it looks like."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        if text.lower() == "none" and type(None) in arguments:
            return None
        return read_value(key, text, arguments[0])
    if origin is typing.Literal:
        choices = {str(choice).lower(): choice for choice in arguments}
        if text.lower() not in choices:
            raise unknown(f"value of {key}:", text, choices)
        return choices[text.lower()]
    if (origin or kind) in (tuple, list, Sequence):
        item_kind = arguments[0] if arguments else Any
        return tuple(read_value(key, item.strip(), item_kind) for item in text.split("/"))
    if kind is str:
        return text
    if kind not in _EXPECTED:
        return _guess(text)
    try:
        return _convert(text, kind)
    except (KeyError, ValueError):
        raise InputError(f"{key} must be {_EXPECTED[kind]}, not {text!r}") from None


def _convert(text: str, kind: type) -> Any:
    if kind is bool:
        return _BOOLEANS[text.lower()]
    if kind is int and "e" in text.lower() and float(text).is_integer():
        return int(float(text))
    return kind(text)


def _guess(text: str) -> Any:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return {"true": True, "false": False}.get(text.lower(), text)


def write_value(value: Any) -> str:
    if isinstance(value, bool) or value is None:
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if isinstance(value, tuple | list):
        return "/".join(map(write_value, value))
    if hasattr(value, "tolist"):
        return write_value(value.tolist())
    # The default repr holds an address, which would differ from run to run.
    if hasattr(value, "__qualname__") or type(value).__repr__ is object.__repr__:
        return getattr(value, "__qualname__", type(value).__qualname__)
    return re.sub(r" at 0x[0-9a-fA-F]+", "", str(value))
