"""What `mcts list` shows: every name, with its settings."""

import inspect
from dataclasses import dataclass
from typing import Any

from mcts.agents.tree_search import MCTS
from mcts.display.showing import Shown
from mcts.specs import registry
from mcts.specs.loading import parameters
from mcts.specs.syntax import write_value

_HEADINGS = {
    "games": registry.GAME,
    "tree_policies": registry.POLICY,
    "expansions": registry.EXPANSION,
    "playout_policies": registry.PLAYOUT,
    "backups": registry.BACKUP,
    "statistics": registry.STATISTIC,
    "final_rules": registry.FINAL,
    "agents": registry.AGENT,
}


@dataclass
class Listing(Shown):
    kinds: dict[str, list[dict[str, Any]]]
    mcts_keys: dict[str, str | None]  # the settings that every tree policy takes as an agent

    def to_json(self) -> dict[str, Any]:
        return {**self.kinds, "mcts_keys": self.mcts_keys}


def _settings(cls: Any) -> dict[str, str | None]:
    return {
        key: None
        if each.default in (None, each.empty) or repr(each.default) == "<factory>"
        else write_value(each.default)
        for key, each in parameters(cls).items()
    }


def list_names() -> Listing:
    """Every game, policy and agent that a spec can name."""
    shared = {key: value for key, value in _settings(MCTS).items() if key != "policy"}
    kinds: dict[str, list[dict[str, Any]]] = {}
    for heading, kind in _HEADINGS.items():
        for name in registry.names(kind):
            cls = registry.lookup(kind, name)
            hidden = shared if isinstance(cls, type) and issubclass(cls, MCTS) else ("name",)
            summary = (inspect.getdoc(cls) or "").partition("\n")[0]
            if (canonical := registry.name_of(cls)) != name:
                summary = f"Another name for {canonical}."
            settings = {key: value for key, value in _settings(cls).items() if key not in hidden}
            kinds.setdefault(heading, []).append(
                {"name": name, "summary": summary, "settings": settings}
            )
    return Listing(kinds, shared)
