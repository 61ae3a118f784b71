"""Tells an agent of the user's as much about its turn as it asks for."""

import contextlib
import functools
import inspect
from collections.abc import Iterator
from typing import Any

from mcts.game import Game
from mcts.game.moves import bare
from mcts.search.turns import Turn
from mcts.support.origins import as_written


def ask(agent: Any, game: Game, turn: Turn) -> Any:
    """Call `search`, with each of `history`, `seconds` and `clock` that it has a parameter for."""
    named = _parameters(getattr(agent.search, "__func__", agent.search))
    seconds = turn.seconds(own := getattr(agent, "seconds", None))
    told: dict[str, Any] = {"history": tuple(map(bare, turn.history))} if "history" in named else {}
    for name, value in (("seconds", seconds), ("clock", turn.clock)):
        if name in named and (value is not None or named[name].default is inspect.Parameter.empty):
            told[name] = value
    with _budget_lowered(agent, own, seconds):
        if "seed" in named or any(each.kind is each.VAR_KEYWORD for each in named.values()):
            return agent.search(as_written(game), turn.state, seed=turn.seed, **told)
        return agent.search(as_written(game), turn.state, turn.seed, **told)


def follows_games(agent: Any) -> bool:
    return hasattr(agent, "start_game") or hasattr(agent, "end_game")


@functools.lru_cache(256)
def _parameters(search: Any) -> Any:
    return inspect.signature(search).parameters


@contextlib.contextmanager
def _budget_lowered(agent: Any, own: float | None, seconds: float | None) -> Iterator[None]:
    """An agent with a `seconds` attribute finds the time for this move there."""
    is_lowered = False
    if seconds != own and hasattr(agent, "seconds"):
        with contextlib.suppress(AttributeError):  # a property
            object.__setattr__(agent, "seconds", seconds)
            is_lowered = True
    try:
        yield
    finally:
        if is_lowered:
            object.__setattr__(agent, "seconds", own)
