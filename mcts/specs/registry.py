"""The names of games, agents and policies. Other packages add theirs as entry points."""

import functools
import importlib.metadata
import pkgutil
import sys
from typing import Any

from mcts.errors import InputError

GAME, AGENT, POLICY, PLAYOUT, FINAL = "game", "agent", "tree policy", "playout policy", "final rule"
EXPANSION, BACKUP, STATISTIC = "expansion", "back-up", "statistic"

_ENTRY_POINT_GROUPS = {
    GAME: "mcts.games",
    AGENT: "mcts.agents",
    POLICY: "mcts.policies",
    PLAYOUT: "mcts.playouts",
    FINAL: "mcts.finals",
    EXPANSION: "mcts.expansions",
    BACKUP: "mcts.backups",
    STATISTIC: "mcts.statistics",
}

# The first name of a class is its canonical one.
_BUILT_IN = {
    GAME: {},
    POLICY: {
        "uct": "UCT",
        "ucb": "UCT",
        "thompson": "Thompson",
        "maximin-ts": "MaximinTS",
        "ttts": "TTTS",
        "fake-ttts": "FakeTTTS",
        "ttgts": "TTGTS",
        "t3c": "T3C",
        "maximin-ttts": "MaximinTTTS",
        "uniform": "Uniform",
        "greedy": "Greedy",
        "epsilon-greedy": "EpsilonGreedy",
        "ucb1-tuned": "UCB1Tuned",
        "kl-ucb": "KLUCB",
        "lucb": "LUCB",
        "grave": "GRAVE",
        "puct": "PUCT",
        "time-division": "TimeDivision",
        "progressive-bias": "ProgressiveBias",
        "sequential-halving": "SequentialHalving",
        "gumbel": "Gumbel",
        "regret-matching": "RegretMatching",
    },
    PLAYOUT: {
        "random": "RandomPlayout",
        "mast": "MAST",
        "past": "PAST",
        "past-pairs": "PASTPairs",
        "nst": "NST",
        "lgr": "LastGoodReply",
        "decisive": "Decisive",
    },
    EXPANSION: {"full": "FullExpansion", "widening": "ProgressiveWidening"},
    BACKUP: {"mean": "MeanBackup", "max": "MaxBackup", "power": "PowerMeanBackup"},
    STATISTIC: {},
    FINAL: {
        "mean": "BestMean",
        "visits": "MostVisits",
        "agree": "Agree",
        "maximin": "BestMaximin",
        "sample": "SampledMove",
        "best": "BestReward",
    },
    AGENT: {
        "random": "RandomAgent",
        "flat": "Flat",
        "flat-ucb": "FlatUCB",
        "alphabeta": "AlphaBeta",
        "expert": "Expert",
        "learned": "Learned",
        "openspiel": "OpenSpielAgent",
        "engine": "Engine",
        "human": "Human",
    },
}


def normalise(name: str) -> str:
    return name.strip().lower().replace("_", "-")


@functools.cache
def _entry_points() -> Any:
    return importlib.metadata.entry_points()


@functools.cache
def names(kind: str) -> dict[str, str]:
    """Each name of this kind, with the `module:attribute` that it stands for."""
    found = {name: f"mcts:{attribute}" for name, attribute in _BUILT_IN[kind].items()}
    for entry in _entry_points().select(group=_ENTRY_POINT_GROUPS[kind]):
        found.setdefault(normalise(entry.name), entry.value)
    return found


def lookup(kind: str, name: str) -> Any:
    """The class with this name, or None."""
    target = names(kind).get(normalise(name))
    try:
        return target and pkgutil.resolve_name(target)
    except ModuleNotFoundError as error:
        found = getattr(sys.modules.get(str(target).partition(".")[0]), "__file__", None)
        hint = f"; is {found} hiding the installed package of that name?" if found else ""
        raise InputError(f"cannot load {name}: {error}{hint}") from None


def name_of(cls: type) -> str:
    """A class's registered name, or else its own."""
    for kind in _ENTRY_POINT_GROUPS:
        for name, target in names(kind).items():
            if target.endswith(f":{cls.__name__}") and lookup(kind, name) is cls:
                return name
    return cls.__name__
