"""Works out which of a function's numbers would be NumPy's in Python, and of which dtype.

NumPy keeps `np.int8(100) + 100` in eight bits and adds booleans as `or`, where numba widens both.
Knowing the dtype, careful code can stop where the two would part.
"""

import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numba import types

from mcts.compile.functions import compile_inner, template_of
from mcts.compile.numba_adapter import as_dtype, get_definition, guard, ir
from mcts.compile.numpy_kinds import Kind, any_of, either, is_narrow

COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
_CONVERSIONS = ("typical", "as_seen", "uniform", "present")
_PASSING_ON = (abs, min, max, operator.neg, operator.pos, operator.invert)


def operation_of(expression: Any) -> Any:
    return expression.immutable_fn if expression.op == "inplace_binop" else expression.fn


def _dtype(kind: Any) -> Kind:
    kind = types.unliteral(getattr(kind, "dtype", kind))
    return as_dtype(kind) if isinstance(kind, types.Number | types.Boolean) else None


def _by_type(kind: Any) -> Kind:
    """Python has no narrow or unsigned numbers of its own."""
    if isinstance(kind, types.BaseTuple):
        return tuple(map(_by_type, kind))
    if isinstance(kind, types.Array):
        return _dtype(kind)
    is_numpy = isinstance(kind, types.Integer) and types.unliteral(kind) != types.int64
    return _dtype(kind) if is_numpy else None


def _stores_in_lists(code: Any, typemap: Any) -> Iterator[tuple[Any, Any]]:
    """Each list with a variable that is put into it."""
    for block in code.blocks.values():
        for each in block.find_insts((ir.SetItem, ir.StaticSetItem)):
            if isinstance(typemap[each.target.name], types.List):
                yield each.target, each.value
        for call in block.find_exprs("call"):
            if getattr(typemap[call.func.name], "typing_key", None) == "list.append":
                if method := guard(get_definition, code, call.func):
                    yield method.value, call.args[0]


class NumpyValues:
    """The kind of each variable of a typed function, given its arguments'."""

    def __init__(self, code: Any, typemap: Any, calltypes: Any, arguments: Sequence[Kind]) -> None:
        self._types, self._calls, self._arguments = typemap, calltypes, arguments
        self._kinds: dict[str, Kind] = {}
        self.returned: Kind = None
        assignments = [each for b in code.blocks.values() for each in b.find_insts(ir.Assign)]
        stored = list(_stores_in_lists(code, typemap))
        for _ in range(10):  # a kind can only narrow, and few loops carry one far
            before = repr(self._kinds)
            for each in assignments:
                self._add(each.target, self._kind_of(each.value, typemap[each.target.name]))
            for items, item in stored:
                self._add(items, self[item] if is_narrow(self[item]) else None)
            if before == repr(self._kinds):
                break
        for block in code.blocks.values():
            if isinstance(block.terminator, ir.Return):
                self.returned = either(self.returned, self[block.terminator.value])

    def _add(self, variable: Any, kind: Kind) -> None:
        if not (isinstance(kind, tuple) and isinstance(self._types[variable.name], types.List)):
            self._kinds[variable.name] = either(self[variable], kind)

    def __getitem__(self, variable: Any) -> Kind:
        return self._kinds.get(variable.name)

    def of_result(self, *operands: Any) -> Kind:
        """The dtype of arithmetic on these variables."""
        kinds, samples = [self[operand] for operand in operands], []
        if all(kind is None for kind in kinds) or any(isinstance(kind, tuple) for kind in kinds):
            return None
        for operand, kind in zip(operands, kinds):
            own = self._types[operand.name]
            sample = 0.0 if isinstance(own, types.Float) else False if own == types.boolean else 0
            samples.append(sample if kind is None else kind)
        return np.result_type(*samples)

    def to_fit(self, *operands: Any) -> set[np.dtype]:
        """The narrow dtypes that arithmetic on these variables may have."""
        found = {self.of_result(*operands)}
        for one, other in itertools.permutations(operands):
            if (
                is_narrow(self[other]) and _by_type(self._types[other.name]) is None
            ):  # may be an int
                found.add(self[one] if self[one] != np.bool_ else None)
        return set(filter(is_narrow, found))

    def passed_by(self, call: Any) -> tuple[Kind, ...]:
        """The narrow kinds of a call's arguments, where their types do not show them."""
        receiver = [None] * isinstance(self._types[call.func.name], types.BoundFunction)
        kinds = [self[argument] for argument in call.args]
        shown = [_by_type(self._types[argument.name]) for argument in call.args]
        is_news = any(is_narrow(kind) and repr(kind) != repr(s) for kind, s in zip(kinds, shown))
        return (*receiver, *kinds) if is_news else ()

    def _kind_of(self, value: Any, own: Any) -> Kind:
        if isinstance(value, ir.Var):
            return self[value]
        if isinstance(value, ir.Arg):
            given = self._arguments[value.index : value.index + 1]
            return either(given[0] if given else None, _by_type(own))
        if not isinstance(value, ir.Expr):
            if isinstance(constant := getattr(value, "value", None), np.generic):
                return _dtype(own)
            return None if isinstance(constant, int) else _by_type(own)
        match value.op:
            case "binop" | "inplace_binop":
                return self._of_operation(value, own)
            case "unary":
                return self[value.value] if value.fn in _PASSING_ON else None
            case "cast" | "pair_first" | "exhaust_iter" if self[value.value] is not None:
                is_unpacked = value.op == "exhaust_iter" and not isinstance(
                    self[value.value], tuple
                )
                return (self[value.value],) * value.count if is_unpacked else self[value.value]
            case "getiter" | "iternext" | "getitem" | "static_getitem":
                return self._of_item(value, own)
            case "build_tuple":
                return tuple(self[item] for item in value.items)
            case "build_list":
                return any_of(self[item] for item in value.items)
            case "getattr" if value.attr in ("flat", "T"):
                return self[value.value]
            case "getattr" if value.attr in getattr(self._types[value.value.name], "fields", ()):
                whole, names = self[value.value], self._types[value.value.name].fields
                return whole[names.index(value.attr)] if isinstance(whole, tuple) else _by_type(own)
            case "call":
                return self._of_call(value, own)
        return _by_type(own)

    def _of_operation(self, value: Any, own: Any) -> Kind:
        kind = self.of_result(value.lhs, value.rhs)
        if kind is None or operation_of(value) is operator.contains:
            return _by_type(own) if isinstance(own, types.BaseTuple) else None
        is_whole = operation_of(value) not in (*COMPARISONS, operator.truediv)
        return kind if is_whole else _dtype(own)

    def _of_item(self, value: Any, own: Any) -> Kind:
        whole = self[value.value]
        if not isinstance(whole, tuple):
            return _by_type(own) if whole is None else whole
        if value.op == "static_getitem" and isinstance(value.index, int | slice):
            return whole[value.index]
        return any_of(whole)

    def _of_call(self, call: Any, own: Any) -> Kind:
        callee = self._types[call.func.name]
        if function := getattr(template_of(callee), "python_function", None):
            compiled = compile_inner(function, self._all_types(call), self.passed_by(call))
            return compiled.metadata.get("returned_kind")
        if isinstance(callee, types.NamedTupleClass):
            given = dict(zip(own.fields, call.args)) | dict(call.kws)
            return tuple(self[given[name]] if name in given else None for name in own.fields)
        key = getattr(callee, "typing_key", None)
        if getattr(key, "__name__", None) in _CONVERSIONS:
            return (
                self[call.args[-1]]
                if isinstance(own, types.BaseTuple | types.Integer)
                else _by_type(own)
            )
        if key in _PASSING_ON:
            found = any_of(self[argument] for argument in call.args)
            return _by_type(own) if isinstance(found, tuple) or found is None else found
        is_numpy = isinstance(callee, types.NumberClass) or isinstance(key, np.ufunc)
        is_numpy |= str(getattr(key, "__module__", key)).startswith(("numpy", "array."))
        return _dtype(own) if is_numpy and not isinstance(own, types.BaseTuple) else _by_type(own)

    def _all_types(self, call: Any) -> tuple:
        signature = self._calls[call]
        return (signature.recvr, *signature.args) if signature.recvr else tuple(signature.args)
