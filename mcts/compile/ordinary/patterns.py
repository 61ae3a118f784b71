"""Turns a `match` of values and tuples into a chain of `if`."""

import ast
from typing import Any

from numba import TypingError

from mcts.compile.ordinary.unit import assign, expression, name


def as_branches(node: ast.Match, subject: str) -> list[ast.stmt]:
    rest: list[ast.stmt] = []
    for case in reversed(node.cases):
        test = _all([_test(case.pattern, name(subject)), *filter(None, [case.guard])])
        branch = ast.If(test, case.body, rest)
        rest = [ast.copy_location(branch, case.pattern)]
    return [assign(subject, node.subject), *rest]


def _all(tests: list[Any]) -> ast.expr:
    return ast.BoolOp(ast.And(), tests) if len(tests) > 1 else tests[0]


def _test(pattern: ast.pattern, value: ast.expr) -> ast.expr:
    match pattern:
        case ast.MatchValue(wanted):
            return expression("A == B", A=value, B=wanted)
        case ast.MatchSingleton(wanted):
            return expression(
                "A is B" if wanted is None else "A == B", A=value, B=ast.Constant(wanted)
            )
        case ast.MatchOr(choices):
            return ast.BoolOp(ast.Or(), [_test(each, value) for each in choices])
        case ast.MatchAs(inner, bound):
            test = _test(inner, value) if inner else ast.Constant(True)
            return (
                _all([test, expression("(x := A) is None or True", x=bound, A=value)])
                if bound
                else test
            )
        case ast.MatchSequence(parts):
            tests = [_test(part, expression(f"A[{at}]", A=value)) for at, part in enumerate(parts)]
            return _all([expression(f"A is not None and len(A) == {len(parts)}", A=value), *tests])
    raise TypingError("a pattern cannot be compiled")
