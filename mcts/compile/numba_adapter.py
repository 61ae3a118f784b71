"""All that we use of numba beyond its public API. `test_adapter.py` holds numba to each part."""

from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NamedTuple

from numba import _dynfunc, types
from numba.core import cgutils, compiler, ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.environment import Environment
from numba.core.imputils import (
    RefType,
    fix_returning_optional,
    impl_ret_borrowed,
    iternext_impl,
    lower_constant,
)
from numba.core.ir_utils import (
    GuardException,
    build_definitions,
    compute_cfg_from_blocks,
    get_definition,
    guard,
)
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.typeconv import Conversion
from numba.core.typed_passes import NativeLowering, NopythonRewrites
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global, signature
from numba.core.untyped_passes import InlineClosureLikes
from numba.cpython.listobj import ListInstance
from numba.np.numpy_support import as_dtype

from mcts.compile.numba_shortcuts import Lower, idle_passes

# Passed on as they are.
__all__ = [
    "AbstractTemplate",
    "AttributeTemplate",
    "Conversion",
    "GuardException",
    "Lower",
    "RefType",
    "as_dtype",
    "cgutils",
    "compute_cfg_from_blocks",
    "fix_returning_optional",
    "get_definition",
    "global_compiler_lock",
    "guard",
    "impl_ret_borrowed",
    "infer_global",
    "ir",
    "iternext_impl",
    "lower_constant",
    "signature",
]

# The target


class Processor(NamedTuple):
    triple: str
    name: str
    features: str


def processor() -> Processor:
    """What code is made for. NUMBA_CPU_NAME and NUMBA_CPU_FEATURES change it."""
    return Processor(*cpu_target.target_context.codegen().magic_tuple())


def target_machine() -> Any:
    return cpu_target.target_context.codegen()._tm


def typing_context() -> Any:
    return cpu_target.typing_context


def start_runtime() -> None:
    """Make the functions that allocate memory and count references, once."""
    rtsys.initialize(cpu_target.target_context)


# Typing and lowering


class Callee:
    """Stands in compiled code for a function or a class, and tells numba how to call it."""

    def __init__(self, template: type) -> None:
        self.kind = self._numba_type_ = types.Function(template)


def install_registered() -> None:
    """Let a function that is half compiled use what has been registered since it was begun."""
    cpu_target.target_context.refresh()


def array_over(context: Any, builder: Any, kind: Any, data: Any, shape: Any, strides: Any) -> Any:
    """A contiguous array in memory that something else owns."""
    array = context.make_array(kind)(context, builder)
    data = builder.bitcast(data, array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()


def value_of(proxy: Any) -> Any:
    """Of what `context.make_helper` gives."""
    return proxy._getvalue()


class NativeList(ListInstance):
    """Numba's list, with the steps of making and growing one apart."""

    size: Any

    @classmethod
    def with_room(cls, context: Any, builder: Any, kind: Any, size: Any, room: Any) -> "NativeList":
        """Its items are not set."""
        made = cls(context, builder, kind, None)
        made._list.meminfo = context.nrt.meminfo_new_varsize(builder, made._bytes_for(room))
        made._list.parent = context.get_constant_null(types.pyobject)
        made._payload.allocated, made._payload.size = room, size
        return made

    def _bytes_for(self, room: Any) -> Any:
        head = self._context.get_abi_sizeof(
            self._context.get_data_type(types.ListPayload(self._ty))
        )
        return self._builder.add(
            self._builder.mul(room, room.type(self._itemsize)), room.type(head)
        )

    def push(self, item: Any) -> None:
        builder, size = self._builder, self.size
        with builder.if_then(
            builder.icmp_signed(">=", size, self._payload.allocated), likely=False
        ):
            room = builder.add(builder.add(size, size), size.type(8))
            self._context.nrt.meminfo_varsize_realloc(builder, self.meminfo, self._bytes_for(room))
            self._payload.allocated = room
        self.inititem(size, item)
        self.size = builder.add(size, size.type(1))


# Passes


def update_definitions(code: Any) -> None:
    """After an edit of numba's IR, let `get_definition` see it."""
    code._definitions = build_definitions(code.blocks)


def _new_pass(name: str, base: type, **members: Any) -> type:
    members |= {"_name": f"mcts_{name}", "__init__": lambda self: base.__init__(self)}  # type: ignore[misc]
    return register_pass(mutates_CFG=True, analysis_only=False)(type(name, (base,), members))


def editing_pass(edit: Callable[[Any, tuple], None]) -> type:
    """`edit` gets a function's IR before typing, and the types of its arguments."""

    def run_pass(_: Any, state: Any) -> bool:
        update_definitions(state.func_ir)
        edit(state.func_ir, state.args)
        update_definitions(state.func_ir)
        return True

    return _new_pass(edit.__name__, FunctionPass, run_pass=run_pass)


def lowering_pass(lower: type) -> type:
    return _new_pass(lower.__name__, NativeLowering, lowering_class=lower)


class Pipeline(NamedTuple):
    """How our passes differ from numba's."""

    edits: tuple[type, ...]  # run once closures are inlined
    lowering: type = NativeLowering

    def passes(self, state: Any, idle: tuple[type, ...] = ()) -> Any:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        for old, new in (
            (InlineClosureLikes, (InlineClosureLikes, *self.edits)),
            # Fusing array operations takes time, and hides the results in between from the checks.
            (NopythonRewrites, ()),
            (NativeLowering, (self.lowering,)),
        ):
            places = [index for index, (each, _) in enumerate(manager.passes) if each is old]
            if len(places) != 1:
                raise RuntimeError(f"numba's pipeline no longer runs {old.__name__} once")
            _, title = manager.passes[place := places[0]]
            manager.passes[place : place + 1] = [(each, title) for each in new]
        manager.passes = [each for each in manager.passes if each[0] not in idle]
        manager.finalize()
        return manager


def run_pipeline(
    pipeline: Pipeline, function: Any, arguments: tuple, library: Any, **options: Any
) -> Any:
    """Type a function and lower it into `library`. `options` are numba's flags."""

    class Compiler(compiler.CompilerBase):
        def define_pipelines(self) -> list[Any]:
            return [pipeline.passes(self.state, idle_passes(function.__code__))]

    flags = compiler.Flags()
    flags.nrt = flags.no_compile = flags.no_cfunc_wrapper = True
    for name, value in options.items():
        setattr(flags, name, value)
    typing, context = cpu_target.typing_context, cpu_target.target_context
    return compiler.compile_extra(
        typing, context, function, arguments, None, flags, {}, library, Compiler
    )


# Linking and loading

ADDRESS_PREFIX = "numba.dynamic.globals."  # starts the name of a global that holds an address
DECREF = "NRT_decref"  # what code calls to let go of an array or a list


class UnlinkedLibrary(JITCodeLibrary):
    """One function's code. Numba would link in its callees, and optimise them all again."""

    def __init__(self, name: str, annotate: Callable[[Any], None]) -> None:
        super().__init__(cpu_target.target_context.codegen(), name)
        self.annotate = annotate

    def add_ir_module(self, ir_module: Any) -> None:
        self.annotate(ir_module)
        super().add_ir_module(ir_module)

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def also_needs(self, library: Any) -> None:
        """As `add_linking_library`, for one that may not be finished yet."""
        self._linking_libraries.append(library)

    def own_module(self) -> Any:
        return self._final_module.clone()

    def needed_modules(self) -> Iterator[Any]:
        """A copy of each module that it calls into, however indirectly."""
        libraries, seen = list(self._linking_libraries), set()
        while libraries:
            if (library := libraries.pop()) not in seen:
                seen.add(library)
                yield library._get_module_for_linking().clone()
                if isinstance(library, UnlinkedLibrary):  # numba's own hold their callees
                    libraries += library._linking_libraries


def is_wrapper(function: Any) -> bool:
    """Whether Python calls this LLVM function."""
    return function.name.startswith("_ZN7cpython") and not function.is_declaration


def entry_symbols(result: Any) -> tuple[str, str]:
    """Those of the wrapper that Python calls, and of the pointer to its environment."""
    environment = cpu_target.target_context.get_env_name(result.fndesc)
    return result.fndesc.llvm_cpython_wrapper_name, environment


def new_environment(module: ModuleType, constants: list[Any]) -> Any:
    """The object in which a wrapper finds its Python constants."""
    environment = Environment(vars(module))
    environment.consts[:] = constants
    return environment


def wrapper_at(address: int, module: ModuleType, environment: Any, owner: Any) -> Any:
    """A function that Python can call. It keeps its environment and `owner` alive."""
    return _dynfunc.make_function(module, "kernel", "", address, environment, owner)
