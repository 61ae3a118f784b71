"""One function of the user's, with the functions that are split off it as it is rewritten."""

import ast
import builtins
import contextlib
import copy
import itertools
from collections.abc import Iterator
from types import ModuleType
from typing import Any

MISSING: Any = object()
_SCOPES = (
    ast.FunctionDef | ast.Lambda | ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
)


def name(text: str, is_stored: bool = False) -> ast.Name:
    return ast.Name(text, ast.Store() if is_stored else ast.Load())


def call(function: ast.expr, *arguments: ast.expr) -> ast.Call:
    return ast.Call(function, list(arguments), [])


def assign(target: str | ast.expr, value: ast.expr) -> ast.Assign:
    return ast.Assign([name(target, True) if isinstance(target, str) else target], value)


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Those below it, down to and with any that has a scope of its own."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, _SCOPES):
            yield from own_nodes(child)


def names_in(*nodes: ast.AST, context: type = ast.expr_context) -> set[str]:
    found = (each for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name))
    return {each.id for each in found if isinstance(each.ctx, context)}


def parameters_of(function: ast.FunctionDef | ast.Lambda) -> list[str]:
    return [each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)]


def locals_of(function: ast.FunctionDef) -> set[str]:
    nodes = list(own_nodes(function))
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    defined = {n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.MatchAs) and n.name}
    return {*parameters_of(function), *stored, *defined}


class Substitute(ast.NodeTransformer):
    """Replaces names by other names, or by expressions."""

    def __init__(self, **replacements: Any) -> None:
        self._replacements = replacements

    def visit_Name(self, node: ast.Name) -> Any:
        new = self._replacements.get(node.id, node)
        return (
            ast.copy_location(ast.Name(new, node.ctx), node)
            if isinstance(new, str)
            else copy.deepcopy(new)
        )


def template(text: str, **replacements: Any) -> list[ast.stmt]:
    """Statements that take the place of whatever they are put in."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        for attribute in ("lineno", "col_offset", "end_lineno", "end_col_offset"):
            vars(node).pop(attribute, None)
    return Substitute(**replacements).visit(tree).body


def expression(text: str, **replacements: Any) -> ast.expr:
    return template(text, **replacements)[0].value  # type: ignore[attr-defined]


class Unit:
    def __init__(self, function: Any, examples: Any) -> None:
        self.function, self.examples = function, examples
        self.space = dict(function.__globals__)
        for free, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
            with contextlib.suppress(ValueError):  # an empty cell
                self.space[free] = cell.cell_contents
        self.waiting: list[ast.FunctionDef] = []
        self._numbers = itertools.count()

    def fresh(self, stem: str = "it") -> str:
        return f"{stem}_{next(self._numbers)}_"

    def inject(self, value: Any) -> ast.Name:
        """A global with this value."""
        self.space[text := self.fresh("given")] = value
        return name(text)

    def define(
        self, title: str, parameters: list[str], body: list[ast.stmt], place: Any
    ) -> ast.FunctionDef:
        """A new function, which will be rewritten in its turn."""
        arguments = ast.arguments(
            [], [ast.arg(each) for each in parameters], None, [], [], None, []
        )
        definition = ast.FunctionDef(title, arguments, body, [])  # type: ignore[call-overload]
        self.waiting.append(ast.fix_missing_locations(ast.copy_location(definition, place)))
        return definition

    def resolve(self, node: ast.AST, local: set[str]) -> Any:
        """What a global, or an attribute of a module or a class, stands for. Otherwise MISSING."""
        if isinstance(node, ast.Name) and node.id not in local:
            return self.space.get(node.id, vars(builtins).get(node.id, MISSING))
        if isinstance(node, ast.Attribute):
            if isinstance(owner := self.resolve(node.value, local), ModuleType | type):
                return getattr(owner, node.attr, MISSING)
        return MISSING
