"""What our linker and loader gain over numba's own way of linking and caching.

Both sides have our front end, hints to LLVM and cache keys, and compile without collecting
garbage. Times are CPU times, and leave out the import of numba, which both need.
"""

import contextlib
import ctypes
import io
import multiprocessing
import os
import pickle
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from types import SimpleNamespace
from typing import Any, NamedTuple
from unittest import mock

from numba.core import serialize
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

import mcts
from mcts.compile import arena, kernels
from mcts.compile.loader import FAULT_SYMBOL, Loaded
from mcts.display.tables import count
from scripts.bench.timing import Rows, one_core, times

Side = Callable[[], None]  # prepares a new process
WORKS = {
    "Kalah": ("kalah", "uct"),
    "Connect Four": ("connect-four", "uct"),
    "Connect Four, 32 playouts in lanes": ("connect-four", "uct:playouts=32"),
}


class Figures(NamedTuple):
    cold: float  # seconds to the end of a first short search, with an empty cache
    warm: float  # the same in the next process
    rate: float  # iterations a second


class _StockLibrary(JITCodeLibrary):
    """Each function is optimised and made into machine code, with copies of its callees."""

    def __init__(self, name: str, annotate: Callable[[Any], None]) -> None:
        super().__init__(cpu_target.target_context.codegen(), name)
        self.annotate = annotate
        self.enable_object_caching()

    def add_ir_module(self, ir_module: Any) -> None:
        self.annotate(ir_module)
        super().add_ir_module(ir_module)
        if any(name.startswith("mcts.arena") for name in ir_module.globals):
            self._define_no_arena(ir_module)

    def _define_no_arena(self, ir_module: Any) -> None:
        stubs = arena.allocators(has_arena=False, counts_references=True)
        stubs.triple, stubs.data_layout = ir_module.triple, ir_module.data_layout
        for function in stubs.functions:
            function.linkage = "linkonce_odr"
        self.add_llvm_module(stubs)


def _stock_build(function: Any, layouts: tuple) -> Any:
    from mcts.compile import functions, linker  # a warm start needs neither

    with (
        mock.patch.object(functions, "UnlinkedLibrary", _StockLibrary),
        linker._without_collecting(),
    ):
        return linker.lower(function, layouts, has_arena=False)


@global_compiler_lock
def _stock_load(function: Any, layouts: tuple, fingerprint: Any) -> Any:
    """The steps of `@njit(cache=True)`."""
    path, context = kernels.cache_folder() / fingerprint.digest, cpu_target.target_context
    if path.exists():
        context.refresh()
        entry = CompileResult._rebuild(context, *pickle.loads(path.read_bytes())).entry_point
    else:
        result = _stock_build(function, layouts)
        entry = context.get_executable(result.library, result.fndesc, result.environment)
        path.write_bytes(serialize.dumps(result._reduce()))
    engine = context.codegen()._engine
    sites = engine.is_symbol_defined(FAULT_SYMBOL) and engine.get_global_value_address(FAULT_SYMBOL)
    loaded = Loaded(entry, (ctypes.c_int64 * 3).from_address(sites) if sites else None)
    return SimpleNamespace(take=lambda: loaded, code=SimpleNamespace(has_arena=False))


def _ours() -> None: ...


def _stock() -> None:
    kernels._load = _stock_load


_search: Callable[[int], Any]  # in a side's process


def _start(side: Side, cache: str, game: Any, spec: str) -> float:
    global _search
    os.environ["MCTS_CACHE"] = cache
    side()
    game, agent = mcts.load_game(game), mcts.load_agent(spec)
    started = time.process_time()
    with contextlib.redirect_stderr(io.StringIO()):
        agent.search(game, game.initial_state(), 0)

    def _search(seed: int) -> Any:
        return agent.search(game, game.initial_state(), seed)

    return time.process_time() - started


def _rate() -> float:
    started, done, seed = time.process_time(), 0, 0
    while (seconds := time.process_time() - started) < 0.05:
        done += _search(seed := seed + 1).iterations
    return done / seconds


def _new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _one_round(sides: Sequence[Side], game: Any, spec: str) -> list[Figures]:
    """The sides take turns at each step, so that noise falls on all alike."""
    with contextlib.ExitStack() as stack:
        caches = [stack.enter_context(tempfile.TemporaryDirectory()) for _ in sides]
        starts = []
        for _ in ("cold", "warm"):
            pools = [stack.enter_context(_new_process()) for _ in sides]
            starts.append(
                [
                    pool.submit(_start, side, cache, game, spec).result()
                    for pool, side, cache in zip(pools, sides, caches)
                ]
            )
        rates = [[pool.submit(_rate).result() for pool in pools] for _ in range(15)]
    return list(map(Figures, *starts, map(statistics.median, zip(*rates))))


def measure(sides: Sequence[Side], game: Any, spec: str, rounds: int = 3) -> list[Figures]:
    found = [_one_round(sides, game, spec) for _ in range(rounds)]
    return [Figures(*map(statistics.median, zip(*side))) for side in zip(*found)]


def compiler() -> Rows:
    yield "Search", "Measure", "Ours", "Stock numba", "Gain"
    with one_core():
        for title, work in WORKS.items():
            ours, stock = measure((_ours, _stock), *work)
            for name, *pair in zip(("Cold start", "Warm start"), ours, stock):
                yield title, name, *(f"{each:.2f} s" for each in pair), times(pair[1] / pair[0])
            gain = times(ours.rate / stock.rate)
            yield title, "Iterations/s", count(ours.rate), count(stock.rate), gain
