"""The game in OpenSpiel that has the rules of one of ours."""

from collections.abc import Callable
from typing import Any, NamedTuple

from mcts.errors import InputError, import_extra
from mcts.specs.registry import name_of
from mcts.support.origins import is_built_in


class Counterpart(NamedTuple):
    """The same game in OpenSpiel, and its action for one of our moves by a given player."""

    spiel: Any
    action: Callable[[int, Any], int]
    first_actions: tuple[int, ...] = ()  # of chance, before our game starts


def counterpart(game: Any) -> Counterpart:
    if hasattr(game, "spiel"):
        if game.is_simultaneous:
            raise InputError("OpenSpiel's bots and searches here take no simultaneous moves")
        return Counterpart(game.spiel, lambda player, move: move)
    pyspiel, name = import_extra("pyspiel", "openspiel"), name_of(type(game)) * is_built_in(game)
    if name == "kalah" and game == type(game)():
        return Counterpart(pyspiel.load_game("mancala"), lambda player, pit: 7 * player + pit + 1)
    if name == "hearts":
        spiel = pyspiel.load_game(name, {"pass_cards": False})
        return Counterpart(spiel, lambda player, card: card, first_actions=(0,))
    settings: dict[str, int] | None = (
        {} if name in ("connect-four", "tic-tac-toe", "othello") else None
    )
    if name == "hex":
        settings = {"board_size": game.size}
    if name == "kuhn-poker":
        settings = {"players": game.players}
    if name == "pig":
        settings = {"players": game.players, "winscore": game.target, "diceoutcomes": game.sides}
        settings["horizon"] = game.max_plies
    if settings is None:
        raise InputError(f"OpenSpiel has no game with the rules of this {type(game).__name__}")
    return Counterpart(
        pyspiel.load_game(name.replace("-", "_"), settings), lambda player, move: move
    )
