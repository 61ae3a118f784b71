"""Rewrites a user's function from its source. One without a source goes to numba as it is."""

import ast
from typing import Any

from numba import types

from mcts.compile.examples import RETURNED
from mcts.compile.layout_types import numba_type
from mcts.compile.ordinary.closures import UniqueTargets, lift_inner_functions
from mcts.compile.ordinary.statements import Statements
from mcts.compile.ordinary.unit import Unit
from mcts.compile.sources import definition_of, first_line
from mcts.support.origins import is_ours


def rewritten(function: Any, examples: Any) -> Any:
    code = function.__code__
    is_wanted = not is_ours(code.co_filename) or hasattr(function, "is_ordinary")
    if not is_wanted or hasattr(function, "source_code") or not (main := definition_of(function)):
        return function
    unit, definitions = Unit(function, examples), []
    main.seen_as, main.name = (main.name, first_line(main)), unit.fresh(main.name)  # type: ignore[attr-defined]
    main.args.defaults, main.args.kw_defaults = [], [None] * len(main.args.kwonlyargs)
    unit.waiting.append(UniqueTargets(unit).visit(main))
    while unit.waiting:
        lift_inner_functions(definition := unit.waiting.pop(), unit)
        definitions.append(Statements(unit, definition).rewritten())
    module = ast.Module(list(definitions), [])
    for node in ast.walk(module):  # a new node may span less than what it holds
        if hasattr(node, "lineno"):
            vars(node).update(end_lineno=node.lineno, col_offset=0, end_col_offset=0)
    exec(compile(module, code.co_filename, "exec", dont_inherit=True), unit.space)
    for each in definitions:
        made = unit.space[each.name]
        made.source_code, made.seen_as = code, getattr(each, "seen_as", None)
    return unit.space[main.name]


def first_guess(function: Any, examples: Any) -> Any:
    """The type that a recursive function returns."""
    code = function.__code__
    place = getattr(function, "seen_as", None) or (code.co_name, code.co_firstlineno)
    seen = examples and examples.of_local((code.co_filename, *place), RETURNED)
    return numba_type(seen) if seen else types.int64
