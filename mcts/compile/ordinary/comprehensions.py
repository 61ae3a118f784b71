"""Turns a comprehension, and the function that consumes it, into one function with loops."""

import ast
import copy
from typing import Any

from mcts.compile.ordinary.unit import (
    Substitute,
    Unit,
    call,
    name,
    names_in,
    parameters_of,
    template,
)
from mcts.native.memory import present

_BEST = (
    "best = best_key = None",
    "item = ITEM\nkey = KEY\n"
    "if best_key is None or key {} PRESENT(best_key): best, best_key = item, key",
    "if best_key is None: OTHERWISE\nreturn PRESENT(best)",
)
# What comes before the loops, inside them, and after them.
_CONSUMERS = {
    "any": ("", "if ITEM: return True", "return False"),
    "all": ("", "if not ITEM: return False", "return True"),
    "sum": ("total = START", "total = total + ITEM", "return total"),
    "prod": ("total = START", "total = total * ITEM", "return total"),
    "list": ("items = []", "items.append(ITEM)", "return items"),
    "set": ("items = set()", "items.add(ITEM)", "return items"),
    "min": (_BEST[0], _BEST[1].format("<"), _BEST[2]),
    "max": (_BEST[0], _BEST[1].format(">"), _BEST[2]),
    "fold": ("total = START", "item = ITEM\ntotal = STEP", "return total"),
    "reduce": (
        "best = None",
        "item = ITEM\nif best is None: best = item\nelse:\n total = PRESENT(best)\n best = STEP",
        "if best is None: OTHERWISE\nreturn PRESENT(best)",
    ),
    "next": ("", "return ITEM", "OTHERWISE"),
    "generator": ("", "yield ITEM", ""),
}
_WHEN_EMPTY = {"next": "raise StopIteration"}


def over(iterable: ast.expr, unit: Unit) -> Any:
    """The same as a comprehension."""
    if isinstance(iterable, ast.GeneratorExp):
        return iterable
    item = unit.fresh()
    return ast.GeneratorExp(name(item), [ast.comprehension(name(item, True), iterable, [], 0)])


def applied(function: ast.expr | None, *arguments: ast.expr) -> ast.expr:
    """A call, with a lambda's body in its place. The arguments are names."""
    if function is None or (isinstance(function, ast.Constant) and function.value is None):
        return arguments[0]
    if isinstance(function, ast.Lambda):
        replacements = dict(zip(parameters_of(function), arguments))
        return Substitute(**replacements).visit(copy.deepcopy(function.body))
    return call(function, *arguments)


def consumed(
    consumer: str, source: Any, unit: Unit, local: set[str], place: Any, **given: Any
) -> ast.expr:
    """`given` may hold the consumer's `start`, `step`, `key` and `default`."""
    own = {each: unit.fresh(each) for each in ("total", "items", "item", "key", "best", "best_key")}
    before, inside, after = _CONSUMERS[consumer]
    otherwise = _WHEN_EMPTY.get(consumer, f"raise ValueError('{consumer}() of an empty sequence')")
    after = after.replace("OTHERWISE", "return DEFAULT" if given.get("default") else otherwise)
    parts = own | {
        "ITEM": source.elt,
        "KEY": applied(given.get("key"), name(own["item"])),
        "STEP": applied(given.get("step"), name(own["total"]), name(own["item"])),
        "START": given.get("start") or ast.Constant(int(consumer == "prod")),
        "DEFAULT": given.get("default"),
        "PRESENT": unit.inject(present),
    }
    body = template(inside, **parts)
    for clause in reversed(source.generators):
        for test in reversed(clause.ifs):
            body = [ast.If(test, body, [])]
        body = [ast.For(clause.target, clause.iter, body, [])]  # type: ignore[call-overload]
    body = [*template(before, **parts), *body, *template(after, **parts)]
    captured = sorted(names_in(*body, context=ast.Load) & local)
    definition = unit.define(unit.fresh(consumer), captured, body, place)
    return call(name(definition.name), *map(name, captured))
