"""Compiles plain Python functions with numba, leaving all optimisation to the linker."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from numba import NumbaError, TypingError, typeof, types
from numba.extending import lower_builtin

from mcts.compile import faults
from mcts.compile.explain import explain
from mcts.compile.hints import add_hints
from mcts.compile.numba_adapter import (
    AbstractTemplate,
    Callee,
    Pipeline,
    UnlinkedLibrary,
    fix_returning_optional,
    install_registered,
    run_pipeline,
    signature,
)
from mcts.compile.numpy_kinds import Kind, StateKinds
from mcts.errors import InputError
from mcts.support.origins import is_ours


class Pipelines(NamedTuple):
    plain: Pipeline
    careful: Pipeline


class Build(NamedTuple):
    """One function to compile, for one use."""

    function: Any
    arguments: tuple
    pipelines: Pipelines  # for it, and for all that it calls
    numpy_kinds: tuple[Kind, ...] = ()
    in_lanes: bool = False  # in a vectorised loop that reaches users' code

    @property
    def is_careful(self) -> bool:
        """A slip in a user's code must give a message, not a crash or another result."""
        return hasattr(self.function, "is_careful") or not is_ours(
            self.function.__code__.co_filename
        )

    @property
    def pipeline(self) -> Pipeline:
        return self.pipelines.careful if self.is_careful else self.pipelines.plain


_compiled: dict[Build, Any] = {}
_in_progress: list[Build] = []
_state_kinds = StateKinds()
_passed_kinds: list[tuple] = [()]


def current() -> Build:
    return _in_progress[-1]


@contextlib.contextmanager
def passing(numpy_kinds: tuple) -> Iterator[None]:
    """The kinds of the arguments of the call that is emitted in this block."""
    _passed_kinds.append(numpy_kinds)
    try:
        yield
    finally:
        _passed_kinds.pop()


def forget() -> None:
    _compiled.clear()
    _state_kinds.clear()


def compile_entry(build: Build, needs_gil: bool) -> Any:
    """A function that Python will call."""
    while True:
        result = _compile(build, no_cpython_wrapper=False, release_gil=not needs_gil)
        if not _state_kinds.learn(_results_of_play()):
            return result
        _compiled.clear()  # the code that reads states must be built again


def _results_of_play() -> Iterator[tuple[Any, Kind]]:
    for build, result in _compiled.items():
        if build.function.__name__ == "play" and build.arguments:
            yield build.arguments[0], result.metadata.get("returned_kind")


def compile_inner(function: Callable[..., Any], arguments: tuple, numpy_kinds: tuple = ()) -> Any:
    """A function that only compiled code calls."""
    in_lanes = current().in_lanes or _starts_guarded_lanes(function, arguments)
    build = Build(function, arguments, current().pipelines, in_lanes=in_lanes)
    if build.is_careful:
        if not current().is_careful and arguments and arguments[0] in _state_kinds:
            numpy_kinds = (None, _state_kinds[arguments[0]])
        build = build._replace(numpy_kinds=numpy_kinds)
    if build not in _compiled:
        inline = not hasattr(function, "is_outlined")
        with passing(()):
            _compiled[build] = _compile(build, no_cpython_wrapper=True, forceinline=inline)
    return _compiled[build]


def _starts_guarded_lanes(function: Any, arguments: Iterable[Any]) -> bool:
    reaches_users = any(getattr(kind, "has_users_code", False) for kind in arguments)
    return reaches_users and hasattr(function, "is_vectorised")


def _compile(build: Build, **options: Any) -> Any:
    function, arguments = build[:2]
    if build[:2] in [each[:2] for each in _in_progress]:
        raise TypingError(f"{function.__name__} calls itself; use a loop and a stack")
    library = UnlinkedLibrary(function.__qualname__, functools.partial(add_hints, function))
    options |= {"boundscheck": build.is_careful, "error_model": "numpy"}
    _in_progress.append(build)
    try:
        return run_pipeline(build.pipeline, function, arguments, library, **options)
    except InputError:
        raise
    except Exception as error:  # numba does not wrap all its failures
        if not (build.is_careful or isinstance(error, NumbaError)):
            raise
        raise explain(error, function, [each.function for each in _in_progress]) from error
    finally:
        _in_progress.pop()


def call_signature(function: Any, arguments: tuple, keywords: dict) -> Any:
    """The signature of a call, with keywords put in order and defaults filled in."""
    arguments = bind_arguments(function, arguments, keywords)
    result = compile_inner(function, arguments).signature.return_type
    return signature(result, *arguments).replace(pysig=_without_star(inspect.signature(function)))


def _without_star(given: inspect.Signature) -> inspect.Signature:
    """Numba mistakes which argument belongs to a keyword-only parameter."""
    parameters = [
        each.replace(kind=each.POSITIONAL_OR_KEYWORD) if each.kind == each.KEYWORD_ONLY else each
        for each in given.parameters.values()
    ]
    return inspect.Signature(parameters, __validate_parameters__=False)


def bind_arguments(function: Any, arguments: tuple, keywords: dict) -> tuple:
    try:
        bound = inspect.signature(function).bind(*arguments, **keywords)
    except TypeError as error:
        raise TypingError(f"in the call of {function.__qualname__}: {error}") from None
    bound.apply_defaults()
    given = bound.arguments.values()
    return tuple(types.unliteral(a if isinstance(a, types.Type) else typeof(a)) for a in given)


def emit_call(context: Any, builder: Any, function: Any, kinds: Any, values: Any) -> Any:
    result = compile_inner(function, tuple(kinds), _passed_kinds[-1])
    context.add_linking_libs([result.library])
    call = result.signature
    status, value = context.call_internal_no_propagate(builder, result.fndesc, call, values)
    if current().in_lanes:
        faults.share_with_callee(builder, status)
    with builder.if_then(status.is_error, likely=False):
        context.call_conv.return_status_propagate(builder, status)
    return fix_returning_optional(context, builder, call, status, value)


def form_of(function: Any) -> Any:
    """What the function that is being compiled calls in place of this one."""
    if current().is_careful and hasattr(function, "careful_form"):
        return function.careful_form
    return getattr(function, "native_form", function)


def template_of(callee: Any) -> Any:
    return getattr(callee, "template", None) or getattr(callee, "templates", [None])[0]


def is_numbas(callee: Any) -> bool:
    """Whether this type of a callee stands for a function that numba itself provides."""
    is_primitive = (
        str(getattr(getattr(callee, "typing_key", None), "__module__", ""))[:5] == "mcts."
    )
    return not (is_primitive or hasattr(template_of(callee), "python_function"))


def template(name: str, typer: Any, emit: Any, function: Any = None) -> Any:
    """A numba template for something callable: `typer` types a call and `emit` lowers it."""

    def identity() -> None: ...

    identity.__name__ = identity.__qualname__ = name
    lower_builtin(identity, types.VarArg(types.Any))(emit)
    install_registered()
    members = {
        "key": identity,
        "generic": typer,
        "python_function": function and staticmethod(function),
    }
    return type(name, (AbstractTemplate,), members)


@functools.cache
def function_callee(function: Any) -> Callee:
    def typer(_: Any, arguments: tuple, keywords: dict) -> Any:
        return call_signature(function, arguments, keywords)

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return emit_call(context, builder, function, call.args, values)

    return Callee(template(function.__name__, typer, emit, function))
