"""Searches random games under random options, and checks what must hold of every tree."""

import argparse
import random
import sys
from collections.abc import Iterator
from typing import Any

import mcts
from mcts.agents.loading import adjusted
from mcts.search.turns import Turn

# Each choice among these compiles another search.
STRUCTURES = (
    ("uct", "uct:fpu=0.7", "thompson", "maximin-ts", "puct", "ucb1-tuned", "grave"),
    ("", "", "progressive-bias", "sequential-halving"),
    ("", "expansion=widening"),
    ("", "playout=mast", "playout=nst", "playout=lgr", "playout=decisive", "cutoff=1"),
    ("", "backup=max", "backup=power", "minimax=0.4"),
    ("", "solver=true"),
    ("", "transpositions=true"),
    ("", "reuse=true"),
    ("", "batch=3", "threads=2", "threads=3,parallel=tree"),
)


class RandomGraph:
    """Two players, with chance, extra turns, early ends and positions that many lines reach."""

    move_count = 8

    def __init__(self, seed: int = 0) -> None:
        self.seed, rng, plies, width = seed, random.Random(seed), 6, 7
        self.positions = {}
        for ply in range(plies + 1):
            for place in range(width):
                goes_on = ply == 0 or (ply < plies and rng.random() < 0.9)
                player = rng.choice([0, 1, 0, 1, mcts.CHANCE] if ply else [0, 1])
                after = rng.sample(range(width), rng.randint(1, 5) * goes_on)
                self.positions[ply, place] = player, after, rng.choice([0, 0.25, 0.5, 1, 1, 0])

    def initial_state(self) -> Any:
        return 0, 0

    def player(self, state: Any) -> int:
        return self.positions[state][0]

    def legal_moves(self, state: Any) -> list[str]:
        return [f"to {place}" for place in self.positions[state][1]]

    def play(self, state: Any, move: str) -> Any:
        return state[0] + 1, int(move[3:])

    def reward(self, state: Any, player: int) -> float:
        return abs(player - self.positions[state][2])

    def heuristic(self, state: Any, player: int) -> float:
        return 0.25 + self.reward(state, player) / 2


def faults(agent: Any, game: Any, seed: int) -> Iterator[str]:
    """Play a game, and look at every tree after every search."""
    searcher, rng = agent.player(game).searcher, random.Random(seed)
    state, history = game.initial_state(), []  # type: ignore[var-annotated]
    while moves := game.legal_moves(state):
        if game.player(state) != mcts.CHANCE:
            searcher.choose([Turn(0, state, rng.getrandbits(60), history)])
            result = searcher.result(state, moves)
            found = list(_faults_of_result(agent, result, is_first=not history))
            for tree in range(searcher.settings.trees_each):
                root = searcher.space.trees[tree].root
                found += _faults_below(agent, game, root, state, root.player, set())
            yield from (f"after {history}: {fault}" for fault in found)
        history.append(rng.choice(moves))
        state = game.play(state, history[-1])


def _faults_of_result(agent: Any, result: Any, is_first: bool) -> Iterator[str]:
    visits = sum(move.visits for move in result.moves)
    if result.iterations != agent.iterations and not agent.solver:
        yield f"{result.iterations} iterations"
    if (is_first or not agent.reuse) and not agent.solver and visits != result.iterations:
        yield f"{visits} visits in {result.iterations} iterations"
    if not all(move.value is None or 0 <= move.value <= 1 for move in result.moves):
        yield f"values out of range in {result.moves}"


def _faults_below(
    agent: Any, game: Any, node: Any, state: Any, mover: int, seen: set[int]
) -> Iterator[str]:
    tree, children = node.tree, node.children
    if not 0 <= node.mean <= 1 + 1e-6:
        yield f"{state} has the mean {node.mean}"
    if node.visits and not game.legal_moves(state):
        reward, row = game.reward(state, mover), node.position.row
        if row.total != reward * row.visits or (tree.shape.has_squares and node.variance > 1e-9):
            yield f"{state} ends the game, but has other rewards than {reward}"
    if node.position.slot in seen or not children:
        return
    seen.add(node.position.slot)
    everyone = [tree.node(child.slot, 0) for child in node.all_children]
    if sorted(child.move for child in everyone) != sorted(game.legal_moves(state)):
        yield f"{state} has other children than its moves"
    if node.player != game.player(state):
        yield f"{state} has another player"
    if any(child.visits for child in everyone[len(children) :]):
        yield f"{state} has visited a move that is not open"
    # A visit ends here if it is the first, or if the node is proven or is still being expanded.
    ended = node.position.visits - sum(child.visits for child in children)
    is_exact = not (agent.solver or tree.shape.shared or tree.header.full or agent.reuse)
    if ended < 0 or (is_exact and ended != (0 if node.is_root else 1)):
        yield f"{ended} visits ended at {state}"
    mover = mover if node.player == mcts.CHANCE else node.player
    for child in children:
        yield from _faults_below(agent, game, child, game.play(state, child.move), mover, seen)


def random_structure(rng: random.Random) -> str:
    policy, instead, *options = map(rng.choice, STRUCTURES)
    name, _, own = (instead or policy).partition(":")
    return f"{name}:{','.join(filter(None, (own, *options, 'iterations=1')))}"


def random_sizes(rng: random.Random) -> dict[str, Any]:
    """Settings that compile nothing."""
    return {"iterations": rng.choice([1, 2, 7, 60, 400]), "memory": rng.choice([0.012, 0.03, 100])}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("structures", type=int, nargs="?", default=60, help="about 6 s each")
    parser.add_argument("--seed", type=int, default=0)
    arguments, failures = parser.parse_args(), 0
    rng = random.Random(arguments.seed)
    for _ in range(arguments.structures):
        spec, found = random_structure(rng), []
        for seed in rng.sample(range(10**6), 30):
            agent = adjusted(spec, sizes := random_sizes(rng))
            found += [f"{sizes}, seed {seed}, {f}" for f in faults(agent, RandomGraph(seed), seed)]
        print(f"{len(found)} faults  {spec}", *found[:3], sep="\n  ", flush=True)
        failures += len(found)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
