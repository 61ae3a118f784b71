"""Compiles plain Python functions with numba, leaving all optimisation to the linker."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from llvmlite import ir
from numba import typeof, types
from numba.core import compiler, errors
from numba.core.codegen import JITCodeLibrary
from numba.core.imputils import fix_returning_optional, lower_builtin
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, signature

from mcts.compile import faults
from mcts.compile.explain import explain
from mcts.compile.numpy_kinds import Kind, StateKinds
from mcts.errors import InputError
from mcts.support.origins import is_ours


class Build(NamedTuple):
    """One function to compile, for one use."""

    function: Any
    arguments: tuple
    pipeline: type  # the passes that compile it, and all that it calls
    numpy_kinds: tuple[Kind, ...] = ()
    in_lanes: bool = False  # in a vectorised loop that reaches users' code

    @property
    def is_careful(self) -> bool:
        """A slip in a user's code must give a message, not a crash or another result."""
        return hasattr(self.function, "is_careful") or not is_ours(
            self.function.__code__.co_filename
        )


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


class UnlinkedLibrary(JITCodeLibrary):
    """One function's unoptimised code. Numba would optimise it again inside each caller."""

    is_vectorised = is_outlined = False

    def add_ir_module(self, module: Any) -> None:
        _advise_on_loops(module, vector_words() if self.is_vectorised else 1)
        for function in module.functions:
            if self.is_outlined and not function.is_declaration:
                function.attributes.add("noinline")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


def vector_words() -> int:
    features = cpu_target.target_context.codegen().magic_tuple()[2]
    return 8 if "+avx512dq" in features else 4 if "+avx2" in features else 1


def _advise_on_loops(module: Any, width: int) -> None:
    """Overrule LLVM's cost model.

    It overprices 64-bit vector arithmetic. And it unrolls and vectorises the short loops over a
    node's children, whose varying length then costs several mispredicted jumps, not one.
    """
    hints = [
        module.add_metadata(["llvm.loop.vectorize.width", ir.IntType(32)(width)]),
        module.add_metadata(["llvm.loop.interleave.count", ir.IntType(32)(1)]),
        module.add_metadata(["llvm.loop.unroll.runtime.disable"]),
    ]
    for function in module.functions:
        for index, block in enumerate(function.blocks):
            if any(target in function.blocks[: index + 1] for target in block.terminator.operands):
                loop = module.add_metadata([f"{function.name}.{index}"])
                loop.operands = (loop, *hints)  # a loop's identity is a node that holds itself
                block.terminator.metadata["llvm.loop"] = loop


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
    build = Build(function, arguments, current().pipeline, in_lanes=in_lanes)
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


def _compile(build: Build, **options: bool) -> Any:
    function, arguments = build[:2]
    if build[:2] in [each[:2] for each in _in_progress]:
        raise errors.TypingError(f"{function.__name__} calls itself; use a loop and a stack")
    flags = compiler.Flags()
    flags.nrt = flags.no_compile = flags.no_cfunc_wrapper = True
    flags.boundscheck = build.is_careful
    flags.error_model = "numpy"
    for name, value in options.items():
        setattr(flags, name, value)
    typing, context = cpu_target.typing_context, cpu_target.target_context
    library = UnlinkedLibrary(context.codegen(), function.__qualname__)
    library.is_vectorised = hasattr(function, "is_vectorised")
    library.is_outlined = hasattr(function, "is_outlined")
    _in_progress.append(build)
    try:
        return compiler.compile_extra(
            typing, context, function, arguments, None, flags, {}, library, build.pipeline
        )
    except InputError:
        raise
    except Exception as error:  # numba does not wrap all its failures
        if not (build.is_careful or isinstance(error, errors.NumbaError)):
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
        raise errors.TypingError(f"in the call of {function.__qualname__}: {error}") from None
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
    cpu_target.target_context.refresh()
    members = {
        "key": identity,
        "generic": typer,
        "python_function": function and staticmethod(function),
    }
    return type(name, (AbstractTemplate,), members)


class Callee:
    """Stands in compiled code for a function or a class, and tells numba how to call it."""

    def __init__(self, kind: Any) -> None:
        self._numba_type_ = types.Function(kind)


@functools.cache
def function_callee(function: Any) -> Callee:
    def typer(_: Any, arguments: tuple, keywords: dict) -> Any:
        return call_signature(function, arguments, keywords)

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return emit_call(context, builder, function, call.args, values)

    return Callee(template(function.__name__, typer, emit, function))
