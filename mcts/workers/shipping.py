"""Packs a job with the user's own code, so that a worker needs no copy of the user's files."""

import io
import marshal
import sys
import threading
import uuid
from types import CodeType
from typing import Any, NamedTuple

import cloudpickle

from mcts.errors import InputError
from mcts.origins import is_users

_lock = threading.Lock()


class Parcel(NamedTuple):
    token: str
    content: bytes


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        # cloudpickle drops the names of files, which messages about the user's code need.
        if isinstance(thing, CodeType):
            return marshal.loads, (marshal.dumps(thing),)
        return super().reducer_override(thing)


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
            return Parcel(uuid.uuid4().hex, content.getvalue())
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
