"""Tells LLVM which loops to vectorise, and which functions not to inline."""

from typing import Any

from llvmlite import ir

from mcts.compile.numba_adapter import processor


def vector_words() -> int:
    triple, _, features = processor()
    if triple.startswith(("aarch64", "arm64")):
        return 4  # two registers, since the instructions for one would wait on each other
    return 8 if "+avx512dq" in features else 4 if "+avx2" in features else 1


def add_hints(marked: Any, module: Any, is_for_boards: bool) -> None:
    """Pass on the marks of a Python function to the module that it was lowered into."""
    if hasattr(marked, "is_over_floats"):
        _advise_on_loops(module, 16, insists=True)
    elif not is_for_boards:
        _advise_on_loops(module, vector_words() if hasattr(marked, "is_vectorised") else 1)
    else:
        _mark_stores(module)
    for function in module.functions:
        if hasattr(marked, "is_outlined") and not function.is_declaration:
            function.attributes.add("noinline")


def _mark_stores(module: Any) -> None:
    """Only the arena writes a list's header, so its address need not be read again after these."""
    kind = module.add_metadata(["item", module.add_metadata(["mcts"])])
    mark = module.add_metadata([kind, kind, ir.IntType(64)(0)])
    for block in (block for function in module.functions for block in function.blocks):
        for step in block.instructions:
            if isinstance(step, ir.StoreInstr):
                step.set_metadata("tbaa", mark)


def _advise_on_loops(module: Any, width: int, insists: bool = False) -> None:
    """Overrule LLVM's cost model.

    It overprices 64-bit vector arithmetic. And it unrolls and vectorises the short loops over a
    node's children, whose varying length then costs several mispredicted jumps, not one.
    """
    hints = [
        module.add_metadata(["llvm.loop.vectorize.width", ir.IntType(32)(width)]),
        module.add_metadata(["llvm.loop.interleave.count", ir.IntType(32)(1)]),
        module.add_metadata(["llvm.loop.unroll.runtime.disable"]),
    ]
    if insists:  # even where it guesses that a loop is short
        hints.append(module.add_metadata(["llvm.loop.vectorize.enable", ir.IntType(1)(1)]))
    for function in module.functions:
        for index, block in enumerate(function.blocks):
            if any(target in function.blocks[: index + 1] for target in block.terminator.operands):
                loop = module.add_metadata([f"{function.name}.{index}"])
                loop.operands = (loop, *hints)  # a loop's identity is a node that holds itself
                block.terminator.metadata["llvm.loop"] = loop
