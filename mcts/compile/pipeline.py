"""Numba's passes, with ours among them."""

from collections.abc import Iterator
from typing import Any

from mcts.compile import functions
from mcts.compile.careful import CarefulLower
from mcts.compile.careful_builtins import REPLACEMENTS
from mcts.compile.constants import as_constant
from mcts.compile.intrinsics import INTRINSICS
from mcts.compile.numba_adapter import (
    Pipeline,
    editing_pass,
    get_definition,
    guard,
    ir,
    lowering_pass,
)
from mcts.compile.ordinary.lowering import OrdinaryLower
from mcts.compile.ordinary.rewriting import first_guess, rewritten
from mcts.compile.rewrite import resolve_statically
from mcts.compile.unbound import call_of, guard_locals


def _prepare_checks(code: Any, _: tuple) -> None:
    for block in code.blocks.values():
        block.body = [new for old in block.body for new in _rewritten(code, block.scope, old)]
    guard_locals(code)


def _rewritten(code: Any, scope: Any, statement: Any) -> list[Any]:
    call = getattr(statement, "value", None)
    if not isinstance(statement, ir.Assign) or getattr(call, "op", None) != "call":
        return [statement]
    source = guard(get_definition, code, call.func)  # type: ignore[union-attr]
    function = source.value if isinstance(source, ir.Global) else None
    if replacement := next((new for old, new in REPLACEMENTS.items() if old is function), None):
        source.value, source.name = functions.function_callee(replacement), "callee"
    elif isinstance(function, type) and getattr(function, "_field_defaults", None):
        return [*_fill_in_defaults(function, call, scope), statement]
    elif function is int or (getattr(source, "op", None) == "getattr" and source.attr == "item"):
        # Numba leaves these as narrow as they were.
        target, statement.target = statement.target, scope.make_temp(statement.loc)
        widen = call_of(INTRINSICS["widened"], statement.target, scope, statement.loc, target)
        return [statement, *widen]
    return [statement]


def _fill_in_defaults(cls: Any, call: Any, scope: Any) -> Iterator[Any]:
    """Numba would make a NamedTuple with too few fields."""
    given = {*cls._fields[: len(call.args)], *dict(call.kws)}
    for name, default in cls._field_defaults.items():
        if name not in given and call.vararg is None:
            variable = scope.make_temp(call.loc)
            call.kws = [*call.kws, (name, variable)]
            yield ir.Assign(ir.Global(name, as_constant(default), call.loc), variable, call.loc)


_RESOLVE = editing_pass(resolve_statically)
PIPELINES = functions.Pipelines(
    plain=Pipeline(edits=(_RESOLVE,), lowering=lowering_pass(OrdinaryLower)),
    rewrite=rewritten,
    first_guess=first_guess,
    careful=Pipeline(
        edits=(_RESOLVE, editing_pass(_prepare_checks)),
        lowering=lowering_pass(CarefulLower),
    ),
)
