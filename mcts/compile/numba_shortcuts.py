"""Spares numba work that changes nothing in our kernels. This too uses private parts."""

import operator
from collections.abc import Callable
from types import CodeType
from typing import Any

from numba import types
from numba.core import ir, lowering, typed_passes, untyped_passes
from numba.core.registry import cpu_target

_NUMBERS = (types.Number, types.Boolean)
_HOLDERS = frozenset((list, tuple, dict))
_signatures: dict[tuple, Any] = {}

# Passes that find nothing to do in a function without inner functions.
_FOR_CLOSURES = (untyped_passes.InlineClosureLikes, untyped_passes.MakeFunctionToJitFunction)
# These serve `with` blocks, parallel loops, and helpers that ask to be inlined; LLVM inlines those.
_UNUSED = (
    untyped_passes.WithLifting,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    typed_passes.InlineOverloads,
    typed_passes.DumpParforDiagnostics,
)


def idle_passes(code: CodeType) -> tuple[type, ...]:
    has_closures = any(isinstance(constant, CodeType) for constant in code.co_consts)
    return _UNUSED if has_closures else _UNUSED + _FOR_CLOSURES


class Lower(lowering.Lower):
    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        """Numba would look three times for a form with a constant operand. Only powers have one."""
        if op not in (operator.pow, operator.ipow):
            expr.static_lhs = expr.static_rhs = ir.UNDEFINED
        return super().lower_binop(resty, expr, op)

    def _is_counted(self, kind: Any) -> bool:
        return self.context.data_model_manager[kind].contains_nrt_meminfo()

    def incref(self, typ: Any, val: Any) -> None:
        if self._is_counted(typ):
            super().incref(typ, val)

    def decref(self, typ: Any, val: Any) -> None:
        if self._is_counted(typ):
            super().decref(typ, val)


def _variables_in(_: Any, values: Any) -> list[Any]:
    """Numba's own asks four questions of every attribute of every statement, in each analysis."""
    found = []
    for value in values.values() if type(values) is dict else values:
        if type(value) is ir.Var:
            found.append(value)
        elif type(value) in _HOLDERS:
            found += _variables_in(_, value)
        elif isinstance(value, ir.Inst):
            found += value.list_vars()
    return found


def _resolved_once(resolve: Callable[..., Any]) -> Callable[..., Any]:
    """An operator on numbers is tried against dozens of templates, always with one result."""

    def resolve_once(function: Any, arguments: Any, keywords: Any) -> Any:
        operation = getattr(function, "typing_key", function)
        is_builtin = getattr(operation, "__module__", None) in ("_operator", "builtins", "math")
        if keywords or not (is_builtin and all(isinstance(each, _NUMBERS) for each in arguments)):
            return resolve(function, arguments, keywords)
        if (key := (function, *arguments)) not in _signatures:
            _signatures[key] = resolve(function, arguments, keywords)
        return _signatures[key]

    return resolve_once


def with_shortcuts(work: Callable[[], Any]) -> Any:
    """Call it under the compiler's lock, so that numba stays as it is for everyone else."""
    context, usual = cpu_target.typing_context, ir.Inst._rec_list_vars
    context.resolve_function_type = _resolved_once(context.resolve_function_type)
    ir.Inst._rec_list_vars = _variables_in
    try:
        return work()
    finally:
        del context.resolve_function_type
        ir.Inst._rec_list_vars = usual


# Python keeps frames in blocks of 16 KB, and maps a new one at each call that crosses the end of
# the last. Compiling nests deeply, and does so 70,000 times. One huge frame brings a huge block.
with_shortcuts.__code__ = with_shortcuts.__code__.replace(co_stacksize=2**17)
