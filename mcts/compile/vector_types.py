"""The vectors of `native/vectors.py` in numba: their types, operators and instructions."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model

from mcts.compile.intrinsics import external_call, register
from mcts.compile.native_types import WORD
from mcts.compile.numba_adapter import AbstractTemplate, infer_global, signature
from mcts.native.vectors import WIDTH

_I32, _INT, _FLOAT = ir.IntType(32), types.int64, types.float64


class Vector(types.Type):
    def __init__(self, name: str, item: Any, stored: Any) -> None:
        self.item, self.stored = item, ir.VectorType(stored, WIDTH)
        super().__init__(name)


FLOATS = Vector("floats", types.float32, ir.FloatType())
WORDS = Vector("words", types.uint32, _I32)
TRUTHS = Vector("truths", types.boolean, ir.IntType(1))


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, kind.stored)


def _spread(builder: Any, kind: Vector, item: Any) -> Any:
    first = builder.insert_element(kind.stored(ir.Undefined), item, _I32(0))
    return builder.shuffle_vector(first, first, WORDS.stored(None))


def _operator(operation: Any, instructions: dict[Vector, str], comparison: str = "") -> None:
    @infer_global(operation)
    class Typing(AbstractTemplate):
        def generic(self, arguments: tuple, _: dict) -> Any:
            kind = next((each for each in arguments if isinstance(each, Vector)), None)
            if kind not in instructions:
                return None
            operands = [kind if isinstance(each, Vector) else kind.item for each in arguments]
            return signature(TRUTHS if comparison else kind, *operands)

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        kind = next(each for each in call.args if isinstance(each, Vector))
        operands = [
            v if k == kind else _spread(builder, kind, v) for k, v in zip(call.args, values)
        ]
        return getattr(builder, instructions[kind])(*[comparison] * bool(comparison), *operands)

    for operands in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(operation, *operands)(emit)


_operator(operator.add, {FLOATS: "fadd", WORDS: "add"})
_operator(operator.sub, {FLOATS: "fsub", WORDS: "sub"})
_operator(operator.mul, {FLOATS: "fmul", WORDS: "mul"})
_operator(operator.truediv, {FLOATS: "fdiv"})
_operator(operator.lshift, {WORDS: "shl"})
_operator(operator.rshift, {WORDS: "lshr"})
_operator(operator.and_, {WORDS: "and_", TRUTHS: "and_"})
_operator(operator.xor, {WORDS: "xor"})
for _operation, _sign in {
    operator.lt: "<",
    operator.gt: ">",
    operator.eq: "==",
    operator.ne: "!=",
}.items():
    _operator(_operation, {FLOATS: "fcmp_ordered", WORDS: "icmp_unsigned"}, _sign)


def _primitive(name: str, call: Any, emit: Callable[..., Any]) -> None:
    def typed(*_: Any) -> Any:
        return call, lambda context, builder, call, values: emit(builder, *values)

    # Numba counts a primitive's arguments by its parameters.
    typer = (
        lambda _: typed(),
        lambda _, a: typed(),
        lambda _, a, b: typed(),
        lambda _, a, b, c: typed(),
    )[len(call.args)]
    typer.__name__ = name
    register(typer)


def _largest(builder: Any, floats: Any) -> Any:
    """Floats that are not negative are ordered as their bits are, which compare sooner."""
    top = external_call(
        builder, f"llvm.vector.reduce.smax.v{WIDTH}i32", _I32, builder.bitcast(floats, WORDS.stored)
    )
    return builder.fpext(builder.bitcast(top, ir.FloatType()), ir.DoubleType())


_primitive("filled", FLOATS(types.float32), lambda builder, value: _spread(builder, FLOATS, value))
_primitive("lane_numbers", WORDS(), lambda _: WORDS.stored(list(range(WIDTH))))
_primitive(
    "lane_of",
    _FLOAT(FLOATS, _INT),
    lambda builder, floats, lane: builder.fpext(
        builder.extract_element(floats, lane), ir.DoubleType()
    ),
)
_primitive(
    "with_lane",
    FLOATS(FLOATS, _INT, types.float32),
    lambda builder, floats, lane, value: builder.insert_element(floats, value, lane),
)
_primitive(
    "where", FLOATS(TRUTHS, FLOATS, FLOATS), lambda builder, *values: builder.select(*values)
)
_primitive(
    "true_lanes",
    _INT(TRUTHS),
    lambda builder, truths: builder.zext(builder.bitcast(truths, ir.IntType(WIDTH)), WORD),
)
_primitive("largest_lane", _FLOAT(FLOATS), _largest)
_primitive(
    "square_roots",
    FLOATS(FLOATS),
    lambda builder, floats: external_call(builder, f"llvm.sqrt.v{WIDTH}f32", FLOATS.stored, floats),
)
_primitive(
    "signed_values", FLOATS(WORDS), lambda builder, words: builder.sitofp(words, FLOATS.stored)
)
_primitive(
    "bits_of_floats", WORDS(FLOATS), lambda builder, floats: builder.bitcast(floats, WORDS.stored)
)
_primitive(
    "floats_from_bits", FLOATS(WORDS), lambda builder, words: builder.bitcast(words, FLOATS.stored)
)
