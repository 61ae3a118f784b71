"""Reads moves by their names."""

import functools
import re
from collections.abc import Iterable, Iterator

from mcts.errors import InputError
from mcts.game import Game, Move, State, move_name
from mcts.game.moves import Rolled, bare, rank_of
from mcts.game.sampling import has_random_outcome, is_sampled, played

_PASS = re.compile(r".*pass.*|none|skip|--|-1", re.IGNORECASE)
_SEEDED = re.compile(r"(.+)@([^@]*)")
_MOST_TRIES = _MOST_KNOWN = 100_000


def _bare(name: str) -> str:
    return "".join(name.split()).casefold()


def _by_name(game: Game, state: State) -> dict[str, Move]:
    return {move_name(game, state, move): move for move in game.legal_moves(state)}


def parse_move(game: Game, state: State, text: str) -> Move:
    """The legal move with this name. Spaces and letter case count only where they must."""
    names = _by_name(game, state)
    if not names:
        raise InputError(f"{text!r} comes after the end of the game")
    if text in names:
        return names[text]
    alike = [move for name, move in names.items() if _bare(name) == _bare(text)]
    if not hasattr(game, "move_name"):  # as Python prints it, and as format 1 recorded it
        alike = alike or [move for move in names.values() if str(move) == text]
    if len(alike) == 1:
        return alike[0]
    if is_sampled(game) and (seeded := _SEEDED.fullmatch(text)):
        if not re.fullmatch("[0-9]{1,18}", seeded[2]):
            raise InputError(f"in {text!r}, the seed after @ must be a whole number")
        return Rolled(bare(parse_move(game, state, seeded[1])), int(seeded[2]))
    shown = ", ".join(list(names)[:20]) + (", ..." if len(names) > 20 else "")
    raise InputError(f"{text!r} is not legal here; the legal moves are {shown}")


def _words(text: str) -> list[str]:
    """A name ends at a space, comma or semicolon outside brackets: "(0, 1) (2, 2)" is two."""
    words, depth = [""], 0
    is_balanced = sum(map(text.count, "([{")) == sum(map(text.count, ")]}"))
    for character in text:
        depth += is_balanced * ((character in "([{") - (character in ")]}"))
        if depth <= 0 and (character in ",;" or character.isspace()):
            words.append("")
        else:
            words[-1] += character
    return [word for word in words if word]


def _forced_pass(names: dict[str, Move]) -> list[Move]:
    return list(names.values()) if len(names) == 1 and _PASS.fullmatch(next(iter(names))) else []


def moves_named(game: Game, names: str | Iterable[str]) -> list[Move]:
    """The moves with these names, played in turn from the start. Forced passes may be left out.

    One word may hold all the names, as in 4453326 or f5d6c3, if it can be read in one way only.
    """
    words = _words(names) if isinstance(names, str) else list(map(str, names))
    try:
        return _moves_one_by_one(game, words)
    except InputError:
        if not isinstance(names, str) or len(words) != 1 or is_sampled(game):
            raise
        if (moves := _moves_run_together(game, words[0])) is None:
            raise
        return moves


def _moves_one_by_one(game: Game, words: list[str]) -> list[Move]:
    state, moves = game.initial_state(), []
    for number, word in enumerate(words, 1):
        for _ in range(getattr(game, "max_plies", 100)):
            names = _by_name(game, state)
            if not _forced_pass(names) or _bare(word) in map(_bare, names):
                break
            moves += _forced_pass(names)
            state = played(game, state, moves[-1])
        try:
            moves.append(_with_known_outcome(game, state, parse_move(game, state, word)))
        except InputError as error:
            raise InputError(f"move {number}: {error}") from None
        state = played(game, state, moves[-1])
    return moves


def _with_known_outcome(game: Game, state: State, move: Move) -> Move:
    if type(move) is not Rolled and has_random_outcome(game, state, move):
        name = move_name(game, state, move)
        raise InputError(f"{name} has a random outcome; add a seed that fixes it, as in {name}@1")
    return move


def _moves_run_together(game: Game, word: str) -> list[Move] | None:
    """None if not even its start is a move."""
    found: list[list[tuple[str, Move]]] = []
    waiting: list[tuple[State, str, list[tuple[str, Move]]]] = [(game.initial_state(), word, [])]
    furthest = waiting[0]
    for _ in range(_MOST_TRIES):
        if not waiting or len(found) > 1:
            break
        state, rest, line = step = waiting.pop()
        furthest = step if len(rest) <= len(furthest[1]) else furthest
        if not rest:
            found.append(line)
            continue
        for name, move, left in _first_moves(game, state, rest):
            waiting.append((game.play(state, move), left, [*line, (name, move)]))
    if len(found) > 1 or waiting:
        readings = " or ".join(repr(" ".join(name for name, _ in line)) for line in found)
        raise InputError(
            f"{word!r} may mean {readings or 'too much'}; put spaces between the moves"
        )
    if found:
        return [move for _, move in found[0]]
    state, rest, line = furthest
    if line:
        try:
            parse_move(game, state, rest)
        except InputError as error:
            raise InputError(f"move {len(line) + 1} of {word!r}: {error}") from None
    return None


def _first_moves(game: Game, state: State, text: str) -> Iterator[tuple[str, Move, str]]:
    """Each move that the text may start with, and the text after it."""
    names, text = _by_name(game, state), _bare(text)
    fitting = [name for name in names if _bare(name) and text.startswith(_bare(name))]
    yield from ((name, names[name], text[len(_bare(name)) :]) for name in fitting)
    if not fitting and _forced_pass(names):
        yield *next(iter(names.items())), text


def position_after(game: Game, names: str | Iterable[str]) -> State:
    """The state that the named moves lead to from the start."""
    return functools.reduce(
        functools.partial(played, game), moves_named(game, names), game.initial_state()
    )


def names_of(game: Game, moves: Iterable[Move]) -> list[str]:
    """The names of moves that are played in turn from the start."""
    state, names = game.initial_state(), []
    for move in moves:
        names.append(move_name(game, state, move))
        state = played(game, state, move)
    return names


class MoveReader:
    """For many moves of one game. A name mostly means what it meant last time."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._known: dict[str, Move] = {}

    def move(self, state: State, name: str) -> Move:
        if name in self._known:
            moves = list(self._game.legal_moves(state))
            rank = rank_of(self._known[name], moves)
            if rank is not None and move_name(self._game, state, moves[rank]) == name:
                return moves[rank]
        move = parse_move(self._game, state, name)
        if len(self._known) < _MOST_KNOWN and type(move) is not Rolled:
            self._known[name] = move
        return move
