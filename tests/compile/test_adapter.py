"""Only the adapter uses numba's private parts, and numba still has them as it expects."""

import ast
import functools
import importlib
import inspect
import pkgutil
import re
from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np
import pytest

import mcts.compile
from mcts.compile import linker, numba_adapter
from mcts.compile.careful import CarefulLower
from mcts.compile.functions import function_callee
from mcts.compile.layouts import INT
from mcts.compile.pipeline import PIPELINES

FOLDER = Path(mcts.compile.__file__).parent
OTHERS = sorted(set(FOLDER.rglob("*.py")) - set(FOLDER.glob("numba_*.py")))
PUBLIC = ("numba.types", "numba.extending", "llvmlite.ir", "llvmlite.binding")
OF_NAMED_TUPLES = {"_asdict", "_field_defaults", "_fields", "_make", "_replace"}


# The adapter is the only way in


def is_private(name):
    return name.startswith("_") and name != "_" and not name.endswith("__")


def is_public(path):
    package, *rest = path.split(".")
    if package not in ("numba", "llvmlite") or not rest:
        return True
    is_exported = package == "numba" and rest[0] in (*numba.__all__, "__version__")
    return (is_exported or f"{package}.{rest[0]}" in PUBLIC) and not any(map(is_private, rest))


def trespasses(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names):
                yield from (each.name for each in names if not is_public(each.name))
            case ast.ImportFrom(module, names):
                paths = (f"{module}.{each.name}" for each in names)
                yield from (path for path in paths if not is_public(path))
            case ast.Attribute(ast.Name("numba" | "llvmlite")):
                yield from [] if is_public(path := ast.unparse(node)) else [path]
            case ast.Attribute(ast.Name("self")):
                pass  # the test of subclasses sees to these
            case ast.Attribute(_, name) | ast.Call(
                ast.Name("getattr" | "hasattr" | "setattr"), [_, ast.Constant(name), *_]
            ) if is_private(name) and name not in OF_NAMED_TUPLES:
                yield name


def test_no_other_module_reaches_into_numba():
    found = [(path.name, each) for path in OTHERS for each in trespasses(path.read_text())]
    assert not found, f"move these into numba_adapter.py: {found}"


@pytest.mark.parametrize(
    "line",
    [
        "import numba.core.ir",
        "from numba.np.numpy_support import as_dtype",
        "from numba import _dynfunc",
        "from numba import core",
        "from numba.extending import _Intrinsic",
        "numba.cpython.unicode",
        "code._definitions = {}",
        "self.context._tm",
        "getattr(library, '_final_module', None)",
    ],
)
def test_the_scan_sees_each_way_in(line):
    assert list(trespasses(line))


def subclasses():
    """Each class of ours that extends one of numba's, with those bases."""
    for found in pkgutil.walk_packages([str(FOLDER)], "mcts.compile."):
        module = importlib.import_module(found.name)
        for _, cls in inspect.getmembers(module, inspect.isclass):
            bases = [b for b in cls.__mro__ if b.__module__.startswith(("numba", "llvmlite"))]
            if bases and cls.__module__ == module.__name__:
                yield cls, bases


@functools.cache
def private_names(module):
    text = inspect.getsource(importlib.import_module(module))
    found = re.findall(r"(?:self\.|^    def |^    (?=\w+ = ))(_\w+)", text, re.MULTILINE)
    return set(filter(is_private, found))


def test_no_other_subclass_shares_a_private_name_with_numba():
    for cls, bases in subclasses():
        if cls.__module__ != numba_adapter.__name__:
            theirs = set().union(*(private_names(base.__module__) for base in bases))
            shared = private_names(cls.__module__) & theirs
            assert not shared, f"{cls.__name__} and numba's {bases[0].__name__} both use {shared}"


# What numba must have

# We override these. If numba renamed one, ours would be left out without a word.
OVERRIDDEN = {
    "lowering:Lower": """lower_function_body(self) lower_inst(self, inst)
        lower_assign(self, ty, inst) lower_expr(self, resty, expr)
        lower_binop(self, resty, expr, op) incref(self, typ, val) decref(self, typ, val)
        lower_setitem(self, target_var, index_var, value_var, signature)""",
    "codegen:JITCodeLibrary": """__init__(self, codegen, name) add_ir_module(self, ir_module)
        _optimize_functions(self, ll_module) finalize(self) _finalized""",
    "compiler:CompilerBase": "define_pipelines(self)",
    "compiler_machinery:FunctionPass": "run_pass",
    "typed_passes:NativeLowering": "lowering_class _name",
    "typing.templates:AttributeTemplate": "generic_resolve",
    "types:Type": "key unify can_convert_to can_convert_from",
    "types:IterableType": "iterator_type",
    "datamodel.models:StructModel": """get_argument_type(self) get_return_type(self)
        traverse(self, builder) contains_nrt_meminfo(self)
        get_data_type(self) as_data(self, builder, value) from_data(self, builder, value)
        as_argument(self, builder, value) from_argument(self, builder, value)
        as_return(self, builder, value) from_return(self, builder, value)""",
}
CALLED = {
    "ir:Inst": "_rec_list_vars(self, val)",
    "typing.context:BaseContext": "resolve_function_type(self, func, args, kws)",
    "codegen:JITCodeLibrary": "_get_module_for_linking(self)",
    "codegen:JITCPUCodegen": "magic_tuple(self)",
    "compiler": "compile_extra",
    "compiler:DefaultPassBuilder": "define_nopython_pipeline",
    "compiler:Flags": """nrt no_compile no_cfunc_wrapper no_cpython_wrapper release_gil
        forceinline boundscheck error_model""",
    "compiler_machinery": "register_pass(mutates_CFG, analysis_only)",
    "cpu:CPUContext": """call_internal_no_propagate(self, builder, fndesc, sig, args)
        add_linking_libs cast codegen enable_boundscheck get_abi_sizeof get_constant
        get_constant_generic get_data_type get_dummy_value get_env_name get_function
        get_python_api get_value_type make_array make_tuple nrt populate_array refresh""",
    "callconv:CPUCallConv": "return_exc return_user_exc return_status_propagate",
    "cgutils": """alloca_once_value false_bit gep_inbounds get_null_value get_or_insert_function
        increment_index is_null memset raw_memmove true_bit unpack_tuple""",
    "cgutils:_StructProxy": "_getvalue(self)",
    "funcdesc:FunctionDescriptor": "llvm_cpython_wrapper_name typemap calltypes",
    "imputils": "fix_returning_optional(context, builder, sig, status, retval)",
    "ir": """Arg Assign Branch Const Expr FreeVar Global Jump Return SetAttr SetItem
        StaticSetItem Var""",
    "ir_utils": "build_definitions get_definition",
    "pythonapi:PythonAPI": """c_api_error call_function_objargs decref err_clear float_as_double
        incref list_getitem long_as_longlong long_as_voidptr long_from_longlong
        nrt_meminfo_new_from_pyobject object_getitem serialize_object tuple_getitem unserialize""",
    "runtime:rtsys": "initialize(ctx)",
}


def numbas(path):
    return pkgutil.resolve_name(f"numba.core.{path}")


def members(text):
    return re.findall(r"(\w+)(\(.*?\))?", text)


def require(owner, title, text):
    for name, parameters in members(text):
        message = f"numba's {title} no longer has {name}{parameters}"
        assert hasattr(owner, name), message
        if parameters:
            found = str(inspect.signature(getattr(owner, name)))
            assert found == parameters, f"{message}, but {name}{found}"


def check_members():
    for path, text in (*OVERRIDDEN.items(), *CALLED.items()):
        try:
            owner = numbas(path)
        except (ImportError, AttributeError):
            raise AssertionError(f"numba no longer has numba.core.{path}") from None
        require(owner, path.rpartition(":")[2], text)


def check_objects():
    codegen = numbas("registry:cpu_target").target_context.codegen()
    require(codegen, "codegen", "_tm _data_layout")
    require(codegen.create_library("any"), "library", "_codegen _final_module _linking_libraries")
    require(numbas("environment:Environment")({}), "Environment", "consts")
    require(numba._dynfunc, "_dynfunc", "make_function")
    triple, name, features = numba_adapter.processor()
    assert "-" in triple and "," not in name and features[:1] in "+-", (
        "numba's magic_tuple is no longer the triple, the processor and its features"
    )
    callee = function_callee(check_objects)
    assert numbas("typing.typeof:typeof_impl")(callee, None) == callee.kind, (
        "numba's typeof no longer reads _numba_type_"
    )


def check_definitions():
    code = numbas("compiler:run_frontend")(lambda: 1)
    assignment = next(code.blocks[min(code.blocks)].find_insts(numba_adapter.ir.Assign))
    assignment.value = numba_adapter.ir.Const(2, assignment.loc)
    numba_adapter.update_definitions(code)
    assert numba_adapter.get_definition(code, assignment.target) is assignment.value, (
        "numba's get_definition no longer reads FunctionIR._definitions"
    )


def check_passes():
    state = SimpleNamespace(flags=numbas("compiler:Flags")(), func_ir=None)
    names = [each.name() for each, _ in PIPELINES.careful.passes(state).passes]
    order = [
        "inline_closure_likes",
        "mcts_resolve_statically",
        "mcts__prepare_checks",
        "reconstruct_ssa",
        "nopython_type_inference",
        "mcts_CarefulLower",
    ]
    assert [name for name in names if name in order] == order, (
        f"numba's pipeline no longer runs in the order {order}"
    )


def check_overrides_run():
    def spy(name, method):
        return lambda *arguments: called.add(name) or method(*arguments)

    def helper(index):
        return index + 1

    def sample(index):
        items = [0]
        items[index] = helper(index) if items[0] * 0.5 < 1.5 else 0

    called, expected = set(), set()
    with pytest.MonkeyPatch.context() as patch:
        for cls, path in (
            (CarefulLower, "lowering:Lower"),
            (numba_adapter.UnlinkedLibrary, "codegen:JITCodeLibrary"),
        ):
            for name in (name for name, parameters in members(OVERRIDDEN[path]) if parameters):
                expected.add(title := f"{path.partition(':')[2]}.{name}")
                patch.setattr(cls, name, spy(title, getattr(cls, name)))
        linker.lower(sample, (INT,), has_arena=False)
    assert called == expected, f"numba no longer calls {', '.join(sorted(expected - called))}"


def check_addresses():
    """A kernel that holds an address unnoticed would be cached, and crash the next process."""
    large = np.zeros(10**6 + 1, np.uint8)
    module = linker.lower(lambda index: large[index], (INT,), has_arena=False).library.own_module()
    names = [each.name for each in module.global_variables]
    assert any(name.startswith(numba_adapter.ADDRESS_PREFIX) for name in names), (
        f"numba no longer keeps a large array's address in {numba_adapter.ADDRESS_PREFIX}*"
    )


def check_reference_counts():
    module = linker.lower(lambda index: len([index]), (INT,), has_arena=False).library.own_module()
    assert numba_adapter.DECREF in [each.name for each in module.functions], (
        f"numba no longer lets go of a list through {numba_adapter.DECREF}"
    )


def check_calling_convention():
    """In vector lanes, `faults.py` borrows the argument through which exceptions pass."""
    convention = numbas("registry:cpu_target").target_context.call_conv
    function = SimpleNamespace(args=range(3))
    require(convention, "CPUCallConv", "_get_excinfo_argument")
    assert convention._get_excinfo_argument(function) == 1, (
        "numba no longer passes exceptions through a function's second argument"
    )


@pytest.mark.parametrize(
    "check",
    [
        check_members,
        check_objects,
        check_definitions,
        check_passes,
        check_overrides_run,
        check_addresses,
        check_reference_counts,
        check_calling_convention,
    ],
)
def test_numba_is_as_we_expect(check):
    check()


def test_every_override_is_listed():
    for cls, bases in subclasses():
        texts = [text for path, text in OVERRIDDEN.items() if numbas(path) in bases]
        listed = {name for text in texts for name, _ in members(text)}
        own = {name for name in vars(cls) if not name.endswith("__")} - {
            "_abc_impl",
            "_is_internal",
        }
        missing = {name for name in own if hasattr(bases[0], name)} - listed
        assert not missing, f"add to OVERRIDDEN what {cls.__name__} overrides: {missing}"


# The checks can fail


def without(name):
    """A nopython pipeline that lacks one pass."""
    define = numbas("compiler:DefaultPassBuilder.define_nopython_pipeline")

    def changed(state):
        manager = define(state)
        manager.passes = [pair for pair in manager.passes if pair[0].__name__ != name]
        return manager

    return "compiler:DefaultPassBuilder.define_nopython_pipeline", changed


def unprefixed_address(context, builder, address, info):
    pointer = context.get_value_type(numba.types.voidptr)
    return context.get_constant(numba.types.uintp, address).inttoptr(pointer)


GONE = object()
CHANGES = [
    (check_members, "lowering:Lower.lower_expr", GONE, "Lower no longer has lower_expr(self, re"),
    (check_members, "lowering:Lower.lower_inst", lambda self: 0, "but lower_inst(self)"),
    (check_members, "compiler:Flags.boundscheck", GONE, "Flags no longer has boundscheck"),
    (check_members, "typed_passes:NativeLowering", GONE, "no longer has numba.core.typed_passes"),
    (check_objects, "registry:cpu_target.target_context._internal_codegen._tm", GONE, "has _tm"),
    (check_passes, *without("InlineClosureLikes"), "no longer runs InlineClosureLikes"),
    (check_passes, *without("NopythonRewrites"), "no longer runs NopythonRewrites"),
    (check_passes, *without("NativeLowering"), "no longer runs NativeLowering"),
    (check_passes, *without("ReconstructSSA"), "no longer runs in the order"),
    (check_definitions, "ir:FunctionIR.get_definition", lambda *_, **__: 0, "_definitions"),
    (
        check_overrides_run,
        "codegen:CPUCodeLibrary.add_llvm_module",
        lambda self, module: self._final_module.link_in(module),
        "no longer calls JITCodeLibrary._optimize_functions",
    ),
    (check_addresses, "base:BaseContext.add_dynamic_addr", unprefixed_address, "array's address"),
    (check_reference_counts, "runtime.context:NRTContext.decref", lambda *_: None, "NRT_decref"),
    (
        check_calling_convention,
        "callconv:CPUCallConv._get_excinfo_argument",
        lambda self, function: function.args[2],
        "second argument",
    ),
]


@pytest.mark.parametrize(("check", "path", "new", "message"), CHANGES, ids=[c[3] for c in CHANGES])
def test_a_change_in_numba_is_named(monkeypatch, check, path, new, message):
    numba_adapter.install_registered()  # numba sets itself up unchanged
    owner, name = re.fullmatch(r"(.*)[.:](\w+)", path).groups()
    if new is GONE:
        monkeypatch.delattr(numbas(owner), name)
    else:
        monkeypatch.setattr(numbas(owner), name, new)
    with pytest.raises((AssertionError, RuntimeError), match=re.escape(message)):
        check()
