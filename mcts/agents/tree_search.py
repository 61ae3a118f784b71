"""The MCTS agent."""

from dataclasses import dataclass
from typing import Any

from mcts.agents.base import Agent


@dataclass(frozen=True)
class MCTS(Agent):
    policy: Any = "uct"
