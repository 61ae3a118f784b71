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
from mcts.errors import InputError
from mcts.game import Game, State, is_over, player_count
from mcts.game.hashing import hash_of
from mcts.game.moves import rank_of
from mcts.game.stalls import code_name, rules_codes, rules_frame
from mcts.support.origins import is_built_in, is_ours

# A search with none of the user's code but the rules. If it fails too, they are at fault.
TRIAL = MCTS(seconds=0.5)
_TRACE_SECONDS = 10.0
_RECURSION = 100  # frames


def failed_call(error: BaseException, game: Game) -> FrameType | None:
    """The call of the user's rules that an error came out of."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    call = None if is_built_in(game) else rules_frame(frames, [game])
    # An agent that recurses without end may just happen to run out of stack in the rules.
    if call and isinstance(error, RecursionError) and frames.index(call) > _RECURSION:
        return None
    return call


def is_from_us(call: FrameType) -> bool:
    """Our search gives the rules only real states and legal moves."""
    return call.f_back is not None and is_ours(call.f_back.f_code.co_filename)


def looks_fair(call: FrameType, game: Game, is_real: Callable[[State], bool]) -> bool:
    """Whether the rules were given what they must be able to take."""
    with contextlib.suppress(Exception):
        names, _, _, values = inspect.getargvalues(call)
        _, state, *rest = (values[name] for name in names)
        if not is_real(state):
            return False
        match call.f_code.co_name:
            case "play" | "probability" | "move_name":
                return rank_of(rest[0], list(game.legal_moves(state))) is not None
            case "reward" | "score":
                return is_over(game, state) and _is_player(game, rest[0])
            case "heuristic" | "score_bounds" | "banked":
                return not is_over(game, state) and _is_player(game, rest[0])
            case "player":
                return not is_over(game, state)
        return True
    return False


def _is_player(game: Game, player: Any) -> bool:
    return player in getattr(game, "seat_names", range(player_count(game)))


def place_of(call: FrameType) -> str:
    return f"{call.f_code.co_filename}, line {call.f_lineno}: {call.f_code.co_name}()"


class Trace:
    """Follows an agent's calls of the rules, and which states come by legal moves from a real one.

    `tell` is given the place of each fair call as it starts, and None as it ends.
    """

    def __init__(self, game: Game, state: State, tell: Callable[[str | None], Any]) -> None:
        self._game, self._tell, self._codes = game, tell, rules_codes([game])
        self._real = {_identity(state), _identity(game.initial_state())}
        self._running: FrameType | None = None
        self.is_last_fair = self.has_failed = False

    @contextlib.contextmanager
    def following(self) -> Iterator[None]:
        """For a few seconds at most. Errors are swallowed; those of the rules are noted."""
        self._deadline = time.monotonic() + _TRACE_SECONDS
        sys.setprofile(self._on_event)
        try:
            yield
        except (Exception, SystemExit, _Enough) as error:
            sys.setprofile(None)
            is_real = not isinstance(error, _Enough)
            self.has_failed = is_real and failed_call(error, self._game) is not None
        finally:
            sys.setprofile(None)

    def _on_event(self, frame: FrameType, event: str, result: Any) -> None:
        if event == "call" and self._running is None and code_name(frame.f_code) in self._codes:
            if time.monotonic() > self._deadline:
                raise _Enough
            self._running = frame
            self.is_last_fair = looks_fair(frame, self._game, lambda s: _identity(s) in self._real)
            self._tell(place_of(frame) if self.is_last_fair else None)
        elif event == "return" and frame is self._running:
            if self.is_last_fair and frame.f_code.co_name in ("play", "determinise"):
                self._real.add(_identity(result))
            self._running = None
            self._tell(None)


def _identity(state: State) -> int:
    try:
        return hash_of(state)
    except InputError:
        return id(state)


class _Enough(BaseException):
    pass
