"""Kernels: functions compiled for given layouts, and kept in memory and on disk."""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any

from mcts.compile.fingerprint import Fingerprint
from mcts.compile.layouts import Layout
from mcts.compile.sites import raise_at
from mcts.compile.splitting import split
from mcts.compile.watching import Binding, is_current
from mcts.support.terminal import harmless

_lock = threading.RLock()
_by_layout: dict[tuple, tuple[Any, Fingerprint]] = {}
_by_digest: dict[str, tuple[Any, list[Any]]] = {}  # with what a digest names only by its id
_CAUGHT = "a number left the range that compiled code gives it, and an `except` hid that"
_notice = threading.local()


class Kernel(functools.partial):
    """A native function with its first argument fixed."""

    owner: Any  # keeps alive the memory that the argument points to
    bindings: list[Binding]


class _UsersKernel(Kernel):
    """One that runs the user's code, and gives an error there the frames that Python would."""

    fault_sites: Any
    functions: list[CodeType]

    def __call__(self, *arguments: Any) -> Any:  # type: ignore[override]
        try:
            answer = self.func(*self.args, *arguments)
            if not self.fault_sites[2]:
                return answer
            error: Exception = OverflowError(_CAUGHT)
            sites = [self.fault_sites[2]]
        except Exception as raised:
            error, sites = raised, self.fault_sites[:2]
            if not any(sites):
                raise
        self.fault_sites[:] = 0, 0, 0
        return raise_at(error, sites, self.functions)


class _Copies:
    """Code with an arena is loaded once for each holder, so that threads never share that."""

    def __init__(self, code: Any, large_arrays: dict[str, Any]) -> None:
        self.code, self._large_arrays = code, large_arrays
        self.spare: list[Any] = []

    def take(self) -> Any:
        from mcts.compile.loader import load

        if not self.spare:
            self.spare.append(load(self.code, self._large_arrays))
        return self.spare.pop() if self.code.has_arena else self.spare[0]


def bind(function: Callable[..., Any], first: Any, *others: Layout) -> Kernel:
    """`function` as native code. `first` is fixed now, and `others` describe later arguments."""
    layout, data = split(first)
    key = (function, layout, *others)
    with _lock:
        if key not in _by_layout or not is_current(_by_layout[key][1].bindings):
            found = Fingerprint(_toolchain(), *key)
            if found.digest not in _by_digest:
                _by_digest[found.digest] = _load(function, (layout, *others), found), found.opaque
            _by_layout[key] = _by_digest[found.digest][0], found
        copies, fingerprint = _by_layout[key]
        loaded = copies.take()
    kernel = Kernel(loaded.function, data)
    if loaded.fault_sites is not None:
        kernel = _UsersKernel(loaded.function, data)
        kernel.fault_sites, kernel.functions = loaded.fault_sites, fingerprint.functions
    if copies.code.has_arena:
        weakref.finalize(kernel, copies.spare.append, loaded).atexit = False
    kernel.owner, kernel.bindings = first, fingerprint.bindings
    return kernel


@contextlib.contextmanager
def announcing(subject: Callable[[], str]) -> Iterator[None]:
    """Say once on standard error what is being compiled, if anything in the block has to be."""
    _notice.subject = subject
    try:
        yield
    finally:
        _notice.subject = None


def cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("MCTS_CACHE") or platformdirs.user_cache_dir("mcts-arena"))


def _load(function: Any, layouts: tuple[Layout, ...], fingerprint: Fingerprint) -> Any:
    path = cache_folder() / f"{function.__name__}-{fingerprint.digest}.bin"
    if fingerprint.opaque:
        code = _build(function, layouts, fingerprint, None)
    elif (code := _read(path)) is None:
        with _only_writer(path):
            code = _read(path) or _build(function, layouts, fingerprint, path)
    return _Copies(code, fingerprint.large_arrays)


def _build(
    function: Any, layouts: tuple[Layout, ...], fingerprint: Fingerprint, path: Path | None
) -> Any:
    if subject := getattr(_notice, "subject", None):
        when = "first use only" if path else "not cached, since a helper is compiled by other means"
        print(harmless(f"Compiling {subject()} ({when}) ..."), file=sys.stderr, flush=True)
        _notice.subject = None
    from mcts.compile.linker import build

    code = build(function, layouts, fingerprint)
    if path is None or not code.is_portable:
        return code
    # Without a cache that can be written, the next run just compiles again.
    with contextlib.suppress(OSError, pickle.PicklingError):
        payload = pickle.dumps(code)
        partial = path.with_suffix(f".{os.getpid()}.{time.monotonic_ns()}")
        partial.write_bytes(hashlib.sha256(payload).digest() + payload)
        partial.replace(path)
    return code


def _read(path: Path) -> Any:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, payload = content[:32], content[32:]
    return pickle.loads(payload) if hashlib.sha256(payload).digest() == checksum else None


@contextlib.contextmanager
def _only_writer(path: Path) -> Iterator[None]:
    """Let one process compile while others that need the same code wait for it."""
    from filelock import FileLock

    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            stack.enter_context(FileLock(path.with_suffix(".lock")))
        yield


@functools.cache
def _toolchain() -> tuple[str, ...]:
    import numpy

    from mcts.compile.loader import target

    here = Path(__file__).parent
    files = (*sorted(here.rglob("*.py")), *sorted(here.parent.glob("native/*.py")))
    sources = b"".join(path.read_bytes() for path in files)
    return (hashlib.sha256(sources).hexdigest(), sys.version, numpy.__version__, *target())
