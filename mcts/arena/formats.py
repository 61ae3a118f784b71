"""What the files of a run folder must look like."""

import itertools
import math
from collections.abc import Mapping
from types import FunctionType
from typing import Any

from mcts.arena.records import CAPPED, FINISHED, Record
from mcts.arena.schedule import table_size
from mcts.errors import InputError
from mcts.game import LARGEST_REWARD, MAX_PLAYERS
from mcts.stats.sprt import SPRT

FORMAT = 4

# A shape is a type, a list of one shape, a dict of shapes by key, or a function that tests a value.
_NAMED = {"name": str, "spec": str}
_GAME = _NAMED | {"players": lambda n: n in range(1, MAX_PLAYERS + 1), "opening_plies": int}
IDENTITY = {"code": dict, "data": str, "filled": dict}
_RECORD_KEYS = ("seats", "end", "detail", "forfeit", "opening_plies", "moves")
_RECORD_TYPES = (list, str, str | None, int | None, int, list)


def _is_range(span: Any) -> bool:
    is_pair = not _flaw(span, [int | float]) and len(span) == 2
    return is_pair and -math.inf < span[0] < span[1] < math.inf


def _is_test(numbers: Any) -> bool:
    try:
        return numbers is None or (not _flaw(numbers, [int | float]) and bool(SPRT.of(numbers)))
    except InputError:
        return False


def _optional(shape: Any) -> Any:
    return lambda value: value is None or not _flaw(value, shape)


_SECONDS = int | float | None
_FORMAT_3 = {
    "time_control": _optional(
        {"move_time": _SECONDS, "base": _SECONDS, "increment": float | int, "margin": float | int}
    ),
    "games": [{"openings": _optional({"count": int, "digest": str})}],
    "agents": [
        {"joined": lambda n: type(n) is int and n >= 0, "move_time": _SECONDS, "source": str | None}
    ],
}


def flaw_in_settings(settings: dict[str, Any]) -> str | None:
    is_first = settings["format"] == 1
    identity = {"code": str | None} if is_first else IDENTITY
    shape = {
        "kind": lambda kind: kind in ("match", "tournament"),
        "seed": int,
        "gauntlet": bool,
        "sprt": _is_test,
        "games": [_GAME | identity | ({} if is_first else {"reward_range": _optional(_is_range)})],
        "agents": [_NAMED | identity],
        "versions": [{"python": str}],
    } | ({} if is_first else {"files": dict})
    if flaw := _flaw(settings, shape) or (settings["format"] > 2 and _flaw(settings, _FORMAT_3)):
        return flaw
    joined = [agent.get("joined", 0) for agent in settings["agents"]]
    players = max(game["players"] for game in settings["games"] or [{"players": 2}])
    if joined.count(0) < table_size(players, len(joined)) or (
        settings["gauntlet"] and any(joined[:1])
    ):
        return "too few agents were there from the start"
    games, agents = ([each["name"] for each in settings[key]] for key in ("games", "agents"))
    is_duel = settings["kind"] == "match" or settings["sprt"]
    if not games or len(set(agents)) < max(2, len(agents)) or len(set(games)) < len(games):
        return "it needs a game and two agents, each with a name of its own"
    if is_duel and (len(games), len(agents)) != (1, 2):
        return "a match has one game and two agents"
    return None if settings["versions"] else "it has no versions"


def lacks_range(game: Mapping[str, Any]) -> bool:
    """Whether the game has none, so that its records hold its own units. Format 1 does not say."""
    return game.get("reward_range", ()) is None


def is_record(record: Record, number: int, games: Mapping[str, dict]) -> bool:
    """Written for speed, since a folder may hold millions."""
    try:
        game, names, forfeit = games[record["game"]], record["seats"], record["forfeit"]
        seats, rewards = game["players"], record["rewards"]
        if lacks_range(game):
            rewards = [abs(reward) / LARGEST_REWARD for reward in rewards]
        amounts = rewards, record["searches"], record["iterations"], record["seconds"]
        numbers = list(itertools.chain(*amounts))
        "".join(record["moves"] + names)  # fails unless all are text
        return (
            record["number"] == number
            and all(map(isinstance, map(record.__getitem__, _RECORD_KEYS), _RECORD_TYPES))
            and {len(names), *map(len, amounts)} == {seats}
            and min(numbers) >= 0
            and sum(numbers) < 1e18
            and max(rewards) <= 1
            and (forfeit is None) == (record["end"] in (FINISHED, CAPPED))
            and (forfeit is None or (0 <= forfeit < seats and len({*names}) >= min(seats, 2)))
        )
    except (KeyError, TypeError, OverflowError):
        return False


def fits(value: Any, shape: Any) -> bool:
    return not _flaw(value, shape)


def _flaw(value: Any, shape: Any, place: str = "it") -> str | None:
    if isinstance(shape, dict) and isinstance(value, dict):
        for key, inner in shape.items():
            if flaw := _flaw(value[key], inner, key) if key in value else f"{place} lacks {key}":
                return flaw
        return None
    if isinstance(shape, list) and isinstance(value, list):
        return next(filter(None, (_flaw(item, shape[0], place) for item in value)), None)
    if isinstance(shape, FunctionType):
        is_right = shape(value)
    else:
        is_right = not isinstance(shape, dict | list) and isinstance(value, shape)
    return None if is_right else f"{place} cannot be {value!r:.40}"
