"""Turns stored machine code into a function that Python can call."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numba

from mcts.compile.constants import pin
from mcts.compile.numba_adapter import (
    global_compiler_lock,
    new_environment,
    processor,
    start_runtime,
    wrapper_at,
)


class MachineCode(NamedTuple):
    object_file: bytes
    entry: str  # the symbol of the wrapper that Python calls
    environment: str  # the symbol through which it finds its constants
    constants: list[Any]
    arrays: dict[str, tuple[str, bool]]  # by symbol: a large array's hash, and if it is its object
    is_portable: bool  # whether it holds no other address of this process
    has_arena: bool


class Loaded(NamedTuple):
    function: Callable[..., Any]
    fault_sites: Any  # the words in which it records an error's sites, or None


FAULT_SYMBOL = "mcts.fault_sites"


def target() -> tuple[str, ...]:
    """The compiler and the processor that code is made for."""
    return (numba.__version__, *processor())


@global_compiler_lock
def load(code: MachineCode, large_arrays: dict[str, Any]) -> Loaded:
    start_runtime()
    # An engine for each kernel keeps symbols from different processes' builds apart.
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
    engine.finalize_object()
    module = sys.modules[__name__]
    environment = new_environment(module, code.constants)
    slot = ctypes.c_void_p.from_address(engine.get_global_value_address(code.environment))
    slot.value = id(environment)
    address = engine.get_function_address(code.entry)
    for symbol, (key, is_object) in code.arrays.items():
        array = pin(large_arrays[key])
        slot = ctypes.c_void_p.from_address(engine.get_global_value_address(symbol))
        slot.value = id(array) if is_object else array.ctypes.data
    sites = engine.get_global_value_address(FAULT_SYMBOL)
    return Loaded(
        wrapper_at(address, module, environment, engine),
        (ctypes.c_int64 * 3).from_address(sites) if sites else None,
    )
