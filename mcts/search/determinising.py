"""Draws the states that a search of hidden information works on, in place of the true one."""

from mcts.errors import RulesError
from mcts.game import State
from mcts.search.lane import Lane


def disguise_root(lane: Lane) -> None:
    """Once for each search, before any part has seen the root's state."""
    if lane.row.root_moves == 0:
        rules, state = lane.search.rules, lane.search.roots[lane.number]
        lane.row.root_moves = rules.choice_key(rules.player(state), rules.game.legal_moves(state))
        lane.search.roots[lane.number] = determinised(lane, state)


def determinised(lane: Lane, state: State) -> State:
    """A state that the root's player cannot tell from the root's."""
    rules, stream = lane.search.rules, lane.row.stream
    # Plain rules advance only a copy of the stream, so the lane must not go on from theirs.
    lane.row.stream = lane.rng.branch(0)
    drawn = rules.game.determinise(state, rules.player(state), lane.rng)
    lane.row.stream = stream
    lane.rng.bits()
    moves = rules.game.legal_moves(drawn)
    if len(moves) == 0 or rules.choice_key(rules.player(drawn), moves) != lane.row.root_moves:
        raise RulesError("determinise() changed who moves, or their legal moves; run `mcts check`")
    return drawn
