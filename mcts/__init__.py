"""Monte Carlo tree search for games: written in Python, run at native speed."""

# ruff: noqa: F401
from typing import TYPE_CHECKING

from mcts.exports import lazy_exports

if TYPE_CHECKING:
    from mcts.rng import Rng
    from mcts.search.tree import Node
    from mcts.compile.memory import table
    from mcts.agents.flat import Flat, FlatUCB
    from mcts.policies.choosing import highest
    from mcts.policies.final_moves import Agree, BestMaximin, BestMean, MostVisits
    from mcts.policies.playouts import MAST, PAST, PASTPairs, RandomPlayout
    from mcts.policies.thompson import MaximinTS, Thompson
    from mcts.policies.ucb import GRAVE, KLUCB, PUCT, UCT, UCB1Tuned
    from mcts.agents.base import Agent
    from mcts.agents.simple import RandomAgent
    from mcts.agents.tree_search import MCTS
    from mcts.compile.marks import compiled
    from mcts.errors import InputError
    from mcts.game import CHANCE, Game, checked, position_after
    from mcts.move_sets import bit_moves, byte_moves, wide_moves
    from mcts.result import MoveResult, SearchResult
    from mcts.specs.loading import load_agent, load_game, spec_of

__all__, __getattr__ = lazy_exports(__name__)
