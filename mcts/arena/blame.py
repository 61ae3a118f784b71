"""Tells a fault of the rules from a fault of the agent that was calling them."""

import contextlib
import inspect
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from mcts.agents.tree_search import MCTS
from mcts.errors import InputError, RulesError
from mcts.game import Game, Move, State, is_over, player_count
from mcts.origins import is_built_in, is_ours
from mcts.stalls import rules_codes, rules_frame

# A search with none of the user's code but the rules. If it fails too, they are at fault.
TRIAL = MCTS(seconds=0.5)
_TRACE_SECONDS = 10.0


def is_rules_fault(error: BaseException, game: Game, state: State) -> bool:
    """Whether an error in an agent's search of `state` surely came from the rules."""
    if isinstance(error, RulesError):
        return True
    call = None if is_built_in(game) else rules_frame(_frames(error), [game])
    return call is not None and is_fair_call(call, game, state)


def may_be_rules_fault(error: BaseException, game: Game) -> bool:
    """Whether it came from the user's rules, or from compiled code, which leaves no frames."""
    frames = _frames(error)
    is_native = is_ours(frames[-1].f_code.co_filename) and not isinstance(error, InputError)
    return not is_built_in(game) and (is_native or rules_frame(frames, [game]) is not None)


def _frames(error: BaseException) -> list[FrameType]:
    return [frame for frame, _ in traceback.walk_tb(error.__traceback__)]


def is_fair_call(call: FrameType, game: Game, sample: State) -> bool:
    """Whether the rules were given what they must be able to take. `sample` is a real state."""
    if call.f_back and is_ours(call.f_back.f_code.co_filename):
        return True
    with contextlib.suppress(Exception):
        names, _, _, values = inspect.getargvalues(call)
        _, state, *rest = (values[name] for name in names)
        is_alike = not isinstance(sample, tuple) or len(state) == len(sample)
        return type(state) is type(sample) and is_alike and _is_allowed(call, game, state, rest)
    return False


def _is_allowed(call: FrameType, game: Game, state: State, rest: list[Move]) -> bool:
    match call.f_code.co_name:
        case "legal_moves":
            return True
        case "play":
            return rest[0] in list(game.legal_moves(state))
        case "reward":
            return is_over(game, state) and rest[0] in range(player_count(game))
        case "player":
            return not is_over(game, state)
    return False


@contextlib.contextmanager
def tracing(game: Game, sample: State, tell: Callable[[str | None], None]) -> Iterator[None]:
    """Tell of each fair call of the rules as it starts, and None as it ends, for a few seconds."""
    deadline, running = time.monotonic() + _TRACE_SECONDS, None
    codes = rules_codes([game])

    def on_event(frame: FrameType, event: str, _: Any) -> None:
        nonlocal running
        if event == "call" and running is None and frame.f_code in codes:
            if time.monotonic() > deadline:
                raise _Enough
            running = frame
            tell(place_of(frame) if is_fair_call(frame, game, sample) else None)
        elif event == "return" and frame is running:
            running = None
            tell(None)

    sys.setprofile(on_event)
    try:
        with contextlib.suppress(_Enough, Exception, SystemExit):
            yield
    finally:
        sys.setprofile(None)


def place_of(call: FrameType) -> str:
    return f"{call.f_code.co_filename}, line {call.f_lineno}: {call.f_code.co_name}()"


class _Enough(BaseException):
    pass
