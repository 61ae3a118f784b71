"""An OpenSpiel game of simultaneous moves, as turns that the other players do not see."""

from typing import Any, NamedTuple

import mcts

_IDLE = 0  # the action that OpenSpiel is given for a player who has none


class Round(NamedTuple):
    spiel: Any  # a pyspiel.State
    chosen: tuple[tuple[int, int], ...] = ()  # each seat that has moved, with its action
    first: int = 0  # the seat that moves first


def player(state: Round) -> int:
    if state.spiel.is_simultaneous_node():
        return _waiting(state)[0]
    return mcts.CHANCE if state.spiel.is_chance_node() else state.spiel.current_player()


def _waiting(state: Round) -> list[int]:
    count, done = state.spiel.num_players(), dict(state.chosen)
    seats = [(state.first + step) % count for step in range(count)]
    return [seat for seat in seats if seat not in done and state.spiel.legal_actions(seat)]


def legal_moves(state: Round) -> list[int]:
    if state.spiel.is_simultaneous_node():
        return state.spiel.legal_actions(player(state))
    return state.spiel.legal_actions()


def play(state: Round, move: int) -> Round:
    if not state.spiel.is_simultaneous_node():
        return Round(state.spiel.child(move))
    seat, *others = _waiting(state)
    chosen = (*state.chosen, (seat, move))
    if others:
        return state._replace(chosen=chosen)
    after, actions = state.spiel.clone(), dict(chosen)
    after.apply_actions([actions.get(seat, _IDLE) for seat in range(after.num_players())])
    return Round(after)


def observation(state: Round, seat: int) -> tuple[Any, ...]:
    return tuple(state.spiel.history()), str(state.spiel), dict(state.chosen).get(seat)


def determinise(state: Round, seat: int, rng: mcts.Rng) -> Round:
    """The others' moves are taken back, so that the search makes them as they would."""
    return Round(state.spiel, tuple(each for each in state.chosen if each[0] == seat), seat)


def render_observation(seen: tuple[Any, ...]) -> str:
    return seen[1]
