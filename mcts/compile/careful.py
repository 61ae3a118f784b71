"""Lowers users' code so that it gives Python's result, or stops with its file and line."""

import math
from typing import Any

import numpy as np
from numba import types

from mcts.compile import functions
from mcts.compile.arithmetic import TOO_BIG, is_whole
from mcts.compile.careful_items import ItemLower
from mcts.compile.careful_operators import OperatorLower
from mcts.compile.careful_values import FLOAT64, INT64, UINT64, is_number, plain_type
from mcts.compile.numpy_kinds import is_narrow


class CarefulLower(OperatorLower, ItemLower):
    def lower_expr(self, kind: Any, expression: Any) -> Any:
        result = None
        if expression.op in ("binop", "inplace_binop"):
            result = self._binary(kind, expression)
        elif expression.op == "unary":
            result = self._unary(kind, expression)
        elif expression.op == "call":
            result = self._call(kind, expression)
        elif expression.op in ("getitem", "static_getitem"):
            result = self._item(kind, expression)
        elif expression.op == "build_list" and isinstance(kind, types.List):
            for item in expression.items:
                self._require_same_as(kind.dtype, self.typeof(item.name), self.loadvar(item.name))
        return super().lower_expr(kind, expression) if result is None else result

    def _call(self, kind: Any, call: Any) -> Any:
        callee, kinds = self.typeof(call.func.name), list(map(self._type, call.args))
        key = getattr(callee, "typing_key", None)
        if key in ("list.append", "list.insert"):
            self._require_storable(callee.this, call.args[-1])
        elif key is np.full and len(call.args) > 1:
            self._require_storable(kind, call.args[1])
        elif key is np.array and call.args:
            self._require_items_fit(kind, call.args[0])
        elif isinstance(getattr(callee, "this", None), types.Array) and "fill" in str(key):
            self._require_storable(callee.this, *call.args)
        if getattr(key, "__name__", None) == "widened" and kinds == [UINT64]:
            self._word(call.args[0])
        if not (kinds and all(map(is_number, kinds)) and functions.is_numbas(callee)):
            with functions.passing(self._kinds.passed_by(call)):
                return super().lower_expr(kind, call)
        first, returns = call.args[0], plain_type(self.fndesc.calltypes[call].return_type)
        if isinstance(returns, types.Integer) and isinstance(kinds[0], types.Float):
            self._checked.require_whole_range(self._value(first))
        if key in (min, max):
            for argument in call.args:
                self._require_same_as(returns, self._type(argument), self._value(argument))
        if isinstance(callee, types.NumberClass) and isinstance(returns, types.Integer):
            # NumPy wraps its own integers and refuses Python's, and one variable may hold either.
            may_be_python = self._kinds[first] is None or (kinds[0] == INT64 and returns != UINT64)
            if may_be_python and is_whole(kinds[0]):
                self._require_same_as(returns, kinds[0], self._value(first))
        result = super().lower_expr(returns, call)
        if key is abs and getattr(returns, "signed", False):
            word = self._checked.widened(result, returns)
            self._refuse(self._checked.is_negative(word), OverflowError, TOO_BIG)
            if is_narrow(self._kinds[first]):
                self._checked.require_within(word, self._kinds[first])
        if getattr(key, "__self__", None) is math and isinstance(returns, types.Float):
            self._checked.require_finite(result, [self._value(each, FLOAT64) for each in call.args])
        return self.context.cast(self.builder, result, returns, kind)
