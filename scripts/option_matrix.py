"""Checks the solver's proofs against exact values, under every combination of search options."""

import itertools
import random
import sys
from typing import Any

import mcts
from mcts.exact.solving import ExactSolver
from mcts.search.turns import Turn

PARALLELISM = ("threads=1", *(f"threads=2,parallel={mode}" for mode in ("root", "tree", "leaf")))
SWITCHES = ("transpositions=true", "reuse=true", "cutoff=2,minimax=0.3", "memory=0.05")


def contradictions(agent: Any, game: Any, games: int) -> tuple[int, list[str]]:
    """Play partly random games; returns the number of proofs, and those that are wrong."""
    solver, player, rng = ExactSolver(game), agent.player(game), random.Random(0)
    proofs, wrong = 0, []
    for _ in range(games):
        state, history = game.initial_state(), []  # type: ignore[var-annotated]
        player.new_game(0)
        while moves := game.legal_moves(state):
            player.choose([Turn(0, state, rng.getrandbits(60), history)])
            result, exact = player.searcher.result(state, moves), solver.solve(state)
            for found, true in zip(result.moves, exact.moves):
                proofs += found.proven
                if found.proven and found.value != true.value:
                    wrong.append(f"move {found.move} after {history}")
            if result.proven and result.value != exact.value:
                wrong.append(f"the position after {history}")
            history.append(rng.choice([result.move, rng.choice(moves)]))
            state = game.play(state, history[-1])
    return proofs, wrong


def main() -> int:
    game, failures = mcts.load_game("kalah:pits=4,seeds=3"), 0
    switches = itertools.product(*((None, switch) for switch in SWITCHES))
    for parallelism, chosen in itertools.product(PARALLELISM, list(switches)):
        spec = ",".join(filter(None, ("uct:solver=true,iterations=3000", parallelism, *chosen)))
        proofs, wrong = contradictions(mcts.load_agent(spec), game, games=10)
        print(f"{proofs:5} proofs, {len(wrong)} wrong  {spec}", *wrong, sep="\n  ", flush=True)
        failures += len(wrong)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
