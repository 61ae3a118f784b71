"""Makes reading a local that was never assigned an error. Numba would read zeroed memory."""

import functools
from typing import Any

from mcts.compile.functions import function_callee
from mcts.compile.numba_adapter import compute_cfg_from_blocks, ir


def guard_locals(code: Any) -> None:
    """Give each local that may be read too soon a flag, and test that before each such read."""
    doubtful = _doubtful_reads(code.blocks)
    names = {name for found in doubtful.values() for name in found}
    entry = code.blocks[min(code.blocks)]
    flags = {
        name: entry.scope.redefine(f"is_bound_{len(entry.scope.localvars)}", entry.loc)
        for name in names
    }
    for block in code.blocks.values():
        body = []
        if block is entry:
            body += [_set(flag, False, entry.loc) for flag in flags.values()]
        for statement in block.body:
            for name in doubtful.get(id(statement), ()):
                check = function_callee(_check_for(name.partition(".")[0]))
                body += call_of(check, flags[name], block.scope, statement.loc)
            body.append(statement)
            if isinstance(statement, ir.Assign) and statement.target.name in names:
                body.append(_set(flags[statement.target.name], True, statement.loc))
        block.body = body


def call_of(callee: Any, argument: Any, scope: Any, place: Any, target: Any = None) -> list[Any]:
    """The statements of `target = callee(argument)`."""
    function = scope.make_temp(place)
    call = ir.Expr.call(function, [argument], (), place)
    return [
        ir.Assign(ir.Global("callee", callee, place), function, place),
        ir.Assign(call, target or scope.make_temp(place), place),
    ]


def _set(flag: Any, value: bool, place: Any) -> Any:
    return ir.Assign(ir.Const(value, place, use_literal_type=False), flag, place)


@functools.cache
def _check_for(name: str) -> Any:
    message = f"the local variable {name!r} has not been given a value"

    def require_bound(is_bound: bool) -> None:
        if not is_bound:
            raise UnboundLocalError(message)

    return require_bound


def _doubtful_reads(blocks: dict[int, Any]) -> dict[int, list[str]]:
    """For each statement, by its id: the locals that it reads, which some path leaves unset."""
    graph = compute_cfg_from_blocks(blocks)
    assigned = {
        n: {each.target.name for each in b.find_insts(ir.Assign)} for n, b in blocks.items()
    }
    everything = set().union(*assigned.values())
    surely = {label: set() if label == min(blocks) else everything for label in blocks}
    while True:
        before = dict(surely)
        for label in sorted(blocks)[1:]:
            ways = (surely[way] | assigned[way] for way, _ in graph.predecessors(label))
            surely[label] = everything.intersection(*ways)
        if before == surely:
            break
    found = {}
    for label, block in blocks.items():
        unset = {name for name in everything - surely[label] if not name.startswith("$")}
        for statement in block.body:
            is_assignment = isinstance(statement, ir.Assign)
            read = [variable.name for variable in statement.list_vars()]
            if is_assignment:
                read.remove(statement.target.name)
            if names := sorted(unset.intersection(read)):
                found[id(statement)] = names
            unset.discard(statement.target.name if is_assignment else "")
    return found
