"""Finds, over several games, players and rewards that follow another convention than ours."""

import contextlib
import random
import re
from collections.abc import Callable, Iterable
from typing import Any

from mcts.checking.laws import Seen
from mcts.game import CHANCE, Game, player_count, player_names
from mcts.game.sampling import played

_SURVEYED_PLIES = 200
_CHANCE_NAME = re.compile("chance|nature|dice|random", re.IGNORECASE)


def unknown_player(game: Game, seen: Seen) -> str:
    """What to do about a value of `player` that is no seat."""
    if (names := player_names(game)) is not None:
        return f"that is not in players = {names!r}; for chance, return mcts.CHANCE"
    players = [each for each in _survey(game, seen) if each != CHANCE or 0 not in seen.players]
    if dice := [each for each in players if _CHANCE_NAME.search(str(each))]:
        return f"if that is chance, return mcts.CHANCE, or add `chance_player = {dice[0]!r}`"
    if all(isinstance(each, int) for each in players) and min(players) == 0:
        fix = f"and this game has {player_count(game)}; set {_count(players)}"
    else:
        fix = f"unless the game names them: add {_names(players)}"
    return f"players count from 0, {fix}. Chance is no player: for that, return mcts.CHANCE"


def _survey(game: Game, seen: Seen) -> Iterable[Any]:
    state, rng = game.initial_state(), random.Random(0)
    with contextlib.suppress(Exception):
        for _ in range(_SURVEYED_PLIES):
            move = rng.choice(list(game.legal_moves(state)))
            seen.players[game.player(state)] = None
            state = played(game, state, move)
    return seen.players


def _count(players: list[int]) -> str:
    return f"`players = {max(players) + 1}`"


def _names(players: Iterable[Any]) -> str:
    shown = [str(each) if " " in repr(each) else repr(each) for each in players]
    return f"`players = ({', '.join(shown)}{',' * (len(shown) == 1)})` to the class"


def misread_players(game: Game, seen: Seen, mentions: Callable[[str], bool]) -> str | None:
    """`mentions` says whether the game's code uses a name."""

    def has_chance() -> bool:
        return seen.has_met_chance_itself or hasattr(game, "probability") or mentions("CHANCE")

    if (names := player_names(game)) is not None:
        if dice := [name for name in names if str(name).lower() in ("chance", "nature")]:
            return f"take {dice[0]!r} out of `players`, and add `chance_player = {dice[0]!r}`"
        if CHANCE in names and not hasattr(game, "chance_player") and has_chance():
            return (
                "a player is named -1, which is also mcts.CHANCE; let player() give another value "
                "for chance, and name it, as in `chance_player = 0`"
            )
        return None
    idle = [seat for seat in range(player_count(game)) if seat not in seen.players]
    if idle and CHANCE in seen.players and not has_chance() and len(seen.players) > 1:
        if idle == [1] and player_count(game) == 2:
            return (
                "player() gives -1, and player 1 never moves. If -1 is chance, return mcts.CHANCE "
                "and set `players = 1`. If it is an opponent, set `players = (0, -1)`"
            )
        return (
            f"player() gives -1, and player {idle[0]} never moves. Players count from 0, as 0 and "
            f"1, unless the game names them: add {_names(seen.players)}. For chance, return "
            "mcts.CHANCE"
        )
    if idle == [0] and player_count(game) > 2 and len(seen.endings) > 1:
        players = sorted(seen.players.keys() - {CHANCE})
        return f"player 0 never moves. Players count from 0, unless named: add {_names(players)}"
    return None


def misread_rewards(game: Game, seen: Seen) -> str | None:
    seats = player_names(game) or range(player_count(game))
    if getattr(game, "cooperative", False) or sum(seat in seen.players for seat in seats) < 2:
        return None
    shared = {ending[0] for ending in seen.endings}
    # One value alone may be a draw, unless it is a win or a loss.
    if all(len(set(each)) == 1 for each in seen.endings) and (len(shared) > 1 or shared & {0, 1}):
        return (
            "reward() gives every player the same in every game, so they would help each other. "
            "It must give the reward of the `player` that it is asked about. If the game is "
            "meant to be cooperative, add `cooperative = True` to the class"
        )
    return None
