"""Links a kernel's functions into one module, optimises it once, and emits machine code."""

import contextlib
import gc
from collections.abc import Callable, Iterator
from typing import Any

import llvmlite.binding as llvm
from numba.core.compiler_lock import global_compiler_lock
from numba.core.llvm_bindings import create_pass_builder
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from mcts.compile import builtins, functions, python_intrinsics, structs  # noqa: F401 - they register with numba
from mcts.compile.constants import pinned
from mcts.compile.fingerprint import Fingerprint
from mcts.compile.layouts import Layout, contains
from mcts.compile.loader import FAULT_SYMBOL, MachineCode
from mcts.compile.pipeline import Pipeline
from mcts.compile.struct_types import numba_type
from mcts.compile.watching import Binding, is_current

_ADDRESS = "numba.dynamic.globals."  # starts the name of a global that holds an address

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
    context = cpu_target.target_context
    rtsys.initialize(context)
    _forget_if_stale(fingerprint)
    needs_gil = any(contains(layout, "held", "object") for layout in layouts)
    arguments = tuple(map(numba_type, layouts))
    result = functions.compile_entry(functions.Build(function, arguments, Pipeline), needs_gil)
    entry, environment = (
        result.fndesc.llvm_cpython_wrapper_name,
        context.get_env_name(result.fndesc),
    )

    module = _link(result.library)
    addresses = [each.name for each in module.global_variables if each.name.startswith(_ADDRESS)]
    arrays = {name: found for name, found in _array_symbols(fingerprint) if name in addresses}
    for symbol in (*module.functions, *module.global_variables):
        if symbol.name in (FAULT_SYMBOL, *arrays):
            symbol.linkage = "external"
        elif not symbol.is_declaration and symbol.name not in (entry, environment):
            symbol.linkage = "internal"
    machine = context.codegen()._tm
    _optimise(module, machine)
    constants, is_portable = list(result.environment.consts), len(arrays) == len(addresses)
    return MachineCode(
        machine.emit_object(module), entry, environment, constants, arrays, is_portable
    )


def _array_symbols(fingerprint: Fingerprint) -> Iterator[tuple[str, tuple[str, bool]]]:
    """The loader points these at the arrays of its own process."""
    for key in fingerprint.large_arrays.keys() & pinned.keys():
        yield f"{_ADDRESS}{pinned[key].ctypes.data:x}", (key, False)
        yield f"{_ADDRESS}{id(pinned[key]):x}", (key, True)


def _forget_if_stale(fingerprint: Fingerprint) -> None:
    if not is_current(_bindings):
        functions.forget()
        _bindings.clear()
    _bindings.extend(fingerprint.bindings)


def _link(entry: Any) -> Any:
    module = entry._final_module.clone()
    libraries = list(entry._linking_libraries)
    seen = set()
    while libraries:
        library = libraries.pop()
        if library not in seen:
            seen.add(library)
            part = library._get_module_for_linking().clone()
            for function in part.functions:
                # Linking would drop a definition that only a later part refers to.
                if function.linkage == llvm.Linkage.linkonce_odr:
                    function.linkage = "weak_odr"
            module.link_in(part)
            if isinstance(library, functions.UnlinkedLibrary):
                libraries += library._linking_libraries
    return module


def _optimise(module: Any, machine: Any) -> None:
    # The first round inlines everything, which lets numba's pass cancel reference counts.
    for level in (1, 3):
        builder = create_pass_builder(
            machine, opt=level, loop_vectorize=level == 3, slp_vectorize=False
        )
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(module, builder)
