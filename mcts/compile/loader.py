"""Turns stored machine code into a function that Python can call."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numba
from numba import _dynfunc
from numba.core.compiler_lock import global_compiler_lock
from numba.core.environment import Environment
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from mcts.compile.constants import pin


class MachineCode(NamedTuple):
    object_file: bytes
    entry: str  # the symbol of the wrapper that Python calls
    environment: str  # the symbol through which it finds its constants
    constants: list[Any]
    arrays: dict[str, tuple[str, bool]]  # by symbol: a large array's hash, and if it is its object
    is_portable: bool  # whether it holds no other address of this process


class Loaded(NamedTuple):
    function: Callable[..., Any]
    fault_sites: Any  # the words in which it records an error's sites, or None


FAULT_SYMBOL = "mcts.fault_sites"


def target() -> tuple[str, ...]:
    """The compiler and the processor that code is made for. NUMBA_CPU_NAME changes the latter."""
    return (numba.__version__, *cpu_target.target_context.codegen().magic_tuple())


@global_compiler_lock
def load(code: MachineCode, large_arrays: dict[str, Any]) -> Loaded:
    rtsys.initialize(cpu_target.target_context)
    # An engine for each kernel keeps symbols from different processes' builds apart.
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
    engine.finalize_object()
    environment = Environment(globals())
    environment.consts[:] = code.constants
    slot = ctypes.c_void_p.from_address(engine.get_global_value_address(code.environment))
    slot.value = id(environment)
    address = engine.get_function_address(code.entry)
    for symbol, (key, is_object) in code.arrays.items():
        array = pin(large_arrays[key])
        slot = ctypes.c_void_p.from_address(engine.get_global_value_address(symbol))
        slot.value = id(array) if is_object else array.ctypes.data
    sites = engine.get_global_value_address(FAULT_SYMBOL)
    return Loaded(
        _dynfunc.make_function(sys.modules[__name__], "kernel", "", address, environment, engine),
        (ctypes.c_int64 * 3).from_address(sites) if sites else None,
    )
