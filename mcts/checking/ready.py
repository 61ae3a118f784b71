"""The short check that runs before a game is first used."""

import collections
import contextlib
import weakref
from typing import Any

from mcts.checking.inspection import Effort, Inspection
from mcts.errors import InputError
from mcts.game import Game
from mcts.game.adapter import Adapted, Habits, adapted
from mcts.game.sampling import is_sampled
from mcts.specs.loading import load_game, spec_of
from mcts.support.origins import is_built_in

_QUICK = Effort(20, 40, 1500, 0.08)
_REMEMBERED_GAMES = 16

# For each class: what was seen with each of the settings that have passed.
_passed: weakref.WeakKeyDictionary[type, dict[str, Habits]] = weakref.WeakKeyDictionary()
# The latest games, by id, as they were given and as they are played.
_ready: collections.OrderedDict[int, tuple[Game, Game]] = collections.OrderedDict()


def habits_of(game: Game) -> Habits:
    """What a few random games show. Rules that break in them are refused."""
    if isinstance(game, Adapted):
        return game.habits
    known, spec = _passed.setdefault(type(game), {}), spec_of(game)
    if spec not in known:
        inspection = Inspection(game, 0)
        effort = Effort(0, 1, _QUICK.plies, _QUICK.seconds) if is_built_in(game) else _QUICK
        with contextlib.closing(inspection.problems(effort)) as problems:
            if problem := next(problems, None):
                raise InputError(f"{type(game).__name__}: {problem}")
        known[spec] = inspection.habits()
    return known[spec]


def _is_ready_made(game: Game) -> bool:
    return is_built_in(game) and not is_sampled(game)


def ready_game(game: Any) -> Game:
    """A game or its spec, loaded, checked, and adapted if need be."""
    if isinstance(game, Adapted) or (hasattr(game, "legal_moves") and _is_ready_made(game)):
        return game
    if entry := _ready.get(id(game)):
        return entry[1]
    game = load_game(game)
    if _is_ready_made(game):
        return game
    _ready[id(game)] = _, ready = game, adapted(game, habits_of(game))
    if len(_ready) > _REMEMBERED_GAMES:
        _ready.popitem(last=False)
    return ready
