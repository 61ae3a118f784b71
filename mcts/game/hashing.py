"""Tells the states of a plain game apart."""

import hashlib
import pickle
from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple

from mcts.errors import InputError
from mcts.support.origins import is_library


def hash_of(value: Any, sorts_sets: bool = False) -> int:
    """A 64-bit hash of any picklable value. Python's own gives -1 and -2 the same one.

    Equal sets are sure to get equal hashes only with `sorts_sets`, which is slower.
    """
    hasher = hashlib.blake2b(digest_size=8)
    pickler = (_SortingPickler if sorts_sets else _Pickler)(_Sink(hasher.update))
    pickler.fast = True  # no memo, so that the bytes do not depend on which parts are shared
    try:
        pickler.dump(value)
    except (pickle.PicklingError, TypeError, ValueError, RecursionError) as error:
        raise InputError(
            f"cannot tell this game's positions apart ({error}); give it a `key(state)` method "
            "that returns numbers, strings and tuples"
        ) from None
    return int.from_bytes(hasher.digest(), signed=True)


class _Pickler(pickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        # A user's class may not be importable. Its name is enough, as nothing is ever unpickled.
        if isinstance(thing, type | FunctionType) and not is_library(thing):
            return str, (thing.__qualname__,)
        return NotImplemented


class _SortingPickler(_Pickler):
    def persistent_id(self, thing: Any) -> list[int] | None:
        is_set = type(thing) is frozenset or type(thing) is set
        return sorted(hash_of(item, True) for item in thing) if is_set else None


class _Sink(NamedTuple):
    write: Callable[[Any], Any]
