"""Links a kernel's functions into one module, optimises it once, and emits machine code."""

import contextlib
import gc
from collections.abc import Callable, Iterator
from typing import Any

import llvmlite.binding as llvm

from mcts.compile import (  # noqa: F401 - they register with numba
    arena,
    builtins,
    functions,
    python_intrinsics,
    structs,
    vector_types,
)
from mcts.compile.constants import pinned
from mcts.compile.examples import Examples
from mcts.compile.fingerprint import Fingerprint
from mcts.compile.layout_types import numba_type
from mcts.compile.layouts import Layout, contains, within
from mcts.compile.loader import FAULT_SYMBOL, MachineCode
from mcts.compile.numba_adapter import (
    ADDRESS_PREFIX,
    UnlinkedLibrary,
    entry_symbols,
    global_compiler_lock,
    start_runtime,
    target_machine,
)
from mcts.compile.numba_shortcuts import with_shortcuts
from mcts.compile.pipeline import PIPELINES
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
    has_arena = fingerprint.reaches_users or _examples_in(layouts) is not None
    result = lower(function, layouts, has_arena)
    entry, environment = entry_symbols(result)

    module = _link(result.library, has_arena, any(contains(each, "object") for each in layouts))
    addresses = [
        each.name for each in module.global_variables if each.name.startswith(ADDRESS_PREFIX)
    ]
    arrays = {name: found for name, found in _array_symbols(fingerprint) if name in addresses}
    public = (FAULT_SYMBOL, *arrays)
    _internalise(module, public, (entry, environment))
    # A first round inlines everything, which lets numba's pass cancel users' reference counts.
    _optimise(module, (1, 3) if has_arena else (3,))
    if has_arena:
        blocks = arena.blocks()
        blocks.triple, blocks.data_layout = module.triple, module.data_layout
        module.link_in(blocks)
        _internalise(module, public, (entry, environment))
        _optimise(module, (1,))
    if missing := [f.name for f in module.functions if f.is_declaration and "mcts." in f.name]:
        raise RuntimeError(f"a kernel would call {missing[0]}, which nothing defines")
    constants, is_portable = list(result.environment.consts), len(arrays) == len(addresses)
    return MachineCode(
        target_machine().emit_object(module),
        entry,
        environment,
        constants,
        arrays,
        is_portable,
        has_arena,
    )


@global_compiler_lock
def lower(function: Callable[..., Any], layouts: tuple[Layout, ...], has_arena: bool) -> Any:
    """Numba's result for a kernel whose functions are not yet linked."""
    start_runtime()
    needs_gil = any(contains(layout, "held", "object") for layout in layouts)
    kinds = tuple(map(numba_type, layouts))
    entry = functions.Build(function, kinds, PIPELINES, _examples_in(layouts))
    edit = arena.prepare_wrapper if has_arena else None
    return with_shortcuts(lambda: functions.compile_entry(entry, needs_gil, edit))


def _examples_in(layouts: tuple[Layout, ...]) -> Examples | None:
    details = [part.detail for layout in layouts for part in within(layout)]
    return next((each for each in details if isinstance(each, Examples)), None)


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


def _link(entry: UnlinkedLibrary, has_arena: bool, counts_references: bool) -> Any:
    module, own = arena.allocators(has_arena, counts_references), entry.own_module()
    module.triple, module.data_layout = own.triple, own.data_layout
    replaced = {each.name for each in module.functions if not each.is_declaration}
    for part in (own, *entry.needed_modules()):
        for function in part.functions:
            # Linking would drop a definition that only a later part refers to.
            is_replaced = function.name in replaced and not function.is_declaration
            if function.linkage == llvm.Linkage.linkonce_odr or is_replaced:
                function.linkage = "weak_odr"
        module.link_in(part)
    return module


def _internalise(module: Any, public: tuple[str, ...], kept: tuple[str, ...]) -> None:
    for symbol in (*module.functions, *module.global_variables):
        if symbol.name in public:
            symbol.linkage = "external"
        elif not symbol.is_declaration and symbol.name not in kept:
            symbol.linkage = "internal"


def _optimise(module: Any, levels: tuple[int, ...]) -> None:
    for level in levels:
        options = llvm.create_pipeline_tuning_options(speed_level=level)
        options.loop_vectorization, options.slp_vectorization = level == 3, False
        builder = llvm.create_pass_builder(target_machine(), options)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(module, builder)
