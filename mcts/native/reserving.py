"""Large buffers that cost memory only as far as they are used.

Linux and macOS give a page memory when it is first touched. Windows counts all that a program may
touch against its limit, so there a buffer is only an address range until it is committed.
"""

import ctypes
import functools
import sys
import weakref
from typing import Any

import numpy as np

from mcts.native.marks import primitive
from mcts.native.memory import Buffer, zeros

MUST_COMMIT = sys.platform == "win32"
COMMIT, READ_WRITE, _RESERVE, _RELEASE = 0x1000, 0x4, 0x2000, 0x8000
NO_MEMORY = "this machine has no memory left for the search; give it a lower `memory`"


@functools.cache
def _windows() -> Any:
    library = ctypes.CDLL("kernel32")
    place = ctypes.c_void_p, ctypes.c_size_t
    library.VirtualAlloc.argtypes = *place, ctypes.c_uint32, ctypes.c_uint32
    library.VirtualAlloc.restype = ctypes.c_void_p
    library.VirtualFree.argtypes = *place, ctypes.c_uint32
    return library


def reserve(count: int, dtype: Any) -> Any:
    """A Buffer of zeros, whose items must be committed before they are touched."""
    if not (MUST_COMMIT and count):
        return zeros(count, dtype)
    size = count * np.dtype(dtype).itemsize
    if not (address := _windows().VirtualAlloc(None, size, _RESERVE, READ_WRITE)):
        raise MemoryError(NO_MEMORY)
    raw = (ctypes.c_uint8 * size).from_address(address)
    weakref.finalize(raw, _windows().VirtualFree, address, 0, _RELEASE).atexit = False
    return np.frombuffer(raw, dtype).view(Buffer)


@primitive
def commit(buffer: Any, count: int) -> None:
    """Make the first `count` items usable. Those that already were keep their values."""
    if MUST_COMMIT:
        if not _windows().VirtualAlloc(
            buffer.ctypes.data, count * buffer.itemsize, COMMIT, READ_WRITE
        ):
            raise MemoryError(NO_MEMORY)
