"""Links a kernel's functions into one module, optimises it once, and emits machine code."""

import contextlib
import gc
from collections.abc import Callable, Iterator
from typing import Any

import llvmlite.binding as llvm

from mcts.compile import builtins, functions, python_intrinsics, structs  # noqa: F401 - they register with numba
from mcts.compile.constants import pinned
from mcts.compile.fingerprint import Fingerprint
from mcts.compile.layouts import Layout, contains
from mcts.compile.loader import FAULT_SYMBOL, MachineCode
from mcts.compile.numba_adapter import (
    ADDRESS_PREFIX,
    UnlinkedLibrary,
    entry_symbols,
    global_compiler_lock,
    start_runtime,
    target_machine,
)
from mcts.compile.pipeline import PIPELINES
from mcts.compile.struct_types import numba_type
from mcts.compile.watching import Binding, is_current

# What the functions that are compiled and kept in this process were built from.
_bindings: list[Binding] = []


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """Compiling makes millions of objects, which the garbage collector would keep scanning."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@global_compiler_lock
@_without_collecting()
def build(
    function: Callable[..., Any], layouts: tuple[Layout, ...], fingerprint: Fingerprint
) -> MachineCode:
    _forget_if_stale(fingerprint)
    result = lower(function, layouts)
    entry, environment = entry_symbols(result)

    module = _link(result.library)
    addresses = [
        each.name for each in module.global_variables if each.name.startswith(ADDRESS_PREFIX)
    ]
    arrays = {name: found for name, found in _array_symbols(fingerprint) if name in addresses}
    for symbol in (*module.functions, *module.global_variables):
        if symbol.name in (FAULT_SYMBOL, *arrays):
            symbol.linkage = "external"
        elif not symbol.is_declaration and symbol.name not in (entry, environment):
            symbol.linkage = "internal"
    _optimise(module)
    constants, is_portable = list(result.environment.consts), len(arrays) == len(addresses)
    return MachineCode(
        target_machine().emit_object(module), entry, environment, constants, arrays, is_portable
    )


@global_compiler_lock
def lower(function: Callable[..., Any], layouts: tuple[Layout, ...]) -> Any:
    """Numba's result for a kernel whose functions are not yet linked."""
    start_runtime()
    needs_gil = any(contains(layout, "held", "object") for layout in layouts)
    arguments = tuple(map(numba_type, layouts))
    return functions.compile_entry(functions.Build(function, arguments, PIPELINES), needs_gil)


def _array_symbols(fingerprint: Fingerprint) -> Iterator[tuple[str, tuple[str, bool]]]:
    """The loader points these at the arrays of its own process."""
    for key in fingerprint.large_arrays.keys() & pinned.keys():
        yield f"{ADDRESS_PREFIX}{pinned[key].ctypes.data:x}", (key, False)
        yield f"{ADDRESS_PREFIX}{id(pinned[key]):x}", (key, True)


def _forget_if_stale(fingerprint: Fingerprint) -> None:
    if not is_current(_bindings):
        functions.forget()
        _bindings.clear()
    _bindings.extend(fingerprint.bindings)


def _link(entry: UnlinkedLibrary) -> Any:
    module = entry.own_module()
    for part in entry.needed_modules():
        for function in part.functions:
            # Linking would drop a definition that only a later part refers to.
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = "weak_odr"
        module.link_in(part)
    return module


def _optimise(module: Any) -> None:
    # The first round inlines everything, which lets numba's pass cancel reference counts.
    for level in (1, 3):
        options = llvm.create_pipeline_tuning_options(speed_level=level)
        options.loop_vectorization, options.slp_vectorization = level == 3, False
        builder = llvm.create_pass_builder(target_machine(), options)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(module, builder)
