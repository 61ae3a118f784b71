"""Packs a job with the user's own code, so that a worker needs no copy of the user's files."""

import functools
import io
import marshal
import platform
import sys
import threading
import uuid
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import cloudpickle

from mcts.errors import InputError
from mcts.origins import is_users

_lock = threading.Lock()
_CACHED: Any = type(functools.cache(len))
_PYTHON = platform.python_version()


class Parcel(NamedTuple):
    token: str
    content: bytes
    python: str

    def opened(self) -> bytes:
        require_same_python(self.python, _PYTHON)
        return self.content


def require_same_python(here: str, there: str) -> None:
    """Code travels as bytecode, which differs from one version of Python to the next."""
    if here.split(".")[:2] != there.split(".")[:2]:
        raise InputError(
            f"the cluster runs Python {there} and this program runs {here}; "
            "start Dask's scheduler and workers with the same version"
        )


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        # cloudpickle drops the names of files, which messages about the user's code need.
        if isinstance(thing, CodeType):
            return marshal.loads, (marshal.dumps(thing),)
        if isinstance(thing, _CACHED) and isinstance(thing.__wrapped__, FunctionType):
            if is_users(thing.__wrapped__.__code__.co_filename):  # it would be pickled by name
                return _cached, (thing.__wrapped__, thing.cache_parameters())
        return super().reducer_override(thing)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def pack(job: Any) -> Parcel:
    with _lock:
        registered = cloudpickle.list_registry_pickle_by_value()
        modules = [
            module
            for name, module in list(sys.modules.items())
            if _is_users_module(name, module) and name not in registered
        ]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            content = io.BytesIO()
            _Pickler(content).dump(job)
            return Parcel(uuid.uuid4().hex, content.getvalue(), _PYTHON)
        except Exception as error:
            raise InputError(
                f"the game or an agent cannot be sent to worker processes: {error}. "
                "Open such resources on first use, not in __init__ or at import."
            ) from error
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


def _is_users_module(name: str, module: Any) -> bool:
    space = getattr(module, "__dict__", {})
    file = space.get("__file__")
    return space.get("__name__") == name and str(file).endswith(".py") and is_users(str(file))
