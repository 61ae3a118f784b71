"""Rewrites the expressions of a user's function into those that numba supports."""

import ast
import collections
import contextlib
import enum
import functools
from typing import Any

from mcts.compile.inference import dict_class
from mcts.compile.ordinary import methods, sequences
from mcts.compile.ordinary.calls import Calls
from mcts.compile.ordinary.comprehensions import consumed
from mcts.compile.ordinary.primitives import empty, typical
from mcts.compile.ordinary.unit import MISSING, Unit, call, locals_of, own_nodes
from mcts.support.origins import is_library, package_of


def has_star(items: list[ast.expr]) -> bool:
    return any(isinstance(each, ast.Starred) for each in items)


class Expressions(ast.NodeTransformer):
    def __init__(self, unit: Unit, function: ast.FunctionDef) -> None:
        self.unit, self.function, self.local = unit, function, locals_of(function)
        self.calls = Calls(unit, self.local)
        self._place: ast.AST = function

    def use(self, helper: Any, *arguments: ast.expr) -> ast.expr:
        return call(self.unit.inject(helper), *arguments)

    def visit(self, node: Any) -> Any:
        """New nodes take the line of the one that they replace."""
        if not isinstance(node, ast.expr | ast.stmt):
            return super().visit(node)
        outer, self._place = self._place, self._placed(node)
        new = super().visit(node)
        for each in new if isinstance(new, list) else [new]:
            ast.fix_missing_locations(self._placed(each))
        self._place = outer
        return new

    def _placed(self, node: ast.AST) -> ast.AST:
        return node if hasattr(node, "lineno") else ast.copy_location(node, self._place)

    def again(self, new: Any, old: Any) -> Any:
        return self.visit(ast.fix_missing_locations(ast.copy_location(new, old)))

    def resolve(self, node: ast.AST) -> Any:
        return self.unit.resolve(node, self.local)

    def is_empty(self, node: ast.expr) -> bool:
        """Whether it makes a list or a set that has no item to tell its type."""
        if isinstance(node, ast.Call) and not (node.args or node.keywords):
            return any(self.resolve(node.func) is each for each in (list, set, collections.deque))
        return isinstance(node, ast.List) and not node.elts and isinstance(node.ctx, ast.Load)

    # Names and constants

    def visit_Name(self, node: ast.Name) -> Any:
        value = self.resolve(node)
        if isinstance(value, enum.EnumType):  # as in `for colour in Colour`
            return self.unit.inject(list(value))
        return (
            self.use(typical, node)
            if isinstance(value, tuple)
            and hasattr(value, "_fields")
            and not is_library(type(value))
            and package_of(type(value)) != "mcts"
            else node
        )

    def visit_Constant(self, node: ast.Constant) -> Any:
        has_text = self.unit.examples and self.unit.examples.has_text
        return self.unit.inject(node.value) if has_text and isinstance(node.value, str) else node

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        owner = self.resolve(node.value)
        if isinstance(owner, type) and not is_library(owner) and self.resolve(node) is not MISSING:
            return self.unit.inject(self.resolve(node))
        if node.attr.startswith("__") and not node.attr.endswith("__"):
            cls = self.unit.function.__qualname__.split(".")[-2:][0]
            node.attr = f"_{cls.lstrip('_')}{node.attr}"
        return self.generic_visit(node)

    def visit_Dict(self, node: ast.Dict) -> Any:
        """One that is written out, in a function that changes no dict, is a constant."""
        if record := self._as_record(node):
            return self.again(record, node)
        nodes = list(own_nodes(self.function))
        stored = [
            n.value
            for n in nodes
            if isinstance(n, ast.Subscript) and isinstance(n.ctx, ast.Store | ast.Del)
        ]
        holders = [n.targets[0] for n in nodes if isinstance(n, ast.Assign) and n.value is node]
        if node.keys and not {*map(ast.unparse, stored)} & {*map(ast.unparse, holders)}:
            with contextlib.suppress(ValueError, TypeError):
                return self.unit.inject(
                    dict(zip(map(self._constant, node.keys), map(self._constant, node.values)))
                )
        return self.generic_visit(node)

    def _is_field(self, key: ast.expr | None) -> bool:
        """Whether it is a key of a dict that the game's states or moves hold."""
        examples = self.unit.examples
        return bool(examples) and isinstance(key, ast.Constant) and key.value in examples.dict_keys

    def _as_record(self, node: ast.Dict) -> ast.expr | None:
        changed = {
            getattr(key, "value", ""): value for key, value in zip(node.keys, node.values) if key
        }
        is_copy = node.keys[:1] == [None]
        if not (changed and all(map(self._is_field, node.keys[is_copy:]))):
            return None
        if is_copy:  # as in {**state, "turn": 1}
            return self.use(
                methods.method("_replace", 0, tuple(changed)), node.values[0], *changed.values()
            )
        return call(
            self.unit.inject(dict_class(tuple(sorted(changed)))),
            *map(changed.__getitem__, sorted(changed)),
        )

    def _constant(self, node: Any) -> Any:
        return ast.literal_eval(node) if (value := self.resolve(node)) is MISSING else value

    # Containers

    def _spread(self, items: list[ast.expr], display: Any, whole: Any) -> ast.expr:
        """A display with `*` in it, as a sum."""
        parts = [
            self.use(whole, each.value)
            if isinstance(each, ast.Starred)
            else display([each], ast.Load())
            for each in items
        ]
        return functools.reduce(lambda left, right: ast.BinOp(left, ast.Add(), right), parts)

    def visit_List(self, node: ast.List) -> Any:
        if self.is_empty(node):
            return self.use(empty)
        if has_star(node.elts) and isinstance(node.ctx, ast.Load):
            return self.again(self._spread(node.elts, ast.List, sequences.listed), node)
        is_constant = (
            len(node.elts) > 2
            and isinstance(node.ctx, ast.Load)
            and all(isinstance(each, ast.Constant | ast.Tuple | ast.UnaryOp) for each in node.elts)
        )
        if is_constant:  # which Python would build from a tuple, in a way that numba cannot follow
            return self.again(self.use(sequences.listed, ast.Tuple(node.elts, ast.Load())), node)
        return self.generic_visit(node)

    def visit_Tuple(self, node: ast.Tuple) -> Any:
        if has_star(node.elts) and isinstance(node.ctx, ast.Load):
            return self.again(self._spread(node.elts, ast.Tuple, sequences.tupled), node)
        return self.generic_visit(node)

    def visit_Set(self, node: ast.Set) -> Any:
        return self.again(self.use(set, ast.List(node.elts, ast.Load())), node)

    def visit_ListComp(self, node: ast.ListComp) -> Any:
        return consumed("list", node, self.unit, self.local, node)

    def visit_SetComp(self, node: ast.SetComp) -> Any:
        return consumed("set", node, self.unit, self.local, node)

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> Any:
        return consumed("generator", node, self.unit, self.local, node)

    def visit_Subscript(self, node: ast.Subscript, is_passing: bool = False) -> Any:
        if self._is_field(node.slice) and self.resolve(node.value) is MISSING:
            return ast.Attribute(self.visit(node.value), node.slice.value, node.ctx)  # type: ignore[attr-defined]
        if not (isinstance(node.slice, ast.Slice) and isinstance(node.ctx, ast.Load)):
            return self.generic_visit(node)
        bounds = [
            each or ast.Constant(None)
            for each in (node.slice.lower, node.slice.upper, node.slice.step)
        ]
        constants = []
        for each in bounds:
            try:
                constants.append(self._constant(each))
            except ValueError:
                constants.append(...)
        sliced = sequences.slicer(tuple(constants), is_passing)
        return self.use(sliced, *map(self.visit, (node.value, *bounds)))

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        sides = node.body, node.orelse
        if len({len(each.elts) for each in sides if isinstance(each, ast.Tuple)}) > 1:
            longer = max(("body", "orelse"), key=lambda side: len(getattr(node, side).elts))
            setattr(node, longer, self.use(tuple, ast.List(getattr(node, longer).elts, ast.Load())))
        return self.generic_visit(node)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> Any:
        """Numba loses a value that is named and then used, unless it comes out of a branch."""
        node.value = ast.IfExp(self.unit.inject(True), self.visit(node.value), ast.Constant(None))
        return node

    def visit_Compare(self, node: ast.Compare) -> Any:
        for place, (operation, right) in enumerate(zip(node.ops, node.comparators)):
            if isinstance(operation, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Set):
                if not has_star(right.elts):
                    node.comparators[place] = ast.Tuple(right.elts, ast.Load())
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> Any:
        if self.is_empty(node):
            return self.use(empty)
        if (new := self.calls.replaced(node)) is not None:
            return self.again(new, node)
        if getattr(node.func, "attr", None) == "extend":  # a list's own items may be read meanwhile
            node.args = [
                self.use(list, each) if isinstance(each, ast.GeneratorExp) else each
                for each in node.args
            ]
        if has_star(node.args):
            node.args = [ast.Starred(self.calls.all_arguments(node), ast.Load())]
        if not isinstance(self.resolve(node.func), type):
            node.func = self.visit(node.func)
        node.args, node.keywords = (
            list(map(self.visit, node.args)),
            list(map(self.visit, node.keywords)),
        )
        self.calls.adapt_arguments(node)
        return node
