"""The words of UGI, the Universal Game Interface of cutegames, and of UCI, which it comes from."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from mcts.errors import InputError, require_int
from mcts.game import Game
from mcts.game.hiding import is_hidden
from mcts.search.turns import Clock

AUTHOR = "id author mcts-arena"
_SCORE = re.compile(r" score (cp|mate) ([-+]?\d{1,9})\b")
_NODES = re.compile(r" nodes (\d{1,15})\b")
_OPTION = re.compile(r"option\s+name\s+(.+?)(?:\s+type\s|$)")
_MOST_CENTIPAWNS = 2000


class Protocol(NamedTuple):
    name: str
    sides: Sequence[str]  # what `go` calls each seat


PROTOCOLS = {
    "ugi": Protocol("ugi", tuple(f"p{seat}" for seat in range(1, 9))),
    "uci": Protocol("uci", ("w", "b")),
}


def word(name: str) -> str:
    """A move's name as one word."""
    return "".join(name.split())


def milliseconds(seconds: float) -> int:
    return max(1, int(seconds * 1000 + 1e-6))


def game_clock(protocol: Protocol, clock: Clock) -> str:
    sides = list(zip(protocol.sides, clock.seats))
    times = [f"{side}time {milliseconds(left)}" for side, left in sides]
    return " ".join(times + [f"{side}inc {round(1000 * clock.increment)}" for side, _ in sides])


def declared_options(lines: Sequence[str]) -> list[str]:
    return [found[1] for found in map(_OPTION.match, lines) if found]


def require_in_range(lines: Sequence[str], option: str, value: str) -> None:
    """Engines ignore a number outside the range that they declare, and say nothing."""
    spin = re.compile(rf"option name {re.escape(option)} type spin .*min (-?\d+) max (-?\d+)")
    for found in filter(None, map(spin.match, lines)):
        number = int(value) if re.fullmatch(r"-?\d{1,18}", value) else value
        require_int(f"the engine's option {option}", number, int(found[1]), int(found[2]))


def score(value: float) -> str:
    """A value in [0, 1] as centipawns, on the Elo scale."""
    odds = max(value, 1e-9) / max(1 - value, 1e-9)
    return (
        f"score cp {max(-_MOST_CENTIPAWNS, min(round(400 * math.log10(odds)), _MOST_CENTIPAWNS))}"
    )


def reported(lines: Sequence[str]) -> tuple[int, float | None]:
    """The nodes and the value that an engine last reported."""
    infos = [
        line.partition(" string ")[0]
        for line in reversed(lines)
        if line.startswith("info") and (" multipv " not in line or " multipv 1 " in line)
    ]
    nodes, scored = (next(filter(None, map(key.search, infos)), None) for key in (_NODES, _SCORE))
    count = int(nodes[1]) if nodes else 0
    if scored is None:
        return count, None
    if scored[1] == "mate":
        return count, float(int(scored[2]) > 0)
    return count, 0.5 + math.tanh(int(scored[2]) * math.log(10) / 800) / 2


def require_full_view(game: Game) -> None:
    if is_hidden(game):
        raise InputError(
            f"an engine is told every move, which would show what {type(game).__name__} hides"
        )
