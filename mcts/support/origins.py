"""Tells whose code a file holds: ours, an installed library's, or the user's."""

import functools
import inspect
import sys
import sysconfig
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from mcts.errors import InputError

OUR_PACKAGES = ("mcts", "games")
_OURS = [Path(__file__).resolve().parents[2] / package for package in OUR_PACKAGES]
_LIBRARIES = sys.stdlib_module_names | {"numpy", "numba", "scipy"}
_STANDARD_LIBRARY, _SCRIPTS = (Path(sysconfig.get_path(n)).resolve() for n in ("stdlib", "scripts"))


@functools.cache
def is_ours(file: str) -> bool:
    return any(map(Path(file).resolve().is_relative_to, _OURS))


@functools.cache
def is_users(file: str) -> bool:
    if file.startswith(("<frozen", "<string")) or file.endswith(".pyx") or is_ours(file):
        return False
    path = Path(file).resolve()
    if path.is_relative_to(_STANDARD_LIBRARY) or path.parent == _SCRIPTS:
        return False
    return not any(map(_holds_installed_packages, path.parents))


@functools.cache
def _holds_installed_packages(folder: Path) -> bool:
    is_searched = any(Path(entry).resolve() == folder for entry in sys.path if entry)
    return folder.name.endswith("-packages") or (is_searched and any(folder.glob("*.dist-info")))


def package_of(definition: Any) -> str:
    """The top-level package of a class, a function or a module."""
    name = definition.__name__ if isinstance(definition, ModuleType) else definition.__module__
    return (name or "").partition(".")[0]


def is_our_package(definition: Any) -> bool:
    return package_of(definition) in OUR_PACKAGES


def is_library(definition: Any) -> bool:
    """Whether it comes with Python, NumPy, SciPy or numba, which supplies its compiled form."""
    return package_of(definition) in _LIBRARIES


def as_written(thing: Any) -> Any:
    """The user's own object, if this is our adapter of it."""
    return getattr(thing, "adapted_game", thing) if is_our_package(type(thing)) else thing


def is_built_in(thing: object) -> bool:
    """Whether an object's class comes with this package."""
    return is_our_package(type(as_written(thing)))


def users_parts(thing: object) -> list[object]:
    """The objects and functions in a game or agent that do not come with this package."""
    if not is_built_in(thing):
        return [as_written(thing)]
    parts = [
        value
        for name, value in getattr(thing, "__dict__", {}).items()
        if not name.startswith("_") and value is not None
        if name in getattr(thing, "part_kinds", ())
        or any(hasattr(value, method) for method in ("__call__", "choose", "search"))
    ]
    return [found for part in parts for found in users_parts(part)]


def source_of(thing: object) -> str | None:
    """The file that defines the first of the user's parts in a game or an agent."""
    for part in users_parts(thing):
        module = sys.modules.get(getattr(part, "__module__", ""))
        if file := getattr(module, "__file__", None):
            return Path(file).absolute().as_posix()
    return None


def users_modules() -> list[ModuleType]:
    found = []
    for name, module in list(sys.modules.items()):
        space = getattr(module, "__dict__", {})
        file = str(space.get("__file__"))
        if space.get("__name__") == name and file.endswith(".py") and is_users(file):
            found.append(module)
    return found


def describe_fault(error: BaseException) -> str:
    """An exception in one line, with the innermost place in the user's code that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [
        f"{each.filename}, line {each.lineno}: " for each in frames if is_users(each.filename)
    ]
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return f"{places[-1] if places else ''}{kind}{error}"


def place_of(function: Any) -> str:
    """The start of a message about a function: its file and line, if it has them."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return f"{code.co_filename}, line {code.co_firstlineno}: " if code else ""


def is_users_fault(error: BaseException) -> bool:
    return any(is_users(frame.filename) for frame in traceback.extract_tb(error.__traceback__))
