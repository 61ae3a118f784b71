"""Puts constants into a form that numba can freeze, and that stays right in another process."""

import enum
import hashlib
from typing import Any

import numpy as np

_EMBEDDED_BYTES = 10**6  # of a larger array, numba puts only the address into the code

# A private copy of each large array, by its contents. Compiled code points into it for good.
pinned: dict[str, np.ndarray] = {}


def as_constant(value: Any) -> Any:
    if isinstance(value, list | tuple):
        items = [as_constant(item) for item in value]
        return getattr(type(value), "_make", tuple)(items)
    if isinstance(value, np.ndarray):
        if is_large(value):
            return pin(value)
        return np.asarray(value) if value.flags.forc else np.ascontiguousarray(value)
    is_labelled = isinstance(value, int) and not isinstance(value, bool | enum.Enum)  # as CHANCE is
    return int(value) if is_labelled else value


def is_large(array: np.ndarray) -> bool:
    return array.nbytes > _EMBEDDED_BYTES


def content_hash(array: np.ndarray) -> str:
    return hashlib.sha256(repr((array.dtype, array.shape)).encode() + array.tobytes()).hexdigest()


def pin(array: np.ndarray) -> np.ndarray:
    if (key := content_hash(array)) not in pinned:
        pinned[key] = np.array(array, order="C")
    return pinned[key]
