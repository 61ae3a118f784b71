"""Rewrites calls of built-ins, of the standard library, of NumPy and of users' classes."""

import ast
import collections
import copy
import dataclasses
import enum
import functools
import inspect
import itertools
import math
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

import numpy as np

from mcts.compile import functions
from mcts.compile.functions import written
from mcts.compile.inference import has_own_operators
from mcts.compile.layouts import Layout, Like
from mcts.compile.ordinary import arrays, methods, ordering, records, sequences
from mcts.compile.ordinary.comprehensions import applied, consumed, over
from mcts.compile.ordinary.primitives import deep_copy, from_word, shallow_copy, typical
from mcts.compile.ordinary.unit import MISSING, Unit, call, expression, name
from mcts.native.marks import is_compiled
from mcts.support.origins import is_library, is_our_package, package_of

_PLAINLY: dict[Any, Any] = {
    list: sequences.listed,
    collections.deque: sequences.listed,
    tuple: sequences.tupled,
    reversed: sequences.backwards,
    copy.copy: shallow_copy,
    copy.deepcopy: deep_copy,
}
_ON_ARRAYS = {
    np.argwhere: arrays.argwhere,
    np.flatnonzero: arrays.flat_nonzero,
    np.count_nonzero: arrays.count_nonzero,
}
_AS_METHODS = {
    np.any: "any",
    np.all: "all",
    np.copy: "copy",
    np.min: "min",
    np.max: "max",
    np.diagonal: "diagonal",
    np.trace: "trace",
}
_FROM_LISTS = (np.array, np.asarray)
_JOINING = (np.concatenate, np.stack, np.vstack, np.hstack)
_WITH_SHAPES = (np.zeros, np.ones, np.empty, np.full, *_JOINING)
_DTYPES = {int: np.int64, bool: np.bool_, float: np.float64}
_OPTIONS = {
    sum: ("start",),
    math.prod: ("start",),
    next: ("default",),
    min: ("key", "default"),
    max: ("key", "default"),
}


def _known(table: Any, callee: Any) -> bool:
    return any(callee is each for each in table)


class Calls:
    """Each method gives what stands for a call, which is still to be rewritten; or None."""

    def __init__(self, unit: Unit, local: set[str]) -> None:
        self._unit, self._local = unit, local

    def _use(self, helper: Any, *arguments: ast.expr) -> ast.expr:
        return call(self._unit.inject(helper), *arguments)

    def replaced(self, node: ast.Call) -> ast.expr | None:
        callee = self._unit.resolve(node.func, self._local)
        if callee is MISSING:
            return self._method(node)
        is_users = isinstance(callee, type) and not (is_library(callee) or is_our_package(callee))
        if (is_users and not is_compiled(callee)) or hasattr(callee, "is_dict"):
            return self._construction(callee, node)
        keywords = {each.arg: each.value for each in node.keywords}
        if callee is zip and len(node.args) == 1 and isinstance(node.args[0], ast.Starred):
            return self._use(sequences.transposed, node.args[0].value)
        if callee is dict and keywords and not node.args:
            return ast.Dict(
                [ast.Constant(key) if key else None for key in keywords], list(keywords.values())
            )
        if not node.args or None in keywords or any(isinstance(a, ast.Starred) for a in node.args):
            return None
        for kind in (self._consumer, self._lazy, self._other):
            if found := kind(callee, node, keywords):
                return found
        return None

    def _consumer(self, callee: Any, node: ast.Call, keywords: dict[Any, ast.expr]) -> Any:
        first, *rest = node.args
        source = self.as_generator(first)
        if _known((min, max), callee) and rest and "key" in keywords:
            source, rest = ast.Tuple(node.args, ast.Load()), []
        if (_known((list, set), callee) and isinstance(source, ast.GeneratorExp)) or callee is set:
            return consumed(
                callee.__name__, over(source, self._unit), self._unit, self._local, node
            )
        if callee is tuple and isinstance(source, ast.GeneratorExp):
            return self._use(sequences.tupled, ast.ListComp(source.elt, source.generators))
        if callee is functools.reduce and rest:
            start = {"start": rest[1]} if rest[1:] else {}
            source = over(self.as_generator(rest[0]), self._unit)
            return consumed(
                "fold" if start else "reduce",
                source,
                self._unit,
                self._local,
                node,
                step=first,
                **start,
            )
        if callee is sorted:
            return self.sorting(first, keywords)
        if not _known((any, all, *_OPTIONS), callee) or (rest and _known((min, max), callee)):
            return None
        if callee is next and not isinstance(source, ast.GeneratorExp | ast.Call):
            return None
        given = dict(zip(_OPTIONS.get(callee, ()), rest)) | keywords
        return consumed(
            callee.__name__, over(source, self._unit), self._unit, self._local, node, **given
        )

    def sorting(self, items: ast.expr, keywords: dict[Any, ast.expr]) -> ast.expr:
        reverse = keywords.get("reverse") or ast.Constant(False)
        if "key" not in keywords:
            return self._use(ordering.sorted_plainly, items, reverse)
        once, item = self._unit.fresh(), self._unit.fresh()
        self._local.add(once)
        clause = ast.comprehension(name(item, True), name(once), [], 0)
        keys = ast.ListComp(applied(keywords["key"], name(item)), [clause])
        kept = ast.NamedExpr(name(once, True), call(self._unit.inject(list), items))
        return self._use(ordering.sort_by, kept, keys, reverse)

    def as_generator(self, node: ast.expr) -> ast.expr:
        """A generator expression, if the node is a call that can be written as one."""
        if isinstance(node, ast.Call) and node.args:
            found = self._lazy(
                self._unit.resolve(node.func, self._local),
                node,
                {k.arg: k.value for k in node.keywords},
            )
            return found if isinstance(found, ast.GeneratorExp) else node
        return node

    def _lazy(self, callee: Any, node: ast.Call, keywords: dict[Any, ast.expr]) -> Any:
        first, *rest = node.args
        one, other = self._unit.fresh(), self._unit.fresh()
        if callee is map and len(rest) == 1:
            return expression("(F for x in A)", F=applied(first, name(one)), x=one, A=rest[0])
        if callee is filter and rest:
            return expression("(x for x in A if F)", F=applied(first, name(one)), x=one, A=rest[0])
        if callee is itertools.chain:
            parts = [call(self._unit.inject(list), each) for each in node.args]
            return functools.reduce(lambda left, right: ast.BinOp(left, ast.Add(), right), parts)  # type: ignore[arg-type, return-value]
        if getattr(callee, "__self__", None) is itertools.chain:
            return expression("(y for x in A for y in x)", x=one, y=other, A=first)
        if factors := self.factors(node):
            return self._use(_product(len(factors)), *factors)
        size = (
            2 if callee is itertools.pairwise else getattr(rest[0], "value", None) if rest else None
        )
        if _known(_CHOICES, callee) and isinstance(size, int) and size > 0:
            return self._use(_choices(callee, size), self._use(sequences.lasting, first))
        return None

    def factors(self, node: ast.expr) -> list[ast.expr] | None:
        """Those of a call of `itertools.product`."""
        if (
            not isinstance(node, ast.Call)
            or self._unit.resolve(node.func, self._local) is not itertools.product
        ):
            return None
        repeat = next((getattr(each.value, "value", None) for each in node.keywords), 1)
        if not isinstance(repeat, int) or any(isinstance(each, ast.Starred) for each in node.args):
            return None
        return [self._use(sequences.lasting, copy.deepcopy(each)) for each in node.args * repeat]

    def _other(self, callee: Any, node: ast.Call, keywords: dict[Any, ast.expr]) -> Any:
        first = node.args[0]
        if _known(_PLAINLY, callee) and len(node.args) == 1 and not keywords:
            return self._use(_PLAINLY[callee], first)
        if callee is dataclasses.replace:
            return self._use(
                methods.method("_replace", 0, tuple(keywords)), first, *keywords.values()
            )
        if _known(_JOINING, callee) and isinstance(first, ast.List):
            parts = ast.Tuple([self._use(arrays.as_array, each) for each in first.elts], ast.Load())
            return ast.Call(node.func, [parts, *node.args[1:]], node.keywords)
        if callee is np.flip and (axis := [*node.args[1:], *keywords.values()]):
            flips = {"0": np.flipud, "1": np.fliplr}.get(ast.unparse(axis[0]))
            return flips and self._use(flips, first)
        if callee is np.unravel_index:
            return self._use(arrays.unravel_index, *node.args)
        if callee is dict and self._unit.examples and self._unit.examples.dict_keys:
            return call(ast.Attribute(first, "copy", ast.Load())) if not keywords else None
        if callee is enumerate and keywords:
            return call(node.func, first, *keywords.values())
        if callee is float and isinstance(first, ast.Constant):
            return self._unit.inject(float(first.value))  # type: ignore[arg-type]
        if _known(_AS_METHODS, callee):
            array = self._use(arrays.as_array, first)
            return ast.Call(
                ast.Attribute(array, _AS_METHODS[callee], ast.Load()), node.args[1:], node.keywords
            )
        if _known(_ON_ARRAYS, callee) and len(node.args) == 1 and not keywords:
            return self._use(_ON_ARRAYS[callee], self._use(arrays.as_array, first))
        return None

    def all_arguments(self, node: ast.Call) -> ast.expr:
        """Those of a call with `*`, as one tuple. Only the callee tells how long a list is."""
        stars = [each for each in node.args if isinstance(each, ast.Starred)]
        counts = set(self._parameter_counts(node.func))
        if len(stars) == len(counts) == 1 and not node.keywords and (count := counts.pop()):
            stars[0].value = self._use(
                sequences.exactly(count + 1 - len(node.args)), stars[0].value
            )
        return ast.Tuple(node.args, ast.Load())

    def _parameter_counts(self, function: ast.expr) -> Iterator[int | None]:
        """Of each function of the user's that this may be. None where some are optional."""
        callee, title = self._unit.resolve(function, self._local), getattr(function, "attr", "")
        classes = [each for each in self._unit.space.values() if isinstance(each, type)]
        found = [vars(cls).get(title) for cls in classes] if callee is MISSING else [callee]
        for each in found:
            if isinstance(each, type | FunctionType) and not is_library(each):
                given = inspect.signature(each).parameters.values()
                is_fixed = all(p.default is p.empty and p.kind < p.VAR_POSITIONAL for p in given)
                yield len(given) - (callee is MISSING) if is_fixed else None

    def adapt_arguments(self, node: ast.Call) -> None:
        """For a function that numba supplies, once its arguments have been rewritten."""
        callee = self._unit.resolve(node.func, self._local)
        is_numpys = isinstance(callee, np.ufunc) or (
            hasattr(callee, "__module__") and package_of(callee) == "numpy"
        )
        if hasattr(callee, "py_func") or _known(_FROM_LISTS, callee):
            adapter: Any = arrays.for_numba
        elif is_numpys and not isinstance(callee, type) and not _known(_WITH_SHAPES, callee):
            adapter = arrays.as_array
        else:
            adapter = None
        is_typed = is_numpys or getattr(node.func, "attr", None) == "astype"

        def adapted(argument: ast.expr) -> ast.expr:
            value = self._unit.resolve(argument, self._local)
            if is_typed and _known(_DTYPES, value):
                return self._unit.inject(_DTYPES[value])
            is_plain = isinstance(argument, ast.Constant | ast.Starred | ast.Tuple) or callable(
                value
            )
            return argument if adapter is None or is_plain else self._use(adapter, argument)

        node.args = list(map(adapted, node.args))
        for keyword in node.keywords:
            keyword.value = adapted(keyword.value) if keyword.arg == "dtype" else keyword.value

    def _method(self, node: ast.Call) -> ast.expr | None:
        if not isinstance(node.func, ast.Attribute):
            return None
        owner, title = node.func.value, node.func.attr
        if isinstance(owner, ast.Call) and self._unit.resolve(owner.func, self._local) is super:
            cls, own = self._unit.space["__class__"], self._unit.function.__code__.co_varnames[0]
            inherited = next(vars(base)[title] for base in cls.__mro__[1:] if title in vars(base))
            if not inspect.isfunction(inherited):  # `object`'s
                return ast.Constant(None)
            return ast.Call(self._unit.inject(inherited), [name(own), *node.args], node.keywords)
        if (
            title == "count"
            and self._unit.resolve(getattr(owner, "func", owner), self._local) is bin
        ):
            if ast.unparse(node.args[0]) == "'1'":
                return call(ast.Attribute(owner.args[0], "bit_count", ast.Load()))  # type: ignore[attr-defined]
        keywords = {each.arg: each.value for each in node.keywords}
        if title == "sort" and keywords and isinstance(owner, ast.Name | ast.Attribute):
            return self._use(
                ordering.overwrite, owner, self.sorting(copy.deepcopy(owner), keywords)
            )
        if (
            title not in methods.NAMES
            or None in keywords
            or any(isinstance(a, ast.Starred) for a in node.args)
        ):
            return None
        helper = methods.method(title, len(node.args), tuple(keywords))
        return self._use(helper, owner, *node.args, *keywords.values())

    def _construction(self, cls: Any, node: ast.Call) -> ast.expr | None:
        if issubclass(cls, BaseException) or hasattr(node, "is_typical"):
            return None
        if issubclass(cls, enum.Enum):
            return self._use(_member_of(cls), *node.args)
        if issubclass(cls, tuple) and not has_own_operators(cls):
            if not any(isinstance(each, ast.Starred) for each in node.args):
                node.args, node.keywords = self._in_order(cls, node), []
            node.is_typical = True  # type: ignore[attr-defined]
            return self._use(typical, node)
        has_star = any(isinstance(each, ast.Starred) for each in node.args)
        if has_star:
            arguments = self.all_arguments(node)
        else:
            arguments = ast.Tuple(self._in_order(cls, node), ast.Load())
        return self._use(records.make, self._unit.inject(records.named(cls)), arguments)

    def _in_order(self, cls: Any, node: ast.Call) -> list[ast.expr]:
        signature = inspect.signature(cls)
        given = signature.bind(
            *node.args, **{str(each.arg): each.value for each in node.keywords}
        ).arguments

        def default(parameter: inspect.Parameter) -> ast.expr:
            field = getattr(cls, "__dataclass_fields__", {}).get(parameter.name)
            if field is not None and field.default_factory is not dataclasses.MISSING:
                return call(self._unit.inject(field.default_factory))
            return self._unit.inject(parameter.default)

        return [given.get(key) or default(each) for key, each in signature.parameters.items()]


def _member_of(cls: Any) -> Any:
    """`cls(value)`."""
    values = [each.value for each in cls]
    functions.note_enum(cls)
    result = "value + 0" if issubclass(cls, int) else "from_word(like, place)"
    return written(
        "value",
        "place = index(values, value)",
        f"return {result}",
        index=sequences.index,
        values=functions.users_constant(values),
        from_word=from_word,
        like=Like(Layout("enum", cls)),
    )


def _product(count: int) -> Any:
    loops = [f"{'    ' * index}for v{index} in p{index}:" for index in range(count)]
    made = "".join(f"v{index}, " for index in range(count))
    return written(
        ", ".join(f"p{index}" for index in range(count)), *loops, f"{'    ' * count}yield {made}"
    )


# What each index after the first goes through.
_CHOICES: dict[Any, Callable[[int], str]] = {
    itertools.combinations: lambda index: f"range(i{index - 1} + 1, len(items))",
    itertools.pairwise: lambda index: f"range(i{index - 1} + 1, min(i{index - 1} + 2, len(items)))",
    itertools.permutations: lambda index: "range(len(items))",
}


def _choices(callee: Any, size: int) -> Any:
    spans = ["range(len(items))", *map(_CHOICES[callee], range(1, size))]
    loops = [f"{'    ' * index}for i{index} in {span}:" for index, span in enumerate(spans)]
    tests = [f"i{a} != i{b}" for a, b in itertools.combinations(range(size), 2)] or ["True"]
    made = "".join(f"items[i{index}], " for index in range(size))
    return written("items", *loops, f"{'    ' * size}if {' and '.join(tests)}: yield {made}")
