"""Finds the source of a user's function, and the constructs in it that never compile."""

import ast
import builtins
import collections
import contextlib
import copy
import functools
import linecache
import random
import tokenize
from collections.abc import Iterator
from types import CodeType
from typing import Any

from mcts.compile.bytecode import text_of, with_nested

_STATEMENTS = {
    ast.With: "`with`; do that outside the rules",
    ast.Global: "`global`; keep what changes in the state",
    ast.Import: "an import inside a function; move it to the top of the file",
    ast.ImportFrom: "an import inside a function; move it to the top of the file",
    ast.ClassDef: "a class inside a function; move it to the top of the file",
    ast.JoinedStr: "an f-string; use numbers or tuples, and make text in move_name and render",
    ast.DictComp: "a dict comprehension; use a list, or build the dict once in __init__",
    ast.MatchClass: "a class pattern; compare its fields with `if`",
    ast.MatchMapping: "a dict pattern; use `if`",
    ast.MatchStar: "a pattern with `*`; unpack it, and use `if`",
}
_CALLS: dict[Any, str] = {
    **dict.fromkeys((open, input, eval, exec), "do that once, in __init__"),
    **dict.fromkeys((repr, format), "use numbers or tuples, and make text in move_name and render"),
    **dict.fromkeys((collections.Counter, collections.defaultdict), "count in a list"),
    **dict.fromkeys((id, vars, globals), "name the fields that you mean"),
    **dict.fromkeys((random.choice, random.shuffle), "make randomness a move of mcts.CHANCE"),
    frozenset: "use a set, or a sorted tuple",
}


def definition_of(function: Any) -> ast.FunctionDef | None:
    """None unless there is a source that compiles to just this function's bytecode."""
    code = function.__code__
    for text in _texts(code.co_filename):
        if found := _definitions(text, code.co_filename).get((code.co_firstlineno, text_of(code))):
            return copy.deepcopy(found)
    return None


def _texts(file: str) -> Iterator[str]:
    yield "".join(linecache.getlines(file))
    with contextlib.suppress(OSError, SyntaxError, ValueError), tokenize.open(file) as opened:
        yield opened.read()


def remember_source(file: str, text: str) -> None:
    """For code that came from another process."""
    linecache.cache[file] = len(text), None, text.splitlines(keepends=True), file


def first_line(definition: ast.FunctionDef) -> int:
    return min([definition.lineno, *(each.lineno for each in definition.decorator_list)])


@functools.lru_cache(32)
def _definitions(text: str, file: str) -> dict[tuple[int, str], ast.FunctionDef]:
    try:
        tree = ast.parse(text)
        # A notebook compiles each statement alone, which gives other bytecode than a module does.
        units = [tree, *(ast.Module([each], []) for each in tree.body if hasattr(each, "body"))]
        compiled: list[CodeType] = [
            compile(each, file, "exec", dont_inherit=True) for each in units
        ]
    except (SyntaxError, ValueError):
        return {}
    nodes = {(first_line(n), n.name): n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef)}
    return {
        (code.co_firstlineno, text_of(code)): nodes[code.co_firstlineno, code.co_name]
        for unit in compiled
        for code in with_nested(unit)
        if (code.co_firstlineno, code.co_name) in nodes
    }


def unsupported_in(node: ast.AST, space: dict[str, Any]) -> Iterator[tuple[int, str]]:
    """Each line that has such a construct, with what to write instead."""
    if isinstance(node, ast.Raise | ast.Assert):  # their messages are not worked out
        return
    if type(node) in _STATEMENTS:
        yield node.lineno, f"it has {_STATEMENTS[type(node)]}"  # type: ignore[attr-defined]
    if isinstance(node, ast.ExceptHandler) and node.type and ast.unparse(node.type) != "Exception":
        yield node.lineno, "it catches one class of error; test for the case with `if`"
    if isinstance(node, ast.Call):
        first, *rest = ast.unparse(node.func).split(".")
        with contextlib.suppress(AttributeError, KeyError, TypeError):
            callee = functools.reduce(getattr, rest, (vars(builtins) | space)[first])
            yield node.lineno, f"{ast.unparse(node.func)}() has no compiled form; {_CALLS[callee]}"
    for child in ast.iter_child_nodes(node):
        yield from unsupported_in(child, space)
