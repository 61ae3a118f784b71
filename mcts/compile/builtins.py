"""Everyday Python that rules use and numba lacks."""

import operator
from typing import Any

from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import overload


def _range_item(moves: range, rank: int) -> int:
    return moves.start + rank * moves.step


@overload(operator.getitem, strict=False)
def _index_range(moves: Any, rank: Any) -> Any:
    is_wanted = isinstance(moves, types.RangeType) and isinstance(rank, types.Integer)
    return _range_item if is_wanted else None


@infer_global(float)
class _FloatOfBool(AbstractTemplate):
    def generic(self, arguments: tuple, _: dict) -> Any:
        is_bool = len(arguments) == 1 and isinstance(arguments[0], types.Boolean)
        return types.float64(types.int64) if is_bool else None
