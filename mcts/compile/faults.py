"""How compiled code records where a user's code failed."""

from typing import Any

from llvmlite import ir

from mcts.compile.loader import FAULT_SYMBOL
from mcts.compile.native_types import WORD
from mcts.compile.numba_adapter import cgutils


def _words(builder: Any) -> list[Any]:
    """The innermost site of an error, its outermost, and that of one which must not be caught."""
    if (sites := builder.module.globals.get(FAULT_SYMBOL)) is None:
        sites = ir.GlobalVariable(builder.module, ir.ArrayType(WORD, 3), FAULT_SYMBOL)
        sites.linkage, sites.initializer = "weak_odr", ir.ArrayType(WORD, 3)(None)
    return [cgutils.gep_inbounds(builder, sites, 0, index) for index in range(3)]


def insist(builder: Any, site: int) -> None:
    """Python would not have raised here, so an `except` must not hide that this code did."""
    builder.store(WORD(site or 1), _words(builder)[2])


def record(builder: Any, site: Any) -> None:
    """The first site since Python last looked is the innermost, and the latest the outermost."""
    innermost, outermost, _ = _words(builder)
    earlier = builder.load(innermost)
    builder.store(builder.select(cgutils.is_null(builder, earlier), site, earlier), innermost)
    builder.store(site, outermost)


def note_if_leaving(block: Any, site: int) -> None:
    """For a block that is no `return`: if it leaves the function, that is with an error."""
    if isinstance(block.terminator, ir.Ret):
        builder = ir.IRBuilder(block)
        builder.position_before(block.terminator)
        record(builder, WORD(site))


# A jump out of a loop would keep it from vector registers. So in lanes a slip only leaves its site
# in the word where numba passes exceptions, which all callees share. The loop takes it from there.


def _shared_word(builder: Any) -> Any:
    return builder.bitcast(builder.function.args[1], WORD.as_pointer())


def note_in_lanes(builder: Any, condition: Any, site: int) -> None:
    word = _shared_word(builder)
    builder.store(builder.select(condition, WORD(site or 1), builder.load(word)), word)


def take_noted(builder: Any) -> Any:
    site = builder.load(word := _shared_word(builder))
    builder.store(WORD(0), word)
    return site


def share_with_callee(builder: Any, status: Any) -> None:
    call, load = status.code, status.excinfoptr.operands[1]
    for instruction in (load, call):
        instruction.replace_usage(call.args[1], builder.function.args[1])
