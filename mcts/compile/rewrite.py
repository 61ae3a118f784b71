"""A numba pass that settles what is known before typing: callees, and static conditions."""

import contextlib
import operator
from types import FunctionType, ModuleType
from typing import Any

from mcts.compile.constants import as_constant
from mcts.compile.fingerprint import MEMOISED, member
from mcts.compile.functions import current, form_of, function_callee, users_constant
from mcts.compile.intrinsics import INTRINSICS
from mcts.compile.numba_adapter import (
    GuardException,
    compute_cfg_from_blocks,
    get_definition,
    ir,
    update_definitions,
)
from mcts.compile.struct_types import Struct
from mcts.compile.structs import constructor, static_value
from mcts.native.marks import is_compiled
from mcts.support.origins import is_library, is_ours


def resolve_statically(code: Any, arguments: tuple) -> None:
    _settle_attributes(code, arguments)
    update_definitions(code)
    _prune_branches(code, arguments)
    _replace_globals(code)


def _settle_attributes(code: Any, arguments: tuple) -> None:
    """Resolve `hasattr`, `getattr` and `setattr` where the name is known when compiling."""
    for block in code.blocks.values():
        for assignment in list(block.find_insts(ir.Assign)):
            call = assignment.value
            if getattr(call, "op", None) != "call":
                continue
            function = _global_value(code, call.func)
            with contextlib.suppress(GuardException):
                if function is hasattr:
                    assignment.value = ir.Const(_has(code, call, arguments), call.loc)
                    # Numba types a function twice if `hasattr` is so much as named in it.
                    get_definition(code, call.func).value = None
                elif function is getattr and len(call.args) == 2:
                    name = _known(code, call.args[1], arguments)
                    assignment.value = ir.Expr.getattr(call.args[0], name, call.loc)
                elif function is setattr:
                    owner, name, value = call.args
                    store = ir.SetAttr(owner, _known(code, name, arguments), value, call.loc)
                    block.body.insert(block.body.index(assignment), store)
                    assignment.value = ir.Const(None, call.loc)
                    get_definition(code, call.func).value = None  # numba has no type for it


def _prune_branches(code: Any, arguments: tuple) -> None:
    for block in code.blocks.values():
        branch = block.terminator
        if isinstance(branch, ir.Branch):
            try:
                taken = branch.truebr if _known(code, branch.cond, arguments) else branch.falsebr
            except GuardException:
                continue
            block.body[-1] = ir.Jump(taken, branch.loc)
            for assignment in block.find_insts(ir.Assign):
                if assignment.target.name == branch.cond.name:  # the call of `bool`
                    assignment.value = ir.Const(taken == branch.truebr, branch.loc)
    for label in compute_cfg_from_blocks(code.blocks).dead_nodes():
        del code.blocks[label]


def _known(code: Any, variable: Any, arguments: tuple) -> Any:
    """A variable's value, or its type if it is a compiled object. Raises if it is not known."""
    source = get_definition(code, variable)
    if isinstance(source, ir.Arg) and isinstance(arguments[source.index], Struct):
        return arguments[source.index]
    if isinstance(source, ir.Const):
        return source.value
    if not isinstance(source, ir.Expr):
        raise GuardException
    if source.op == "getattr":
        owner = _known(code, source.value, arguments)
        if isinstance(owner, Struct):
            if isinstance(field := owner.fields.get(source.attr), Struct):
                return field
            return static_value(owner, source.attr, GuardException)
    elif source.op == "unary" and source.fn is operator.not_:
        return not _known(code, source.value, arguments)
    elif source.op == "call":
        function = getattr(get_definition(code, source.func), "value", None)
        if function is bool:
            return _truth(_known(code, source.args[0], arguments))
    raise GuardException


def _truth(value: Any) -> bool:
    if isinstance(value, Struct):
        if member(value.cls, "__len__") not in (None, tuple.__len__):
            raise GuardException
        return True
    return bool(value)


def _has(code: Any, call: Any, arguments: tuple) -> bool:
    source = get_definition(code, call.args[0])
    if isinstance(source, ir.Arg) and not isinstance(arguments[source.index], Struct):
        return False
    owner, name = (_known(code, argument, arguments) for argument in call.args)
    return isinstance(owner, Struct) and (
        name in owner.fields or name in owner.statics or hasattr(owner.cls, name)
    )


def _replace_globals(code: Any) -> None:
    found = []
    for block in code.blocks.values():
        for assignment in block.find_insts(ir.Assign):
            value = _global_value(code, assignment.value)
            if (stand_in := _stand_in(value)) is not value:
                found.append((assignment, stand_in))
    for assignment, stand_in in found:
        assignment.value = ir.Global("callee", stand_in, assignment.loc)


def _global_value(code: Any, source: Any) -> Any:
    try:
        if isinstance(source, ir.Var):
            source = get_definition(code, source)
    except GuardException:
        return None
    if isinstance(source, ir.Global | ir.FreeVar):
        return source.value
    if isinstance(source, ir.Expr) and source.op == "getattr":
        owner = _global_value(code, source.value)
        if isinstance(owner, ModuleType) and not is_library(owner):
            return getattr(owner, source.attr, None)
    return None


def _stand_in(value: Any) -> Any:
    if isinstance(value, FunctionType | MEMOISED) and not is_library(value):
        value = form_of(value)
        if hasattr(value, "is_primitive"):
            return INTRINSICS[value.__name__]
        return function_callee(value)
    if isinstance(value, type) and is_compiled(value):
        return constructor(value)
    return (
        users_constant(value)
        if current().is_careful and not is_ours(current().function.__code__.co_filename)
        else as_constant(value)
    )
