"""Lowers the operators, attributes and lists of ordinary code."""

import operator
from typing import Any

from numba import types

from mcts.compile import functions
from mcts.compile.data_types import Record, class_of, fits
from mcts.compile.numba_adapter import Lower, NativeList, cgutils, impl_ret_borrowed, ir
from mcts.compile.ordinary.building import Builder
from mcts.compile.ordinary.operators import OPERATIONS, form_for
from mcts.compile.ordinary.records import getter


def _present(kind: Any) -> Any:
    return types.unliteral(kind.type if isinstance(kind, types.Optional) else kind)


class OrdinaryLower(Lower):
    @property
    def _build(self) -> Builder:
        return Builder(self.context, self.builder)

    def _as(self, variable: Any, kind: Any) -> Any:
        return self.context.cast(
            self.builder, self.loadvar(variable.name), self.typeof(variable.name), kind
        )

    def _through(self, function: Any, kinds: tuple, variables: Any, kind: Any) -> Any:
        result = self._build.call(function, kinds, list(map(self._as, variables, kinds)))
        own = functions.compile_inner(function, kinds).signature.return_type
        return result if kind is None else self._build.convert(result, own, kind)

    def _operate(self, operation: Any, variables: Any, kind: Any) -> Any:
        """None, unless we have a form of our own for these operands."""
        if operation not in OPERATIONS or None in variables:
            return None
        own = tuple(types.unliteral(self.typeof(each.name)) for each in variables)
        for kinds in dict.fromkeys((own, tuple(map(_present, own)))):
            if form := form_for(operation, kinds):
                return self._through(form, kinds, variables, kind)
        return None

    def lower_ordinary(self, kind: Any, expression: Any) -> Any:
        match expression.op:
            case "binop" | "inplace_binop":
                return self._operate(expression.fn, (expression.lhs, expression.rhs), kind)
            case "unary":
                return self._operate(expression.fn, (expression.value,), kind)
            case "getitem" | "static_getitem":
                index = expression.index if expression.op == "getitem" else expression.index_var
                return self._operate(operator.getitem, (expression.value, index), kind)
            case "getattr":
                return self._attribute(kind, expression)
            case "build_list" if isinstance(kind, types.List) and functions.current().is_careful:
                items = [self._converted_variable(each, kind.dtype) for each in expression.items]
                return self._build.of_values(kind, items) if items else self._build.empty_list(kind)
            case "cast":
                return self._recast(expression.value, kind)
            case "call" if not expression.vararg and not expression.kws:
                return self._call_of_ours(kind, expression)
        return None

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        result = self.lower_ordinary(kind, expression)
        return super().lower_expr(kind, expression) if result is None else result

    def _converted_variable(self, variable: Any, kind: Any) -> Any:
        own = types.unliteral(self.typeof(variable.name))
        return (
            self._build.convert(self._as(variable, own), own, kind)
            if fits(own, kind)
            else self._as(variable, kind)
        )

    def _recast(self, variable: Any, kind: Any) -> Any:
        """Numba has no cast between lists of different items, though it unifies them."""
        own = self.typeof(variable.name)
        if own == kind or "list" not in str(own) or not fits(own, kind):
            return None
        return impl_ret_borrowed(
            self.context, self.builder, kind, self._converted_variable(variable, kind)
        )

    def lower_assign(self, kind: Any, statement: Any) -> Any:
        result = (
            self._recast(statement.value, kind) if isinstance(statement.value, ir.Var) else None
        )
        return super().lower_assign(kind, statement) if result is None else result

    def _call_of_ours(self, kind: Any, call: Any) -> Any:
        callee = self.typeof(call.func.name)
        key = getattr(callee, "typing_key", None)
        if key == "list.append":
            items = self.fndesc.calltypes[call].recvr
            whole = self.loadvar(call.func.name)
            item = self._converted_variable(call.args[0], items.dtype)
            NativeList(self.context, self.builder, items, whole).push(item)
            return self.context.get_dummy_value()
        return (
            self._operate(key, tuple(call.args), kind) if key in (len, bool) and call.args else None
        )

    def _attribute(self, kind: Any, expression: Any) -> Any:
        owner, name = _present(self.typeof(expression.value.name)), expression.attr
        if isinstance(owner, Record) and name in owner.fields:
            record, own = self._as(expression.value, owner), owner.fields[name]
            value = self.builder.load(owner.field_address(self.context, self.builder, record, name))
            self._require_set(owner, own, value)
            return impl_ret_borrowed(
                self.context, self.builder, kind, self._build.convert(value, own, kind)
            )
        if class_of(owner) or isinstance(owner, types.Integer):
            if not isinstance(kind, types.BoundFunction) and (function := getter(owner, name)):
                return self._through(function, (owner,), (expression.value,), kind)
        return None

    def _require_set(self, owner: Record, kind: Any, value: Any) -> None:
        """A class's own `__init__` may have left out a field that is a pointer."""
        is_written_out = hasattr(owner.cls, "__post_init__") or not hasattr(
            owner.cls, "__dataclass_fields__"
        )
        if is_written_out and isinstance(kind, types.List | types.Set | Record):
            pointer = value if isinstance(kind, Record) else self.builder.extract_value(value, 0)
            self._build.refuse(
                cgutils.is_null(self.builder, pointer),
                AttributeError,
                "an attribute has not been set",
            )

    def lower_inst(self, statement: Any) -> None:
        if isinstance(statement, ir.SetAttr):
            owner = _present(self.typeof(statement.target.name))
            if isinstance(owner, Record):
                record, name = self._as(statement.target, owner), statement.attr
                value = self._converted_variable(statement.value, owner.fields[name])
                self.builder.store(
                    value, owner.field_address(self.context, self.builder, record, name)
                )
                return
        elif isinstance(statement, ir.SetItem | ir.StaticSetItem):
            index = statement.index if isinstance(statement, ir.SetItem) else statement.index_var
            if (
                self._operate(operator.setitem, (statement.target, index, statement.value), None)
                is not None
            ):
                return
        super().lower_inst(statement)
