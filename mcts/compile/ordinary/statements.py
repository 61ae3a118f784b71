"""Rewrites the statements of a user's function into those that numba supports."""

import ast
from typing import Any

import numpy as np

from mcts.compile.examples import RETURNED
from mcts.compile.layouts import Like, contains
from mcts.compile.ordinary import arrays, sequences
from mcts.compile.ordinary.expressions import Expressions, has_star
from mcts.compile.ordinary.patterns import as_branches
from mcts.compile.ordinary.primitives import as_seen, truncated, uniform
from mcts.compile.ordinary.unit import (
    Unit,
    assign,
    name,
    names_in,
    own_nodes,
    parameters_of,
    template,
)

_FILLING = ("append", "extend", "insert", "add", "update", "appendleft")


class Statements(Expressions):
    def __init__(self, unit: Unit, function: ast.FunctionDef) -> None:
        super().__init__(unit, function)
        nodes = list(own_nodes(function))
        calls = [n for n in nodes if isinstance(n, ast.Attribute) and n.attr in _FILLING]
        self._filled = {getattr(each.value, "id", None) for each in calls}
        self._lists: set[str] = set()  # the variables that have been given a new list
        self._surely_set = set(parameters_of(function))

    def rewritten(self) -> ast.FunctionDef:
        function, widened = self.function, []
        for each in parameters_of(function):
            if (seen := self._seen(each)) and contains(seen, "items"):
                widened.append(
                    assign(each, self.use(as_seen, self.unit.inject(Like(seen)), name(each)))
                )
        for node in ast.walk(function.args):
            if isinstance(node, ast.arg):
                node.annotation = None
        function.returns, function.decorator_list = None, []
        function.body = widened + self._all(function.body)
        return ast.fix_missing_locations(function)

    def _all(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        outer, found = self._surely_set, []
        for each in statements:
            targets = each.targets if isinstance(each, ast.Assign) else []
            new = self.visit(each)
            found += new if isinstance(new, list) else [new]
            self._surely_set = self._surely_set | names_in(*targets, context=ast.Store)
        self._surely_set = outer
        return found

    def _instead(self, statements: list[ast.stmt], old: ast.stmt) -> list[ast.stmt]:
        self.local |= names_in(*statements, context=ast.Store)
        return self._all([ast.fix_missing_locations(ast.copy_location(s, old)) for s in statements])

    def _seen(self, variable: str) -> Any:
        """Its layout in the examples."""
        if self.unit.examples and (place := getattr(self.function, "seen_as", None)):
            return self.unit.examples.of_local(
                (self.unit.function.__code__.co_filename, *place), variable
            )
        return None

    def _as_seen(self, variable: str, value: ast.expr) -> ast.expr:
        """A value for this variable, with the type that it cannot show by itself."""
        if isinstance(value, ast.IfExp):
            value.test = self.visit(value.test)
            value.body, value.orelse = (
                self._as_seen(variable, v) for v in (value.body, value.orelse)
            )
            return value
        if isinstance(value, ast.List) or self.resolve(getattr(value, "func", value)) is list:
            self._lists.add(variable)
        nodes = list(ast.walk(value))
        has_none = any(isinstance(n, ast.Constant) and n.value is None for n in nodes)
        is_new = any(isinstance(n, ast.List | ast.ListComp) for n in nodes)
        is_vague = any(isinstance(n, ast.expr) and self.is_empty(n) for n in nodes) or (
            has_none and is_new
        )
        has_tuple = any(isinstance(n, ast.Tuple) for n in nodes)
        seen = self._seen(variable) if is_vague or has_tuple else None
        if seen and (is_vague or contains(seen, "items")):
            return self.use(as_seen, self.unit.inject(Like(seen)), self.visit(value))
        if self.is_empty(value) and variable in self._filled:  # numba learns it from those calls
            return (
                value
                if self.resolve(getattr(value, "func", value)) is set
                else ast.List([], ast.Load())
            )
        return self.visit(value)

    # Assignments

    def visit_Assign(self, node: ast.Assign) -> Any:
        target, value = node.targets[0], node.value
        if len(node.targets) == 1 and isinstance(target, ast.Name):
            node.value = self._as_seen(target.id, value)
            return node
        if isinstance(target, ast.Tuple | ast.List) and len(node.targets) == 1:
            if has_star(target.elts):
                return self._instead(self._unpacking(target.elts, value), node)
            if (
                isinstance(value, ast.Tuple)
                and len(value.elts) == len(target.elts)
                and not has_star(value.elts)
            ):
                value.elts = [
                    self._as_seen(getattr(t, "id", ""), v) for t, v in zip(target.elts, value.elts)
                ]
                node.targets = [self.visit(target)]
                return node
            node.value = self.use(sequences.iterable, value)
        return self.generic_visit(node)

    def _unpacking(self, targets: list[ast.expr], value: ast.expr) -> list[ast.stmt]:
        star = next(place for place, each in enumerate(targets) if isinstance(each, ast.Starred))
        whole, after = self.unit.fresh(), star + 1 - len(targets)
        lines = [
            "whole = VALUE",
            f"if len(whole) < {len(targets) - 1}: raise ValueError('not enough values to unpack')",
        ]
        is_rest_read = names_in(targets[star]) & names_in(self.function, context=ast.Load)
        for place in (each for each in range(len(targets)) if each != star or is_rest_read):
            part = f"whole[{place if place < star else place - len(targets)}]"
            lines.append(
                f"T{place} = " + (f"list(whole[{star}:{after or ''}])" if place == star else part)
            )
        named = {
            f"T{place}": getattr(each, "value", each) if place == star else each
            for place, each in enumerate(targets)
        }
        return template("\n".join(lines), whole=whole, VALUE=value, **named)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        return self._instead([assign(node.target, node.value) if node.value else ast.Pass()], node)

    def visit_Return(self, node: ast.Return) -> Any:
        node.value = node.value and self._as_seen(RETURNED, node.value)
        return node

    def visit_Expr(self, node: ast.Expr) -> Any:
        match node.value:
            case ast.Constant():  # a docstring
                return ast.Pass()
            case ast.YieldFrom(items):
                return self._instead(
                    template("for x in ITEMS: yield x", x=self.unit.fresh(), ITEMS=items), node
                )
            case ast.Call(function, [owner, ast.Constant(str(field)), value]) if (
                self.resolve(function) is object.__setattr__
            ):
                return self._instead(
                    [assign(ast.Attribute(owner, field, ast.Store()), value)], node
                )
        return self.generic_visit(node)

    # Errors keep their class, and their message as it is written.

    def _message(self, node: ast.expr) -> ast.expr:
        return node if isinstance(node, ast.Constant) else ast.Constant(ast.unparse(node))

    def visit_Raise(self, node: ast.Raise) -> Any:
        if isinstance(node.exc, ast.Call):
            node.exc.args = list(map(self._message, node.exc.args))
        node.cause = None
        return node

    def visit_Assert(self, node: ast.Assert) -> Any:
        node.test, node.msg = self.visit(node.test), node.msg and self._message(node.msg)
        return node

    # Loops

    def visit_For(self, node: ast.For) -> Any:
        factors = self.calls.factors(node.iter)
        if factors and not node.orelse and not any(map(_breaks, node.body)):
            return self._instead(self._nested(node, factors), node)
        outer, self._surely_set = self._surely_set, self._surely_set | names_in(node.target)
        node.iter = self._walked(node.iter, node)
        node.target, node.body = self.visit(node.target), self._all(node.body)
        self._surely_set = outer
        node.orelse = self._all(node.orelse)
        return node

    def _nested(self, node: ast.For, factors: list[ast.expr]) -> list[ast.stmt]:
        wholes, items = ([self.unit.fresh() for _ in factors] for _ in range(2))
        body = [assign(node.target, ast.Tuple(list(map(name, items)), ast.Load())), *node.body]
        for whole, item in reversed(list(zip(wholes, items))):
            body = [ast.For(name(item, True), name(whole), body, [])]  # type: ignore[call-overload]
        return [*map(assign, wholes, factors), *body]

    def _walked(self, items: ast.expr, loop: ast.For) -> ast.expr:
        """What a loop goes through, in the cheapest form that gives the same items."""
        if isinstance(items, ast.List | ast.Tuple) and items.elts and not has_star(items.elts):
            return self.use(uniform, ast.Tuple(list(map(self.visit, items.elts)), ast.Load()))
        if (
            isinstance(items, ast.Subscript)
            and not hasattr(self.function, "seen_as")
            and not _changes_anything(loop)
        ):
            return self.visit_Subscript(items, is_passing=True)
        if isinstance(loop.target, ast.Tuple) and (mask := self._mask_of(items)):
            return self.use(arrays.cells, self.use(arrays.as_array, self.visit(mask)))
        if isinstance(items, ast.Name | ast.Attribute):
            return self.use(sequences.looped, self.visit(items))
        return self.visit(items)

    def _mask_of(self, items: ast.expr) -> ast.expr | None:
        """In `np.argwhere(mask)`, its `.tolist()`, or `zip(*np.nonzero(mask))`."""
        match items:
            case ast.Call(ast.Attribute(inner, "tolist"), []):
                return self._mask_of(inner)
            case ast.Call(function, [ast.Starred(ast.Call(inner, [mask]))]) if (
                self.resolve(function) is zip
            ):
                return mask if self.resolve(inner) in (np.nonzero, np.where) else None
            case ast.Call(function, [mask]) if self.resolve(function) is np.argwhere:
                return mask
        return None

    def visit_If(self, node: ast.If) -> Any:
        """Which moves are legal cannot be predicted, so their list is filled without a jump."""
        match node:
            case ast.If(
                test, [ast.Expr(ast.Call(ast.Attribute(ast.Name(items), "append"), [item]))], []
            ):
                is_inert = all(
                    isinstance(n, ast.Name | ast.Tuple | ast.Load) for n in ast.walk(item)
                )
                if items in self._lists and is_inert and names_in(item) <= self._surely_set:
                    lines = (
                        "kept = bool(TEST)\nitems.append(ITEM)\nCUT(items, len(items) - 1 + kept)"
                    )
                    parts = {
                        "kept": self.unit.fresh(),
                        "items": items,
                        "CUT": self.unit.inject(truncated),
                    }
                    return self._instead(template(lines, TEST=test, ITEM=item, **parts), node)
        return self.generic_visit(node)

    def visit_Match(self, node: ast.Match) -> Any:
        return self._instead(as_branches(node, self.unit.fresh()), node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        return node  # one that could not be lifted is left to numba


def _breaks(node: ast.AST) -> bool:
    """Whether it has a `break` for the loop around it."""
    inside = node.orelse if isinstance(node, ast.For | ast.While) else ast.iter_child_nodes(node)
    return isinstance(node, ast.Break) or any(map(_breaks, inside))


def _changes_anything(loop: ast.For) -> bool:
    """For a loop of a comprehension, whose only list that grows is its own."""
    return any(
        isinstance(node, ast.Yield)
        or (
            isinstance(node, ast.Call)
            and getattr(node.func, "attr", "append") not in ("append", "add")
        )
        for each in loop.body
        for node in ast.walk(each)
    )
