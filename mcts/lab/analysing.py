"""`analyse`: an agent's view of positions."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from mcts.agents.loading import load_agent
from mcts.agents.tree_search import MCTS
from mcts.checking.ready import ready_game
from mcts.errors import InputError, require_int
from mcts.game import State, own_move, player_count
from mcts.game.positions import Position, Positions, load_positions
from mcts.native.memory import LANES
from mcts.search.result import SearchResult
from mcts.search.turns import fair_turn
from mcts.support.seeds import resolve_seed


def analyse(
    game: Any,
    agent: Any,
    state: State = None,
    *,
    moves: str | None = None,
    positions: Positions | None = None,
    seed: int | None = None,
    depth: int = 1,
) -> Any:
    """Search a position: a `SearchResult`, or a list for `positions`. Each uses the same seed.

    `depth` is how many plies of the tree the result holds.
    """
    results = list(analyses(game, agent, state, moves, positions, seed, depth))
    return results[0] if positions is None else results


def analyses(
    game: Any, agent: Any, state: State, moves: Any, positions: Any, seed: int | None, depth: int
) -> Iterator[SearchResult]:
    game, seed = ready_game(game), resolve_seed(seed)
    agent = load_agent(agent).for_game(game)
    require_int("depth", depth, 1, 100)
    if depth > 1 and not isinstance(agent, MCTS):
        raise InputError("only an MCTS agent has a tree to show below its first ply")
    agent.check(game)
    starts = load_positions(game, moves, positions, state)
    has_many = depth == 1 and len(starts) > 1 and player_count(game) > 1  # or it has a best line
    if has_many and type(agent) is MCTS and agent.evaluator:
        yield from _in_step(game, agent, starts, seed)
        return
    for position in starts:
        if depth > 1 and isinstance(agent, MCTS):
            yield agent.start(game, position.state, seed, position.history).run().result(depth)
            continue
        started = time.perf_counter()
        result = agent.search_turn(game, fair_turn(game, position.state, seed, position.history))
        result.move = own_move(game, position.state, result.move, "the agent")
        result.game, result.state, result.seed = game, position.state, seed
        result.seconds = result.seconds or time.perf_counter() - started
        yield result


def _in_step(game: Any, agent: MCTS, starts: list[Position], seed: int) -> Iterator[SearchResult]:
    player = replace(agent, reuse=False).player(game, min(len(starts), LANES))
    for first in range(0, len(starts), LANES):
        some = starts[first : first + LANES]
        turns = [fair_turn(game, state, seed, history) for history, state in some]
        results = player.results([turn._replace(slot=slot) for slot, turn in enumerate(turns)])
        yield from (replace(result, state=start.state) for result, start in zip(results, some))
