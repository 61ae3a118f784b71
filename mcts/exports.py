"""Lets a package list its public names once, as imports, and load each on first use."""

import ast
import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


def lazy_exports(package: str) -> tuple[list[str], Callable[[str], Any]]:
    """`__all__` and `__getattr__` for the names that `package` imports under TYPE_CHECKING."""
    module = sys.modules[package]
    source = ast.parse(Path(str(module.__file__)).read_bytes())
    block = next(node for node in source.body if isinstance(node, ast.If))
    homes = {
        alias.name: str(node.module)
        for node in block.body
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(importlib.import_module(homes[name]), name)
        setattr(module, name, value)
        return value

    return sorted(homes), load
