"""The base of careful lowering: reads and converts values, and reports slips at their sites."""

from typing import Any

import numpy as np
from numba import types

from mcts.compile import faults, functions
from mcts.compile.arithmetic import TOO_BIG, Arithmetic, is_whole, limits, narrow_message
from mcts.compile.careful_builtins import is_array_within, is_within
from mcts.compile.native_types import WORD
from mcts.compile.numba_adapter import as_dtype, cgutils, ir
from mcts.compile.numpy_values import NumpyValues
from mcts.compile.ordinary.lowering import OrdinaryLower
from mcts.compile.sites import sites_by_line
from mcts.support.origins import is_ours

INT64, UINT64, FLOAT64 = types.int64, types.uint64, types.float64
_MIXED = (
    "a uint64 of 2**63 or more meets a signed integer; make them all np.uint64, as in "
    "`key = np.uint64(0)`, or all signed, with mcts.bits.word"
)


def plain_type(kind: Any) -> Any:
    kind = types.unliteral(kind.type if isinstance(kind, types.Optional) else kind)
    return kind.dtype if isinstance(kind, types.IntEnumMember) else kind


def is_number(kind: Any) -> bool:
    return is_whole(kind) or isinstance(kind, types.Float)


class ValueLower(OrdinaryLower):
    def lower_function_body(self) -> Any:
        build = functions.current()
        code = getattr(build.function, "source_code", build.function.__code__)
        self._kinds = NumpyValues(
            self.func_ir, self.fndesc.typemap, self.fndesc.calltypes, build.numpy_kinds
        )
        self.metadata["returned_kind"] = self._kinds.returned
        self._sites = {} if is_ours(code.co_filename) else sites_by_line(code)
        self._in_lanes = build.in_lanes
        self._checked = Arithmetic(self.builder, self._refuse, build.in_lanes)
        return super().lower_function_body()

    @property
    def _site(self) -> int:
        return self._sites.get(self.loc.line) or min(self._sites.values(), default=0)

    def _refuse(self, condition: Any, error: type, message: str) -> None:
        if self._in_lanes:
            faults.note_in_lanes(self.builder, condition, self._site)
            return
        with self.builder.if_then(condition, likely=False):
            if error is OverflowError:
                faults.insist(self.builder, self._site)
            self.call_conv.return_user_exc(self.builder, error, (message,))

    def lower_inst(self, statement: Any) -> None:
        first, known = self.builder.block, len(self.function.blocks)
        super().lower_inst(statement)
        if self._sites and not isinstance(statement, ir.Return):
            for block in (first, *self.function.blocks[known:]):
                faults.note_if_leaving(block, self._site)

    def lower_assign(self, kind: Any, statement: Any) -> Any:
        value = statement.value
        source = value.value if getattr(value, "op", None) == "cast" else value
        if isinstance(source, ir.Var):
            self._require_same_as(kind, self.typeof(source.name), self.loadvar(source.name))
        return super().lower_assign(kind, statement)

    def _type(self, variable: Any) -> Any:
        return plain_type(self.typeof(variable.name))

    def _value(self, variable: Any, kind: Any = None) -> Any:
        own = self.typeof(variable.name)
        return self.context.cast(
            self.builder, self.loadvar(variable.name), own, kind or plain_type(own)
        )

    def _bits(self, variable: Any) -> Any:
        return self._checked.widened(self._value(variable), self._type(variable))

    def _word(self, variable: Any) -> Any:
        """A whole number as a signed word."""
        bits = self._bits(variable)
        if self._type(variable) == UINT64:
            self._refuse(self._checked.is_negative(bits), OverflowError, TOO_BIG)
        return bits

    def _require_same_as(self, target: Any, kind: Any, value: Any) -> None:
        """Refuse a value that another type would turn into another number."""
        target, kind = (
            plain_type(target),
            kind if isinstance(kind, types.Optional) else plain_type(kind),
        )
        if target == kind:
            return
        if isinstance(target, types.BaseTuple) and isinstance(kind, types.BaseTuple):
            for parts in zip(target, kind, cgutils.unpack_tuple(self.builder, value, len(kind))):
                self._require_same_as(*parts)
        elif is_whole(kind) and is_number(target):
            word = self._checked.widened(value, kind)
            if kind == UINT64:
                self._refuse(self._checked.is_negative(word), OverflowError, _MIXED)
            if is_whole(target):
                message = f"a number does not fit the {target} that is to hold it"
                self._checked.require_within(word, as_dtype(target), message)
            else:
                self._checked.require_exact_as_float(word)
        elif isinstance(kind, types.Float) and is_whole(target):
            back = self.context.cast(
                self.builder, self.context.cast(self.builder, value, kind, target), target, kind
            )
            self._checked.require_whole_range(value)
            differs = self.builder.fcmp_unordered("!=", back, value)
            self._refuse(
                differs, TypeError, "a list of integers cannot hold a float; start it as 0.0"
            )

    def _converted(self, value: Any, kind: Any, target: Any) -> Any:
        self._require_same_as(target, kind, value)
        return self.context.cast(self.builder, value, kind, target)

    def _require_all_within(self, dtype: np.dtype, kind: Any, items: Any) -> None:
        function = is_array_within if isinstance(kind, types.Array) else is_within
        fits = self._emit(function, (kind, INT64, INT64), (items, *map(WORD, limits(dtype))))
        self._refuse(self.builder.not_(fits), OverflowError, narrow_message(dtype))

    def _emit(self, function: Any, kinds: tuple, values: Any) -> Any:
        return functions.emit_call(self.context, self.builder, function, kinds, values)
