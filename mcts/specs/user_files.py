"""Loads classes from a user's file, afresh whenever it or a module beside it has changed."""

import contextlib
import hashlib
import importlib
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from mcts.compile.sources import remember_source
from mcts.errors import InputError, unknown
from mcts.support.origins import OUR_PACKAGES, describe_fault

# For each loaded file: its module, and the contents of every file that it was built from.
_loaded: dict[Path, tuple[ModuleType, dict[Path, bytes]]] = {}
_neighbours: dict[str, Path] = {}


def load_from_file(file: str, name: str) -> Any:
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"there is no file {file}")
    if path not in _loaded or _has_changed(_loaded[path][1]):
        _loaded[path] = _run(path)
    module = _loaded[path][0]
    defined = {
        key: value
        for key, value in vars(module).items()
        if not (key.startswith("_") or isinstance(value, ModuleType))
    }
    matches = [key for key in defined if key.lower() == name.lower() and callable(defined[key])]
    if name not in defined and len(matches) != 1:
        classes = [key for key, value in defined.items() if isinstance(value, type)]
        raise unknown(f"class in {file}:", name, classes)
    return defined[name if name in defined else matches[0]]


def has_loaded_any() -> bool:
    return bool(_loaded)


def _has_changed(sources: dict[Path, bytes]) -> bool:
    return any(not path.is_file() or path.read_bytes() != text for path, text in sources.items())


def _run(path: Path) -> tuple[ModuleType, dict[Path, bytes]]:
    for name in _neighbours:
        sys.modules.pop(name, None)
    _neighbours.clear()
    source = path.read_bytes()
    module = ModuleType(f"{path.stem}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}")
    module.__file__ = str(path)
    remember_source(str(path), importlib.util.decode_source(source))
    sys.modules[module.__name__] = module
    known = set(sys.modules)
    try:
        with _importing_from(path.parent):
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except SyntaxError as error:
        raise InputError(f"{error.filename}, line {error.lineno}: {error.msg}") from error
    except (Exception, SystemExit) as error:
        raise InputError(describe_fault(error)) from error
    finally:
        _neighbours.update(_modules_beside(path, set(sys.modules) - known))
    return module, {path: source} | {file: file.read_bytes() for file in _neighbours.values()}


def _modules_beside(path: Path, names: set[str]) -> Iterator[tuple[str, Path]]:
    for name in names:
        package = name.partition(".")[0]
        file = getattr(sys.modules[name], "__file__", None)
        if file and file.endswith(".py") and package not in OUR_PACKAGES:
            home = path.parent / package
            if Path(file) == home.with_suffix(".py") or Path(file).is_relative_to(home):
                yield name, Path(file)


@contextlib.contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    # Python's bytecode files miss an edit made within a second that keeps the file's size.
    wrote_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        if str(folder) not in sys.path:  # for imports inside methods; last, so it hides nothing
            sys.path.append(str(folder))
        sys.dont_write_bytecode = wrote_none
