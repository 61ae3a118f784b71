"""One depth-first search for every game, with its own stack so that it can pause.

In a duel (two players whose rewards sum to a constant, or one player) it is alpha-beta, on values
that belong to each frame's `owner` and change sign for the opponent. Otherwise it is max-n, on an
outcome for each player. Chance nodes take the average.
"""

import math
from dataclasses import dataclass
from typing import Any

from mcts.exact.table import PROVEN_DEPTH, Table
from mcts.game import CHANCE, MAX_PLAYERS, State
from mcts.native.arena import drop_temporaries
from mcts.native.bits import bits_of_float, digest, select
from mcts.native.marks import Static, compiled
from mcts.native.maths import larger, logistic, smaller
from mcts.native.memory import record
from mcts.search.rules import Rules

# Why a search has stopped.
RUNNING, DONE, MET_CHANCE, NOT_A_DUEL, TOO_DEEP = range(5)
MARGIN_LIMIT = 30_000

FRAME = record(
    {
        "owner": "i8",
        "is_chance": "i8",
        "depth": "i8",  # plies left before the heuristic is used
        "alpha": "f8",
        "beta": "f8",
        "value": "f8",  # the best so far
        "guessed": "i8",  # whether that rests on the heuristic
        "best": "i8",  # the rank of its move
        "first": "i8",  # this frame's moves are options[first:end]
        "next": "i8",
        "end": "i8",
        "key": "i8",
        "check": "i8",
        "banked": "f8",  # what the table's values leave out
        "started": "i8",  # the count of nodes when the frame was opened
        "outcome": ("f8", MAX_PLAYERS),
    }
)
OPTION = record({"order": "f8", "move": "i8", "rank": "i8"})  # for chance, `order` is a probability
PROGRESS = record({"top": "i8", "nodes": "i8", "status": "i8", "met_chance": "i8", "ply": "i8"})


@compiled
@dataclass(frozen=True)
class DepthFirst:
    rules: Rules
    is_duel: Static
    by_margin: Static  # values are the game's score, not rewards
    has_future_key: Static
    has_heuristic: Static
    table: Table
    frames: Any
    states: Any
    options: Any
    option_count: int
    progress: Any


def begin(
    search: DepthFirst, state: State, ply: int, viewer: int, depth: int, alpha: float, beta: float
) -> None:
    """Set up the search of a state, in a window of the viewer's. Frame 0 receives the answer."""
    top, progress = search.frames[0], search.progress[0]
    top.owner, top.is_chance, top.depth, top.alpha, top.beta = viewer, 0, depth + 1, alpha, beta
    top.value, top.guessed, top.first, top.next, top.end = -math.inf, 0, 0, 1, 1
    progress.top, progress.status, progress.ply = 0, RUNNING, ply
    search.states[0] = state
    _visit(search, search.states[0])


def advance(search: DepthFirst, steps: int) -> bool:
    """Visit up to `steps` nodes, and say whether the search goes on."""
    progress = search.progress[0]
    while progress.status == RUNNING:
        frame = search.frames[progress.top]
        if progress.top == 0:
            progress.status = DONE
        elif frame.next == frame.end or frame.value >= frame.beta:
            _store(search, frame)
            progress.top -= 1
            _absorb(search, search.frames[progress.top], frame)
        elif steps == 0:
            return True
        else:
            steps -= 1
            drop_temporaries()
            move = _take_option(search, frame)
            _visit(search, search.rules.game.play(search.states[progress.top], move))
    return False


def _visit(search: DepthFirst, state: State) -> None:
    """Value a child of the top frame at once, or make it the top frame."""
    progress = search.progress[0]
    parent, frame = search.frames[progress.top], search.frames[progress.top + 1]
    progress.nodes += 1
    moves = search.rules.game.legal_moves(state)
    frame.guessed, frame.owner = 0, parent.owner
    if len(moves) == 0:
        _score_end(search, frame, state)
    else:
        _inherit_window(search, parent, frame, search.rules.player(state))
        if not _is_known(search, frame, state):
            if (
                progress.ply + progress.top >= search.rules.max_plies
                or parent.end + len(moves) > search.option_count
            ):
                progress.status = TOO_DEEP
                return
            frame.first = frame.next = frame.end = parent.end
            frame.started, search.states[progress.top + 1] = progress.nodes, state
            _list_options(search, frame, state, moves)
            progress.top += 1
            return
    _absorb(search, parent, frame)


def _score_end(search: DepthFirst, frame: Any, state: State) -> None:
    rules = search.rules
    if search.by_margin:
        frame.value = rules.game.score(state, frame.owner)
        if (
            abs(frame.value) >= MARGIN_LIMIT
            or rules.game.score(state, 1 - frame.owner) != -frame.value
        ):
            search.progress[0].status = NOT_A_DUEL
        return
    for player in range(rules.players):
        frame.outcome[player] = rules.reward(state, player)
    frame.value = 2 * frame.outcome[frame.owner] - 1
    if search.is_duel:
        if rules.players == 2 and abs(frame.outcome[0] + frame.outcome[1] - 1) > 1e-9:
            search.progress[0].status = NOT_A_DUEL


def _inherit_window(search: DepthFirst, parent: Any, frame: Any, player: int) -> None:
    frame.is_chance, frame.depth = player == CHANCE, parent.depth - 1
    frame.owner = 0 if player == CHANCE else player
    frame.alpha, frame.beta = -1.0, 1.0
    if player == CHANCE:
        frame.alpha, frame.beta = -math.inf, math.inf
        search.progress[0].met_chance = 1
        if search.by_margin:
            search.progress[0].status = MET_CHANCE
    elif search.is_duel:
        if not parent.is_chance:
            alpha, is_same = larger(parent.alpha, parent.value), player == parent.owner
            frame.alpha = select(is_same, alpha, -parent.beta)
            frame.beta = select(is_same, parent.beta, -alpha)


def _keys(search: DepthFirst, state: State) -> tuple[int, int]:
    if search.has_future_key:
        key = search.rules.game.future_key(state)
    elif search.rules.has_key:
        key = search.rules.game.key(state)
    else:
        key = state
    return digest(key), digest((1, key)) | 1


def _is_known(search: DepthFirst, frame: Any, state: State) -> bool:
    """Whether the game's bounds, the table or the heuristic give a value that is good enough."""
    frame.banked = 0.0
    if search.has_future_key:
        frame.banked = search.rules.game.banked(state, frame.owner)
    if search.rules.has_bounds:
        least, most = search.rules.game.score_bounds(state, frame.owner)
        if search.by_margin:
            if _is_outside_window(frame, float(least), float(most)):
                return True
        elif search.is_duel:
            if least > 0 or most < 0:
                frame.value = 1.0 if least > 0 else -1.0
                return True
    if frame.depth <= 0:
        # A lone player earns nothing by a line that has not ended. A proven loss is still worse.
        frame.value, frame.guessed = -0.999 if search.rules.players == 1 else 0.0, 1
        for player in range(search.rules.players):
            frame.outcome[player] = 0.5
        if search.has_heuristic:  # kept short of a certain win or loss
            frame.value = 0.999 * (2 * search.rules.heuristic(state, frame.owner) - 1)
        return True
    frame.key, frame.check = _keys(search, state)
    entry, frame.best = search.table.entry(frame.key, frame.check), -1
    if entry.check != frame.check:
        return False
    frame.best = entry.best
    if entry.depth < frame.depth and entry.depth != PROVEN_DEPTH:
        return False
    if not _is_outside_window(frame, entry.low + frame.banked, entry.high + frame.banked):
        return False
    frame.guessed = entry.depth != PROVEN_DEPTH
    if not search.is_duel:
        for player in range(search.rules.players):
            frame.outcome[player] = entry.outcome[player]
    return True


def _is_outside_window(frame: Any, low: float, high: float) -> bool:
    frame.value = select(low >= frame.beta, low, high)
    return (low >= frame.beta) | (high <= frame.alpha) | (low == high)


def _list_options(search: DepthFirst, frame: Any, state: State, moves: Any) -> None:
    """Put the frame's moves on the stack, each with a number that says how soon to try it."""
    rules = search.rules
    for rank in range(len(moves)):
        option = search.options[frame.first + rank]
        option.move, option.rank, option.order = moves[rank], rank, 0.0
        if frame.is_chance:
            option.order = rules.probability(state, moves, rank)
        elif rank == frame.best:
            option.order = 10.0
        elif frame.depth > 1 and len(moves) > 1:
            option.order = _promise(search, frame, rules.game.play(state, option.move))
    frame.end = frame.first + len(moves)
    frame.value = 0.0 if frame.is_chance else -math.inf
    for player in range(rules.players):
        frame.outcome[player] = 0.0


def _promise(search: DepthFirst, frame: Any, after: State) -> float:
    rules = search.rules
    if rules.is_over(after):
        return 20 * rules.reward(after, frame.owner)
    search.table.prefetch(_keys(search, after)[0])
    promise = float(rules.player(after) == frame.owner)  # another turn
    if search.has_future_key:  # greed orders moves for a proof far better than a subtler estimate
        promise += logistic(0.25 * rules.game.banked(after, frame.owner))
    elif search.has_heuristic:
        promise += rules.heuristic(after, frame.owner)
    return promise


def _take_option(search: DepthFirst, frame: Any) -> int:
    """Move the most promising untried option to the front; of equals, the last."""
    options, best, top = search.options, frame.next, -1.0
    for index in range(frame.next, frame.end):
        best, top = (
            select(options[index].order >= top, index, best),
            larger(options[index].order, top),
        )
    chosen, front = options[best], options[frame.next]
    move, rank = chosen.move, chosen.rank
    chosen.move, chosen.rank, chosen.order = front.move, front.rank, front.order
    front.move, front.rank, front.order = move, rank, top
    frame.next += 1
    return move


def _absorb(search: DepthFirst, parent: Any, frame: Any) -> None:
    """Take a finished child's value into its parent."""
    option = search.options[parent.next - 1]
    value = select(frame.owner == parent.owner, frame.value, -frame.value)
    if not search.is_duel:
        value = 2 * frame.outcome[parent.owner] - 1
    if parent.is_chance:
        parent.value += option.order * value
    elif value > parent.value:
        parent.value, parent.best = value, option.rank
    else:
        parent.guessed |= frame.guessed
        return
    # A refutation stands alone, whatever was guessed about the moves before it.
    parent.guessed = (
        frame.guessed if parent.value >= parent.beta else parent.guessed | frame.guessed
    )
    if not search.is_duel:
        for player in range(search.rules.players):
            share = option.order * frame.outcome[player] + parent.outcome[player]
            parent.outcome[player] = share if parent.is_chance else frame.outcome[player]


def _store(search: DepthFirst, frame: Any) -> None:
    entry = search.table.entry(frame.key, frame.check)
    depth = int(smaller(frame.depth, PROVEN_DEPTH - 1)) if frame.guessed else PROVEN_DEPTH
    nodes = float(search.progress[0].nodes - frame.started + 1)
    work = (bits_of_float(nodes) >> 52) - 1022
    if entry.check != frame.check or entry.depth != depth:
        entry.check, entry.depth, entry.work = frame.check, depth, 0
        entry.low, entry.high, entry.best = -MARGIN_LIMIT, MARGIN_LIMIT, frame.best & 0xFF
    entry.work = work if work > entry.work else entry.work
    value = frame.value - frame.banked
    if search.is_duel:
        if frame.value > frame.alpha:
            entry.low, entry.best = value, frame.best & 0xFF
        if frame.value < frame.beta:
            entry.high = value
    else:
        entry.low = entry.high = value
        for player in range(search.rules.players):
            entry.outcome[player] = frame.outcome[player]
