"""Refuses the settings of an MCTS agent that cannot work together, or on a given game."""

from typing import Any

from mcts.errors import InputError
from mcts.game import Game, player_count, reward_range
from mcts.game.hiding import is_hidden, require_certainty
from mcts.native.marks import is_compiled
from mcts.native.memory import LANES
from mcts.search.parts import is_root_policy, runs_natively, with_needs
from mcts.search.settings import Settings
from mcts.support.origins import is_built_in


def check_combination(agent: Any) -> None:
    root_policy, policy = agent.policies()
    is_team = agent.parallel == "leaf" and agent.threads > 1
    has_many_playouts = agent.playouts_per_thread() > 1 or is_team
    if agent.batch * agent.playouts_per_thread() > LANES:
        raise InputError(f"batch times playouts must be at most {LANES}")
    if agent.parallel == "leaf" and agent.batch > 1:
        raise InputError("parallel=leaf plays out one leaf at a time, so batch must be 1")
    if has_many_playouts and "amaf" in with_needs([policy]):
        raise InputError("grave learns from one playout an iteration; it has no leaf parallelism")
    if agent.minimax > 0 and hasattr(agent.backup, "value"):
        raise InputError("minimax is blended with the mean back-up, so backup cannot be given too")
    if root_policy is not None and (is_root_policy(policy) or hasattr(policy, "tree_depth")):
        raise InputError(
            f"{type(policy).__name__} has its own plan for the root, so it cannot go below another"
        )
    _check_observers(agent)
    if agent.evaluator is not None:
        _check_evaluator(agent, has_many_playouts)
    if hasattr(policy, "check_agent"):
        policy.check_agent(agent)


def _check_observers(agent: Any) -> None:
    if agent.determinisations:
        if agent.threads * agent.batch > 1 or agent.observers:
            raise InputError("determinisations take no threads, batch or observers")
        if agent.determinisations * agent.playouts_per_thread() > LANES:
            raise InputError(f"determinisations times playouts must be at most {LANES}")
    if agent.observers == "single" and not allows_one_observer(agent):
        raise InputError(
            "observers=single reorders a node's moves at each visit, so it takes no batch, "
            "parallel=tree or widening; observers=multiple does"
        )


def allows_one_observer(agent: Any) -> bool:
    shares_tree = agent.batch > 1 or (agent.parallel == "tree" and agent.threads > 1)
    return not (shares_tree or hasattr(agent.expansion, "width"))


def _check_certainty(agent: Any, settings: Settings, game: Game) -> None:
    """Refuses what would be unsound with hidden information, sampled outcomes or no range."""
    name, has_backup = type(game).__name__, hasattr(settings.backup, "value")
    if not is_hidden(game) and (agent.determinisations or agent.observers):
        raise InputError(f"observers and determinisations need hidden information; {name} has none")
    refused = {"solver": agent.solver, "reuse": agent.reuse}
    if settings.has_outcomes:
        refused |= {"minimax": agent.minimax > 0, "a backup other than mean": has_backup}
    for key in filter(refused.get, refused):
        require_certainty(game, key)
    if reward_range(game) is None:
        if agent.solver or agent.minimax > 0 or (has_backup and player_count(game) > 1):
            raise InputError(
                f"solver, minimax and back-ups against a rival need a reward_range; {name} has none"
            )


def _check_evaluator(agent: Any, has_many_playouts: bool) -> None:
    if not callable(agent.evaluator):
        raise InputError(f"evaluator must be callable, not {agent.evaluator!r}")
    is_default = is_built_in(agent.playout) and hasattr(agent.playout, "is_uniform")
    if has_many_playouts or agent.cutoff is not None or not is_default:
        raise InputError("an evaluator replaces playouts, so their settings cannot be given")
    if hasattr(agent.expansion, "expands"):
        raise InputError("an evaluator expands every leaf, so the expansion cannot have `expands`")
    if hasattr(agent.expansion, "width") and agent.parallel == "tree" and agent.threads > 1:
        raise InputError("widening by an evaluator's priors cannot share one tree between threads")


def check_on_game(agent: Any, settings: Settings, game: Game) -> None:
    name, players = type(game).__name__, player_count(game)
    _check_certainty(agent, settings, game)
    can_estimate = hasattr(game, "heuristic") or settings.model or reward_range(game) is None
    if (agent.cutoff is not None or agent.minimax > 0) and not can_estimate:
        raise InputError(f"cutoff and minimax need a game with a `heuristic`; {name} has none")
    if agent.minimax > 0 and players != 2:
        raise InputError(f"minimax needs two players, and {name} has {players}")
    if (
        hasattr(settings.backup, "value")
        and players > 2
        and not getattr(game, "cooperative", False)
    ):
        raise InputError(f"only backup=mean works for over two rivals, and {name} has {players}")
    parts = [p for p in settings.parts if not isinstance(p, str) and p is not settings.final]
    if settings.shares_leaves and not (
        is_compiled(game) and all(runs_natively(p, False) for p in parts)
    ):
        raise InputError("parallel=leaf with threads needs a compiled game and compiled policies")
    if settings.hears_moves and settings.lanes_each * settings.playouts * settings.threads > 1:
        raise InputError(
            "a part with on_move must hear one iteration at a time, so batch, playouts, "
            "determinisations and threads must be 1"
        )
