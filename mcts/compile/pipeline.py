"""Numba's passes, with ours among them."""

from collections.abc import Iterator
from typing import Any

from numba import types
from numba.core import compiler, ir
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions, get_definition, guard
from numba.core.typed_passes import NativeLowering, NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes

from mcts.compile import functions
from mcts.compile.careful import CarefulLower
from mcts.compile.careful_builtins import REPLACEMENTS
from mcts.compile.constants import as_constant
from mcts.compile.intrinsics import INTRINSICS
from mcts.compile.rewrite import ResolveStatically
from mcts.compile.unbound import call_of, guard_locals


@register_pass(mutates_CFG=False, analysis_only=False)
class _PrepareChecks(FunctionPass):
    _name = "mcts_prepare_checks"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        for block in code.blocks.values():
            block.body = [new for old in block.body for new in _rewritten(code, block.scope, old)]
        guard_locals(code)
        code._definitions = build_definitions(code.blocks)
        return True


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


@register_pass(mutates_CFG=True, analysis_only=False)
class _FuseUnlessNarrow(NopythonRewrites):
    """Fusing array operations would hide the results in between from the checks."""

    _name = "mcts_fuse_unless_narrow"

    def run_pass(self, state: Any) -> bool:
        items = [kind.dtype for kind in state.typemap.values() if isinstance(kind, types.Array)]
        is_narrow = any(isinstance(item, types.Integer) and item.bitwidth < 64 for item in items)
        return False if is_narrow else super().run_pass(state)


@register_pass(mutates_CFG=True, analysis_only=False)
class _CarefulLowering(NativeLowering):
    _name = "mcts_careful_lowering"
    lowering_class = CarefulLower


class Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(ResolveStatically, InlineClosureLikes)
        if functions.current().is_careful:
            passes.add_pass_after(_PrepareChecks, ResolveStatically)
            swaps = {NopythonRewrites: _FuseUnlessNarrow, NativeLowering: _CarefulLowering}
            passes.passes = [(swaps.get(each, each), title) for each, title in passes.passes]
        passes.finalize()
        return [passes]
