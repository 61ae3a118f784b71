"""Reads what users' functions do, and which names they change."""

import ast
import dis
import functools
import itertools
import linecache
from collections.abc import Iterable, Iterator, Sequence
from types import CodeType
from typing import Any

_CONSTRUCTORS = {"__init__", "__post_init__"}
_CHANGING_METHODS = ("add", "append", "clear", "discard", "pop", "popitem", "setdefault", "update")


def with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_nested(constant)


def names_in(code: CodeType) -> set[str]:
    """The globals and attributes that the code mentions."""
    return {name for part in with_nested(code) for name in part.co_names}


@functools.cache
def mentioned_in(code: CodeType) -> tuple[str, ...]:
    """Those names in order, and the strings that may be names, as in `hasattr(game, "key")`."""
    parts = list(with_nested(code))
    texts = [each for part in parts for each in part.co_consts if isinstance(each, str)]
    names = [name for part in parts for name in part.co_names] + list(
        filter(str.isidentifier, texts)
    )
    return tuple(dict.fromkeys(names))


@functools.cache
def globals_in(code: CodeType) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for step, name in steps_of(code) if step == "LOAD_GLOBAL"))


def _lasting(value: Any) -> Any:
    """A constant as it is in every process."""
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    return None if isinstance(value, CodeType) else value


@functools.cache
def text_of(code: CodeType) -> str:
    """All that decides what a function's code does, and none of its line numbers."""

    return ascii(
        [
            (
                part.co_code,
                part.co_exceptiontable,
                part.co_names,
                part.co_varnames,
                part.co_freevars,
            )
            + (part.co_argcount, part.co_kwonlyargcount, *map(_lasting, part.co_consts))
            for part in with_nested(code)
        ]
    )


def steps_of(code: CodeType) -> list[tuple[str, Any]]:
    """Each instruction with its operand. Comments, docstrings and line numbers leave no trace."""

    def operand(part: CodeType, step: dis.Instruction) -> Any:
        value = part.co_consts[step.arg or 0] if step.opname == "KW_NAMES" else step.argval
        return _lasting(value)

    parts = with_nested(code)
    return [(s.opname, operand(part, s)) for part in parts for s in dis.get_instructions(part)]


def uses_sets(code: CodeType) -> bool:
    """Whether the code may make a set, other than as in `x in {1, 2}`."""
    return any(
        step in ("BUILD_SET", "SET_ADD")
        or (step == "LOAD_GLOBAL" and operand in ("set", "frozenset"))
        or (step == "LOAD_CONST" and isinstance(operand, list) and following != "CONTAINS_OP")
        or operand == "keys"  # as in `a.keys() - b`
        for (step, operand), (following, _) in itertools.pairwise(steps_of(code))
    )


def file_uses_sets(file: str) -> bool:
    """Whether a source file may make a set outside its functions."""
    try:
        module = ast.parse("".join(linecache.getlines(file)))
        for node in ast.walk(module):
            if isinstance(node, ast.FunctionDef):
                node.body = [ast.copy_location(ast.Pass(), node)]
        return uses_sets(compile(module, file, "exec"))
    except SyntaxError:
        return False


def changed_by(functions: Sequence[CodeType], entries: Iterable[str]) -> set[str]:
    """What the functions with these names change, with those that they call, bar constructors.

    An attribute is given as `.name`, and a parameter as `function:name`.
    """
    return _changed_in(_reached(functions, entries))


def changed_only_by(functions: Sequence[CodeType], entries: Iterable[str]) -> set[str]:
    reached = _reached(functions, entries)
    others = {code for code in functions if code.co_name not in _CONSTRUCTORS} - reached
    return _changed_in(reached) - _changed_in(others)


def _reached(functions: Sequence[CodeType], entries: Iterable[str]) -> set[CodeType]:
    called, reached = set(entries), set[CodeType]()
    while more := {code for code in functions if code.co_name in called} - reached:
        reached |= more
        called = called.union(*map(names_in, more)) - _CONSTRUCTORS
    return reached


def _changed_in(functions: Iterable[CodeType]) -> set[str]:
    return {name for code in functions for part in with_nested(code) for name in _changed(part)}


def _changed(code: CodeType) -> Iterator[str]:
    # In `self.memo[key] = value`, the store starts at the same place in the text as `self.memo`.
    lasting: dict[Any, str] = {}
    for step in dis.get_instructions(code):
        place = step.positions and (step.positions.lineno, step.positions.col_offset)
        if step.opname in ("STORE_GLOBAL", "STORE_DEREF"):
            yield step.argval
        elif step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            lasting[place] = step.argval
        elif step.opname.startswith("LOAD_FAST"):
            # Newer Pythons load two names in one step, which has the place of the first.
            name = step.argval[0] if isinstance(step.argval, tuple) else step.argval
            if name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
                lasting[place] = f"{code.co_name}:{name}"
        elif step.opname == "STORE_ATTR" and not _is_argument(lasting.get(place), code):
            yield f".{step.argval}"
        elif place not in lasting:
            continue
        elif step.opname == "STORE_SUBSCR" or step.argval in _CHANGING_METHODS:
            yield lasting[place]
        elif step.opname == "LOAD_ATTR" and not _is_argument(lasting[place], code):
            lasting[place] = f".{step.argval}"


def _is_argument(name: str | None, code: CodeType) -> bool:
    """Whether this is a local, or a parameter other than a method's first."""
    is_self = "." in code.co_qualname and name == ":".join((code.co_name, *code.co_varnames[:1]))
    return name is None or (":" in name and not is_self)
