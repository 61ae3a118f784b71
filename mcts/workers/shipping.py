"""Packs a job with the user's own code, so that a worker needs no copy of the user's files."""

import contextlib
import dataclasses
import functools
import io
import linecache
import marshal
import pickle
import platform
import sys
import threading
import uuid
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import cloudpickle

from mcts.compile.bytecode import names_in
from mcts.compile.sources import remember_source
from mcts.errors import InputError
from mcts.native.marks import is_compiled
from mcts.support.origins import describe_fault, is_our_package, is_users, users_modules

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
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.may_unpickle = False  # objects of the script's own classes
        self.seekers: list[FunctionType] = []  # functions that look globals up as they run
        self._files: set[str] = set()
        self._has_compiled_class = False

    def sources(self) -> dict[str, str]:
        """The compiler works from these, where the job has a compiled class of the user's."""
        files = self._files if self._has_compiled_class else ()
        return {file: "".join(linecache.getlines(file)) for file in files if is_users(file)}

    def reducer_override(self, thing: Any) -> Any:
        # cloudpickle drops the names of files, which messages about the user's code need.
        if isinstance(thing, type) and is_compiled(thing) and not is_our_package(thing):
            self._has_compiled_class = True
        if thing is dataclasses.MISSING:  # a copy would pass for a field's default
            return getattr, (dataclasses, "MISSING")
        if isinstance(thing, CodeType):
            self._files.add(thing.co_filename)
            self.may_unpickle |= not {"load", "loads"}.isdisjoint(thing.co_names)
            return marshal.loads, (marshal.dumps(thing),)
        if isinstance(thing, FunctionType) and {"globals", "eval"} & names_in(thing.__code__):
            self.seekers += [thing] if is_users(thing.__code__.co_filename) else []
        if isinstance(thing, _CACHED) and isinstance(thing.__wrapped__, FunctionType):
            if is_users(thing.__wrapped__.__code__.co_filename):  # it would be pickled by name
                return _cached, (thing.__wrapped__, thing.cache_parameters())
        return super().reducer_override(thing)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def pack(job: Any) -> Parcel:
    with _lock:
        registered = cloudpickle.list_registry_pickle_by_value()
        modules = [module for module in users_modules() if module.__name__ not in registered]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            content = io.BytesIO()
            pickler = _Pickler(content)
            pickler.dump(job)
            pickler.dump(pickler.sources())
            # cloudpickle sends only what the code names. These are sent too, if they can be.
            with contextlib.suppress(Exception):
                pickler.dump(_classes_of_main() if pickler.may_unpickle else {})
                pickler.dump([(each, _public(each.__globals__)) for each in pickler.seekers])
            return Parcel(uuid.uuid4().hex, content.getvalue(), _PYTHON)
        except Exception as error:
            raise InputError(
                f"the game or an agent cannot be sent to worker processes: {error}. "
                "Open such resources on first use, not in __init__ or at import."
            ) from error
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


def _public(space: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in space.items() if not name.startswith("__")}


def _classes_of_main() -> dict[str, type]:
    members = vars(sys.modules["__main__"]).items()
    return {k: v for k, v in members if isinstance(v, type) and v.__module__ == "__main__"}


def unpack(content: bytes) -> Any:
    """The job, in a worker."""
    unpickler = pickle.Unpickler(io.BytesIO(content))
    try:
        job = unpickler.load()
    except Exception as error:
        reason = describe_fault(error)
        raise InputError(f"a worker process cannot load the game or an agent: {reason}") from None
    with contextlib.suppress(Exception):
        for file, text in unpickler.load().items():
            remember_source(file, text)
        vars(sys.modules["__main__"]).update(unpickler.load())
        for function, space in unpickler.load():
            function.__globals__.update(space)
    return job
