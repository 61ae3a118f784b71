"""An OpenSpiel game of simultaneous moves, as turns that the other players do not see."""

from typing import Any, NamedTuple

import mcts

_IDLE = 0  # the action that OpenSpiel is given for a player who has none


class Round(NamedTuple):
    spiel: Any  # a pyspiel.State
    waiting: tuple[int, ...]  # the seats that have yet to move at once, in turn
    chosen: tuple[tuple[int, int], ...] = ()  # each seat that has, with its action

    @staticmethod
    def at(spiel: Any) -> "Round":
        seats = range(spiel.num_players() * spiel.is_simultaneous_node())
        return Round(spiel, tuple(filter(spiel.legal_actions, seats)))


def player(state: Round) -> int:
    if state.waiting:
        return state.waiting[0]
    return mcts.CHANCE if state.spiel.is_chance_node() else state.spiel.current_player()


def legal_moves(state: Round) -> list[int]:
    return state.spiel.legal_actions(*state.waiting[:1])


def play(state: Round, move: int) -> Round:
    spiel, waiting, chosen = state
    if not waiting:
        return Round.at(spiel.child(move))
    chosen += ((waiting[0], move),)
    if len(waiting) > 1:
        return Round(spiel, waiting[1:], chosen)
    after, actions = spiel.clone(), dict(chosen)
    after.apply_actions([actions.get(seat, _IDLE) for seat in range(spiel.num_players())])
    return Round.at(after)


def observation(state: Round, seat: int) -> tuple[Any, ...]:
    return state.spiel.history_str(), str(state.spiel), dict(state.chosen).get(seat)


def determinise(state: Round, seat: int, rng: mcts.Rng) -> Round:
    """The others' moves are taken back, so that the search makes them as they would."""
    own = tuple(each for each in state.chosen if each[0] == seat)
    others = tuple(each for each in Round.at(state.spiel).waiting if each != seat)
    if seat in state.waiting:
        return Round(state.spiel, (seat, *others))
    return Round(state.spiel, others, own) if own else Round.at(state.spiel)


def render_observation(seen: tuple[Any, ...]) -> str:
    return seen[1]
