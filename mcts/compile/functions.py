"""Compiles plain Python functions with numba, leaving all optimisation to the linker."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from numba import NumbaError, TypingError, typeof, types
from numba.extending import lower_builtin

from mcts.compile import faults
from mcts.compile.constants import Fixed, as_users_constant, constant_layout
from mcts.compile.explain import CompileError, because, explain
from mcts.compile.fingerprint import MEMOISED
from mcts.compile.hints import add_hints
from mcts.compile.layouts import within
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
from mcts.compile.recursion import Recursion
from mcts.errors import InputError
from mcts.native.marks import careful
from mcts.support.origins import is_ours

_DEEPEST = 4  # tries at the types of a recursive function


class Pipelines(NamedTuple):
    plain: Pipeline
    careful: Pipeline
    rewrite: Callable[[Any, Any], Any]  # a user's function, given examples, as numba can take it
    first_guess: Callable[[Any, Any], Any]  # likewise, the type that it will return


class Build(NamedTuple):
    """One function to compile, for one use."""

    function: Any
    arguments: tuple
    pipelines: Pipelines  # for it, and for all that it calls
    examples: Any  # of the user's game, if the kernel has one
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


class _Work:
    """A build that is under way."""

    def __init__(self, build: Build, recursion: Recursion) -> None:
        self.build, self.recursion = build, recursion
        self.faults: dict[Any, list[str]] = {}  # by callee, until a later call of it succeeds


_compiled: dict[Build, Any] = {}
_failed: dict[Build, CompileError] = {}
_in_progress: list[_Work] = []
_int_enums: set[Any] = set()
_state_kinds = StateKinds()
_passed_kinds: list[tuple] = [()]


def current() -> Build:
    return _in_progress[-1].build


def is_compiling() -> bool:
    """False while numba compiles for someone else."""
    return bool(_in_progress)


def has_text() -> bool:
    return bool(examples() and examples().has_text)


def users_constant(value: Any) -> Any:
    """A value of the user's as the kernel that is being compiled holds it."""
    if not isinstance(value, Fixed):
        for part in within(constant_layout(value)):
            if part.kind == "enum":
                note_enum(part.detail)
    return as_users_constant(value, has_text())


def note_enum(cls: type) -> None:
    """An IntEnum's members compile to bare numbers, so its methods are found by their names."""
    _int_enums.add(cls)


def int_enums() -> set[Any]:
    """Those that the kernel is known to use."""
    held = [*within(examples().state), *within(examples().move)] if examples() else []
    met = _int_enums | {part.detail for part in held if part.kind == "enum"}
    return {cls for cls in met if issubclass(cls, int)}


def examples() -> Any:
    return _in_progress[0].build.examples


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


def compile_entry(build: Build, needs_gil: bool, edit_wrapper: Any) -> Any:
    """A function that Python will call."""
    _failed.clear()
    _int_enums.clear()
    while True:
        options = {"no_cpython_wrapper": False, "release_gil": not needs_gil}
        result = _compile(build, Recursion(lambda: types.none), edit_wrapper, **options)
        if not _state_kinds.learn(_results_of_play()):
            return result
        _compiled.clear()  # the code that reads states must be built again


def _results_of_play() -> Iterator[tuple[Any, Kind]]:
    for build, result in _compiled.items():
        if build.function.__name__ == "play" and build.arguments:
            yield build.arguments[0], result.metadata.get("returned_kind")


def compile_inner(function: Callable[..., Any], arguments: tuple, numpy_kinds: tuple = ()) -> Any:
    """A function that only compiled code calls. If it is under way, its `Recursion`."""
    while hasattr(function, "is_chooser"):
        function = function(*arguments)
    same = [work for work in _in_progress if work.build.function is function]
    if work := next((work for work in same if work.build.arguments == arguments), None):
        return work.recursion.called_with(arguments)
    if len(same) > _DEEPEST and not is_ours(function.__code__.co_filename):
        raise TypingError(
            because(f"{function.__name__} calls itself with ever new types of arguments")
        )
    in_lanes = current().in_lanes or _starts_guarded_lanes(function, arguments)
    build = Build(function, arguments, current().pipelines, None, in_lanes=in_lanes)
    if build.is_careful:
        if not current().is_careful and arguments and arguments[0] in _state_kinds:
            numpy_kinds = (None, _state_kinds[arguments[0]])
        build = build._replace(examples=examples(), numpy_kinds=numpy_kinds)
    if build not in _compiled and build not in _failed:
        try:
            with passing(()):
                _compiled[build] = _compile_to_fixed_point(build)
        except CompileError as error:
            _failed[build] = error
    if build in _failed:  # not yet the end: numba may come back with wider types
        _in_progress[-1].faults[function] = _failed[build].faults
        raise TypingError(_failed[build].reason)
    _in_progress[-1].faults.pop(function, None)
    return _compiled[build]


def _compile_to_fixed_point(build: Build) -> Any:
    """A recursive call is taken to return a type, until the function does return that."""
    inline = not hasattr(build.function, "is_outlined")
    recursion = Recursion(lambda: build.pipelines.first_guess(build.function, build.examples))
    for _ in range(_DEEPEST):
        known = len(_compiled)
        result = _compile(build, recursion, no_cpython_wrapper=True, forceinline=inline)
        if not recursion.is_used or result.signature.return_type == recursion.signature.return_type:
            return result
        for stale in list(_compiled)[known:]:
            del _compiled[stale]
        recursion = Recursion(lambda found=result: found.signature.return_type)  # type: ignore[misc]
    raise TypingError(because(f"{build.function.__name__} returns ever new types"))


def _starts_guarded_lanes(function: Any, arguments: Iterable[Any]) -> bool:
    reaches_users = any(getattr(kind, "has_users_code", False) for kind in arguments)
    return reaches_users and hasattr(function, "is_vectorised")


def _is_for_boards(build: Build) -> bool:
    """Whether its loops may be over a user's board, where LLVM knows best."""
    is_helper = str(build.function.__module__).startswith("mcts.compile")
    return (build.is_careful or is_helper) and not build.in_lanes


def _compile(build: Build, recursion: Recursion, edit: Any = None, **options: Any) -> Any:
    function = build.function

    def annotate(module: Any) -> None:
        add_hints(function, module, _is_for_boards(build))
        recursion.define_in(module)
        if edit:
            edit(module)

    recursion.library = UnlinkedLibrary(function.__qualname__, annotate)
    options |= {"boundscheck": build.is_careful, "error_model": "numpy"}
    _in_progress.append(work := _Work(build, recursion))
    try:
        plain = build.pipelines.rewrite(function, build.examples)
        return run_pipeline(build.pipeline, plain, build.arguments, recursion.library, **options)
    except InputError:
        raise
    except Exception as error:  # numba does not wrap all its failures
        if not (build.is_careful or isinstance(error, NumbaError)):
            raise
        in_callees = [fault for faults in work.faults.values() for fault in faults]
        raise explain(error, function, in_callees) from error
    finally:
        _in_progress.pop()


def call_signature(function: Any, arguments: tuple, keywords: dict) -> Any:
    """The signature of a call, with keywords put in order and defaults filled in."""
    arguments = bind_arguments(function, arguments, keywords)
    result = compile_inner(function, arguments).signature.return_type
    return signature(result, *arguments).replace(pysig=_without_star(_signature_of(function)))


def _signature_of(function: Any) -> inspect.Signature:
    given = inspect.signature(function)
    if not current().is_careful:
        return given
    parameters = [
        each if each.default is each.empty else each.replace(default=users_constant(each.default))
        for each in given.parameters.values()
    ]
    return given.replace(parameters=parameters)


def _without_star(given: inspect.Signature) -> inspect.Signature:
    """Numba mistakes which argument belongs to a keyword-only parameter."""
    parameters = [
        each.replace(kind=each.POSITIONAL_OR_KEYWORD) if each.kind == each.KEYWORD_ONLY else each
        for each in given.parameters.values()
    ]
    return inspect.Signature(parameters, __validate_parameters__=False)


def bind_arguments(function: Any, arguments: tuple, keywords: dict) -> tuple:
    try:
        bound = _signature_of(function).bind(*arguments, **keywords)
    except TypeError as error:
        raise TypingError(because(f"in the call of {function.__qualname__}: {error}")) from None
    bound.apply_defaults()
    given = bound.arguments.values()
    return tuple(types.unliteral(a if isinstance(a, types.Type) else typeof(a)) for a in given)


def emit_call(context: Any, builder: Any, function: Any, kinds: Any, values: Any) -> Any:
    result = compile_inner(function, tuple(kinds), _passed_kinds[-1])
    call = result.signature
    if isinstance(result, Recursion):
        status, value = result.emit(context, builder, values)
    else:
        context.add_linking_libs([result.library])
        status, value = context.call_internal_no_propagate(builder, result.fndesc, call, values)
    if current().in_lanes:
        faults.share_with_callee(builder, status)
    with builder.if_then(status.is_error, likely=False):
        context.call_conv.return_status_propagate(builder, status)
    return fix_returning_optional(context, builder, call, status, value)


def form_of(function: Any) -> Any:
    """What the function that is being compiled calls in place of this one."""
    function = function.__wrapped__ if isinstance(function, MEMOISED) else function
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


def by_types(choose: Any) -> Any:
    """Mark a function that is given its arguments' types, and returns the function to compile."""
    choose.is_chooser = True
    return choose


@functools.cache
def written(parameters: str, *lines: str, is_checked: bool = True, **names: Any) -> Any:
    """A function with this text, for what depends on the number of a tuple's parts."""
    space = names | {"__name__": __name__}
    exec(compile("\n    ".join([f"def written({parameters}):", *lines]), __file__, "exec"), space)
    return careful(space["written"]) if is_checked else space["written"]
