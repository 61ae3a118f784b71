"""Compares `gumbel` with DeepMind's mctx on fixed inputs. First run `pip install mctx`."""

import itertools
import sys
from typing import Any
from unittest import mock

import jax
import jax.numpy as jnp
import mctx
import numpy as np

import mcts
from scripts.examples.table_game import STATES, TableGame


def theirs(game: TableGame, iterations: int, considered: int, noise: Any) -> Any:
    """Its values are in [-1, 1], and the discount turns them to the other player's view."""
    logits, values = jnp.log(game.priors), jnp.array(2 * game.values - 1)

    def step(_: Any, __: Any, move: Any, state: Any) -> Any:
        after, zero = (state * game.move_count + move + 1) % STATES, jnp.zeros(1)
        return mctx.RecurrentFnOutput(
            reward=zero, discount=zero - 1, prior_logits=logits[after], value=values[after]
        ), after

    root = mctx.RootFnOutput(prior_logits=logits[:1], value=values[:1], embedding=jnp.zeros(1, int))
    with mock.patch.object(jax.random, "gumbel", lambda *_, **__: jnp.array([noise])):
        return mctx.gumbel_muzero_policy(
            (), jax.random.key(0), root, step, iterations, max_num_considered_actions=considered
        )


def main() -> int:
    jax.config.update("jax_enable_x64", True)
    differing = 0
    for moves, iterations, considered, noise in itertools.product(
        (5, 24), (7, 200), (4, 16), (0, 1)
    ):
        game = TableGame(moves)
        agent = mcts.MCTS(
            mcts.Gumbel(considered, noise), evaluator=game.evaluate, iterations=iterations
        )
        search = agent.start(game, game.initial_state(), seed=1).run()
        ours, drawn = (
            search.result(),
            sorted((c.move, c.fields.gumbel) for c in search.root.children),
        )
        found = theirs(game, iterations, considered, [each for _, each in drawn])
        visits = found.search_tree.summary().visit_counts[0].astype(int).tolist()
        gap = float(np.abs(found.action_weights[0] - np.array(ours.policy)).max())
        is_same = (ours.move, [m.visits for m in ours.moves]) == (
            found.action[0],
            visits,
        ) and gap < 1e-5
        differing += not is_same
        print(f"{moves} moves, {iterations} iterations, {considered} considered, noise {noise}:")
        print(f"    {'same' if is_same else 'DIFFERENT'}; the policies differ by {gap:.0e}")
        if moves == 5 and not noise:
            print(f"    mctx: {visits}, {np.round(found.action_weights[0], 6).tolist()}")
    return int(differing > 0)


if __name__ == "__main__":
    sys.exit(main())
