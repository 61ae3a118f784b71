"""Loads the parts of a search, checks them against their interfaces, and sees what they need."""

import inspect
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Any

from mcts.checking.contents import Contents
from mcts.compile.bytecode import names_in
from mcts.errors import InputError, unknown
from mcts.game import Game
from mcts.native.marks import is_compiled
from mcts.search import interfaces
from mcts.search.fields import fields_of
from mcts.specs.loading import load
from mcts.specs.registry import (
    BACKUP,
    EXPANSION,
    FINAL,
    PLAYOUT,
    POLICY,
    STATISTIC,
    lookup,
    name_of,
)
from mcts.specs.signatures import require_signature
from mcts.support.origins import is_built_in, users_parts

NEEDS = ("squares", "prior", "amaf")

_INTERFACES: dict[str, type] = {
    POLICY: interfaces.TreePolicy,
    EXPANSION: interfaces.Expansion,
    PLAYOUT: interfaces.PlayoutPolicy,
    BACKUP: interfaces.Backup,
    STATISTIC: interfaces.Statistic,
    FINAL: interfaces.FinalRule,
}


def _methods(interface: type) -> dict[str, Any]:
    return {k: v for k, v in vars(interface).items() if inspect.isfunction(v) and k[0] != "_"}


_HOOKS = [name for name in _methods(interfaces.Statistic) if name != "prepare"]
PART_METHODS = tuple(
    {
        name: None
        for each in (*_INTERFACES.values(), interfaces.RootPolicy)
        for name in _methods(each)
    }
)


def load_part(kind: str, part: Any) -> Any:
    """A part of this kind, from a spec or an object. A root policy stands for a tree policy."""
    part = load(kind, part)
    if is_built_in(part) and lookup(kind, name_of(type(part))) is type(part):
        return part
    if isinstance(part, list):
        raise InputError(f"give one {kind}; a part brings others by listing them in its `needs`")
    is_root = kind == POLICY and is_root_policy(part)
    methods = _methods(interfaces.RootPolicy if is_root else _INTERFACES[kind])
    _require_methods(kind, part, methods)
    if is_root and hasattr(part, "choose") and not hasattr(part, "policy"):
        raise InputError(
            f"{type(part).__name__} has choose_at_root, so its `choose` would go unused; "
            "the other nodes are its `policy`'s"
        )
    for name, method in (_methods(interfaces.Statistic) | methods).items():
        names = list(inspect.signature(method).parameters)[1:]
        if name == "choose" and kind != PLAYOUT and not takes_descent(part):
            names.pop()
        require_signature(part, kind, name, names)
    _refuse_misspelt_hooks(part)
    fields_of(part)
    for need in _needs(part):
        if not isinstance(need, str):
            load_part(STATISTIC, need)
        elif need not in NEEDS:
            raise unknown(f"entry in the `needs` of {type(part).__name__}:", need, NEEDS)
    return part


def load_policy(policy: Any) -> Any:
    """The tree policy that a spec names. A policy object is checked and returned."""
    return load_part(POLICY, policy)


def _require_methods(kind: str, part: Any, methods: dict[str, Any]) -> None:
    required = [name for name, each in methods.items() if hasattr(each, "__isabstractmethod__")]
    choices = required or [name for name in methods if name not in ("prepare", "rank")]
    if not any(callable(getattr(part, name, None)) for name in choices):
        article, listed = "an" if kind[0] in "aeiou" else "a", "` or `".join(choices)
        name = getattr(part, "__name__", type(part).__name__)
        raise InputError(f"{name} is not {article} {kind}: it has no `{listed}` method")


def _refuse_misspelt_hooks(part: Any) -> None:
    for name in set(dir(type(part))) - set(_HOOKS):
        if name.startswith(("on_", "at_", "after_")) and get_close_matches(name, _HOOKS, 1, 0.75):
            raise unknown(f"hook of {type(part).__name__}:", name, _HOOKS)


def _needs(part: Any) -> tuple[Any, ...]:
    needs = getattr(part, "needs", ())
    return (needs,) if isinstance(needs, str) else tuple(needs)


def is_root_policy(part: Any) -> bool:
    return hasattr(part, "choose_at_root")


def takes_descent(chooser: Any) -> bool:
    """Whether its `choose` asks for a third argument."""
    parameters = list(inspect.signature(chooser.choose).parameters.values())
    return any(
        each.kind == each.POSITIONAL_OR_KEYWORD
        and (each.default is each.empty or each.name == "descent")
        for each in parameters[2:3]
    )


def prepared(part: Any, game: Game) -> Any:
    """A part as it runs on this game. Its `prepare` raises InputError if it cannot."""
    ready = part.prepare(game) if hasattr(part, "prepare") else part
    if ready is None and part is not None:
        raise InputError(f"{type(part).__name__}.prepare must return the part that will run")
    return ready


def is_statistic(part: Any) -> bool:
    return any(hasattr(part, name) for name in ("node_fields", *_HOOKS))


def with_needs(parts: Iterable[Any]) -> Iterator[Any]:
    """The parts, each after those that it needs, which may be names from NEEDS."""
    for part in parts:
        yield from () if isinstance(part, str) else with_needs(_needs(part))
        yield part


def runs_natively(part: Any, has_numbered_moves: bool) -> bool:
    """Whether compiled code can run this part itself.

    If it holds only a number for each of the game's moves, that would mislead a user's part.
    """
    own = [] if is_root_policy(part) and is_built_in(part) else users_parts(part)
    if not all(map(is_compiled, (part, *own))):
        return False
    if not (own and has_numbered_moves):
        return True
    names = {name for code in Contents(part).functions for name in names_in(code)}
    is_given_moves = hasattr(part, "on_move") or hasattr(part, "rank")
    return not (is_given_moves or names & {"move", "state", "game"})
