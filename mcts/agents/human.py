"""A person at the terminal."""

from dataclasses import dataclass

from mcts.agents.base import Agent
from mcts.errors import InputError
from mcts.game import Game, Move, State, move_name, require_choice
from mcts.game.hiding import view
from mcts.game.moves import bare
from mcts.game.notation import parse_move
from mcts.search.result import SearchResult
from mcts.support.terminal import printable

_LISTED_MOVES = 24


class Command(Exception):
    """The person typed one of the offered commands, not a move."""


def ask_move(game: Game, state: State, commands: tuple[str, ...] = ("quit",)) -> Move:
    """Ask until a legal move is typed. The end of the input is the command `quit`."""
    names = [move_name(game, state, move) for move in require_choice(game, state)]
    offer = " ".join(names) if len(names) <= _LISTED_MOVES else f"{names[0]} to {names[-1]}"
    while True:
        try:
            text = input(printable(f"Your move ({offer}; or {', '.join(commands)}): ")).strip()
        except EOFError:
            print()
            raise Command("quit") from None
        try:
            return bare(parse_move(game, state, text))
        except InputError as error:
            for command in commands:
                if text.lower() in (command, command[0]):
                    raise Command(command) from None
            if text:
                print(printable(str(error)))


@dataclass(frozen=True)
class Human(Agent):
    """Shows the board and asks for a move."""

    is_interactive = True

    def search(self, game: Game, state: State, seed: int | None = None) -> SearchResult:
        print(printable(view(game, state, game.player(state))))
        try:
            return SearchResult(ask_move(game, state), game=game, state=state)
        except Command:
            raise InputError("no move was given") from None
