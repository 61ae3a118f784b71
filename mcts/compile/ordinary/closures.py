"""Turns inner functions into outer ones, which are passed the variables that they use."""

import ast
from typing import Any

from mcts.compile.ordinary.unit import (
    Substitute,
    Unit,
    assign,
    locals_of,
    name,
    names_in,
    own_nodes,
    parameters_of,
)
from mcts.compile.sources import first_line

_COMPREHENSIONS = ast.ListComp | ast.SetComp | ast.GeneratorExp


class UniqueTargets(ast.NodeTransformer):
    """Gives each comprehension's variables names of their own."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit

    def generic_visit(self, node: Any) -> Any:
        node = super().generic_visit(node)
        if isinstance(node, _COMPREHENSIONS):
            own = names_in(*(each.target for each in node.generators))
            first, node.generators[0].iter = node.generators[0].iter, ast.Constant(None)
            node = Substitute(**{each: self._unit.fresh(each) for each in own}).visit(node)
            node.generators[0].iter = first
        return node


def _as_definition(node: ast.AST) -> ast.FunctionDef | None:
    match node:
        case ast.FunctionDef(decorator_list=[]):
            return node
        case ast.Assign([ast.Name(title)], ast.Lambda(arguments, body)):
            definition = ast.FunctionDef(title, arguments, [ast.Return(body)], [])  # type: ignore[call-overload]
            return ast.fix_missing_locations(ast.copy_location(definition, node))
    return None


def lift_inner_functions(function: ast.FunctionDef, unit: Unit) -> None:
    found = [(node, made) for node in own_nodes(function) if (made := _as_definition(node))]
    inner = {each.name: each for _, each in found}
    is_simple = all(
        not (d.args.vararg or d.args.kwarg or d.args.posonlyargs) for d in inner.values()
    )
    if not found or len(inner) < len(found) or not is_simple:
        return
    _box_nonlocals(function, list(inner.values()))
    outer = locals_of(function) - inner.keys()
    free = {title: names_in(*each.body) - locals_of(each) for title, each in inner.items()}
    captured = {title: names & outer for title, names in free.items()}
    for _ in inner:  # with those of the inner functions that each calls
        for title in inner:
            captured[title] |= {v for other in free[title] & inner.keys() for v in captured[other]}
    if any(captured[title] & locals_of(each) for title, each in inner.items()):
        return
    titles = {title: unit.fresh(title) for title in inner}
    calls = _Calls(
        {k: (titles[k], sorted(captured[k]), parameters_of(v)) for k, v in inner.items()},
        [n for n, _ in found],
        unit,
    )
    calls.generic_visit(function)
    for title, each in inner.items():
        calls.generic_visit(each)
        each.seen_as = title, first_line(each)  # type: ignore[attr-defined]
        each.name = titles[title]
        each.args.args[:0] = map(ast.arg, sorted(captured[title]))
        unit.waiting.append(ast.fix_missing_locations(each))


class _Calls(ast.NodeTransformer):
    def __init__(
        self, lifted: dict[str, tuple[str, list[str], list[str]]], gone: list[ast.AST], unit: Unit
    ) -> None:
        self._lifted, self._gone, self._unit = lifted, gone, unit

    def visit(self, node: Any) -> Any:
        if any(node is each for each in self._gone):
            return ast.copy_location(ast.Pass(), node)
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in self._lifted:
            title, captured, _ = self._lifted[node.func.id]  # type: ignore[attr-defined]
            node.func, node.args = name(title), [*map(name, captured), *node.args]
        elif isinstance(node, ast.Name) and node.id in self._lifted:  # as in `key=distance`
            title, captured, own = self._lifted[node.id]
            own = [self._unit.fresh() for _ in own[:1]]
            body = ast.Call(name(title), list(map(name, captured + own)), [])
            arguments = ast.arguments([], list(map(ast.arg, own)), None, [], [], None, [])
            return ast.copy_location(ast.Lambda(arguments, body), node)
        return self.generic_visit(node)


def _box_nonlocals(function: ast.FunctionDef, inner: list[ast.FunctionDef]) -> None:
    """A variable that an inner function sets becomes a list of one item."""
    shared = {
        v for each in inner for n in own_nodes(each) if isinstance(n, ast.Nonlocal) for v in n.names
    }
    for variable in shared:
        users = [
            each for each in inner if variable not in locals_of(each) or _declares(each, variable)
        ]
        first = next((s for s in function.body if variable in names_in(s) and s not in inner), None)
        is_plain = isinstance(first, ast.Assign) and ast.unparse(first.targets[0]) == variable
        for each in (*users, function):
            each.body = [s if s in inner else _Boxed(variable).visit(s) for s in each.body]
        if variable in parameters_of(function):
            function.body.insert(0, assign(variable, ast.List([name(variable)], ast.Load())))
        elif is_plain and isinstance(first, ast.Assign):
            first.targets[0] = name(variable, True)
            first.value = ast.List([first.value], ast.Load())


def _declares(function: ast.FunctionDef, variable: str) -> bool:
    return any(isinstance(n, ast.Nonlocal) and variable in n.names for n in own_nodes(function))


class _Boxed(ast.NodeTransformer):
    def __init__(self, variable: str) -> None:
        self._variable = variable

    def visit_Name(self, node: ast.Name) -> Any:
        boxed = ast.Subscript(name(node.id), ast.Constant(0), node.ctx)
        return ast.copy_location(boxed, node) if node.id == self._variable else node

    def visit_Nonlocal(self, node: ast.Nonlocal) -> Any:
        node.names = [each for each in node.names if each != self._variable]
        return node if node.names else ast.copy_location(ast.Pass(), node)
