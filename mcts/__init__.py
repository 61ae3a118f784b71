"""Monte Carlo tree search for games: written in Python, run at native speed."""

# ruff: noqa: F401
from typing import TYPE_CHECKING

from mcts.exports import lazy_exports

if TYPE_CHECKING:
    from mcts.agents.alphabeta import AlphaBeta
    from mcts.agents.base import Agent
    from mcts.agents.expert import Expert
    from mcts.agents.flat import Flat, FlatUCB
    from mcts.agents.human import Human
    from mcts.agents.openspiel import OpenSpielAgent, openspiel_bot
    from mcts.agents.simple import RandomAgent
    from mcts.agents.tree_search import MCTS
    from mcts.arena.grids import grid
    from mcts.arena.reporting import replay, report
    from mcts.arena.results import MatchResult, TournamentResult
    from mcts.arena.running import match, tournament
    from mcts.arena.terminal_play import play
    from mcts.compile.marks import compiled
    from mcts.compile.memory import table
    from mcts.errors import InputError
    from mcts.exact.solving import Solution, solve
    from mcts.game import CHANCE, Game, checked
    from mcts.game.notation import position_after
    from mcts.interrupts import Interrupted
    from mcts.lab.analysing import analyse
    from mcts.lab.checking import check
    from mcts.lab.comparing import Comparison, compare
    from mcts.lab.profiling import profile
    from mcts.lab.tuning import tune
    from mcts.move_sets import bit_moves, byte_moves, wide_moves
    from mcts.policies.choosing import highest
    from mcts.policies.final_moves import Agree, BestMaximin, BestMean, MostVisits
    from mcts.policies.lucb import LUCB
    from mcts.policies.playouts import MAST, PAST, PASTPairs, RandomPlayout
    from mcts.policies.simple import EpsilonGreedy, Greedy, Uniform
    from mcts.policies.thompson import MaximinTS, MaximinTTTS, Thompson
    from mcts.policies.time_division import TimeDivision
    from mcts.policies.top_two import T3C, TTGTS, TTTS, FakeTTTS
    from mcts.policies.ucb import GRAVE, KLUCB, PUCT, UCT, UCB1Tuned
    from mcts.result import MoveResult, SearchResult
    from mcts.rng import Rng
    from mcts.search.tree import Node
    from mcts.specs.listing import list_names
    from mcts.specs.loading import load_agent, load_game, spec_of
    from mcts.stats.sprt import SPRT

__all__, __getattr__ = lazy_exports(__name__)
