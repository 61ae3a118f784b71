"""Everyday Python that rules use and numba lacks."""

import operator
from typing import Any

from numba import types
from numba.extending import lower_builtin

from mcts.compile.functions import emit_call
from mcts.compile.numba_adapter import AbstractTemplate, infer_global
from mcts.compile.structs import checked_item


def _range_item(moves: range, rank: int) -> int:
    return moves.start + rank * moves.step


@infer_global(operator.getitem)
class _ItemOfRange(AbstractTemplate):
    def generic(self, arguments: tuple, _: dict) -> Any:
        is_wanted = isinstance(arguments[0], types.RangeType) and isinstance(
            arguments[1], types.Integer
        )
        return types.int64(arguments[0], types.int64) if is_wanted else None


@lower_builtin(operator.getitem, types.RangeType, types.Integer)
def _index_range(context: Any, builder: Any, call: Any, values: Any) -> Any:
    function = checked_item if context.enable_boundscheck else _range_item
    return emit_call(context, builder, function, call.args, values)


@infer_global(float)
class _FloatOfBool(AbstractTemplate):
    def generic(self, arguments: tuple, _: dict) -> Any:
        is_bool = len(arguments) == 1 and isinstance(arguments[0], types.Boolean)
        return types.float64(types.int64) if is_bool else None
