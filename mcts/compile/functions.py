"""Compiles plain Python functions with numba, leaving all optimisation to the linker."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import typeof, types
from numba.core import compiler, errors
from numba.core.codegen import JITCodeLibrary
from numba.core.imputils import lower_builtin
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, signature
from numba.core.untyped_passes import InlineClosureLikes

from mcts.compile.explain import explain
from mcts.origins import is_ours

_compiled: dict[tuple, Any] = {}
_in_progress: list[tuple] = []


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


class _Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        from mcts.compile.rewrite import ResolveStatically

        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(ResolveStatically, InlineClosureLikes)
        passes.finalize()
        return [passes]


def forget() -> None:
    _compiled.clear()


def compile_entry(function: Callable[..., Any], arguments: tuple, needs_gil: bool) -> Any:
    """A function that Python will call."""
    return _compile(function, arguments, no_cpython_wrapper=False, release_gil=not needs_gil)


def compile_inner(function: Callable[..., Any], arguments: tuple) -> Any:
    """A function that only compiled code calls."""
    key = (function, arguments)
    if key not in _compiled:
        inline = not hasattr(function, "is_outlined")
        _compiled[key] = _compile(function, arguments, no_cpython_wrapper=True, forceinline=inline)
    return _compiled[key]


def _compile(function: Any, arguments: tuple, **options: bool) -> Any:
    if (function, arguments) in _in_progress:
        raise errors.TypingError(f"{function.__name__} calls itself; use a loop and a stack")
    flags = compiler.Flags()
    flags.nrt = flags.no_compile = flags.no_cfunc_wrapper = True
    # A slip in a user's rules must give a message, not a crash.
    flags.boundscheck = not is_ours(function.__code__.co_filename)
    flags.error_model = "numpy"
    for name, value in options.items():
        setattr(flags, name, value)
    typing, context = cpu_target.typing_context, cpu_target.target_context
    library = UnlinkedLibrary(context.codegen(), function.__qualname__)
    library.is_vectorised = hasattr(function, "is_vectorised")
    library.is_outlined = hasattr(function, "is_outlined")
    _in_progress.append((function, arguments))
    try:
        return compiler.compile_extra(
            typing, context, function, arguments, None, flags, {}, library, _Pipeline
        )
    except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
        raise explain(error, function, [caller for caller, _ in _in_progress]) from error
    finally:
        _in_progress.pop()


def call_signature(function: Any, arguments: tuple, keywords: dict) -> Any:
    """The signature of a call, with keywords put in order and defaults filled in."""
    arguments = bind_arguments(function, arguments, keywords)
    result = compile_inner(function, arguments).signature.return_type
    return signature(result, *arguments).replace(pysig=inspect.signature(function))


def bind_arguments(function: Any, arguments: tuple, keywords: dict) -> tuple:
    try:
        bound = inspect.signature(function).bind(*arguments, **keywords)
    except TypeError as error:
        raise errors.TypingError(f"in the call of {function.__qualname__}: {error}") from None
    bound.apply_defaults()
    given = bound.arguments.values()
    return tuple(types.unliteral(a if isinstance(a, types.Type) else typeof(a)) for a in given)


def emit_call(context: Any, builder: Any, function: Any, kinds: Any, values: Any) -> Any:
    result = compile_inner(function, tuple(kinds))
    context.add_linking_libs([result.library])
    return context.call_internal(builder, result.fndesc, result.signature, values)


def template(name: str, typer: Callable[..., Any], emit: Callable[..., Any]) -> Any:
    """A numba template for something callable: `typer` types a call and `emit` lowers it."""

    def identity() -> None: ...

    identity.__name__ = identity.__qualname__ = name
    lower_builtin(identity, types.VarArg(types.Any))(emit)
    cpu_target.target_context.refresh()
    return type(name, (AbstractTemplate,), {"key": identity, "generic": typer})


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

    return Callee(template(function.__name__, typer, emit))
