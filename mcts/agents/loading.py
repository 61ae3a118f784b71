"""Builds agents from specs, and names them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mcts.agents.base import Agent
from mcts.agents.simple import UserAgent
from mcts.agents.tree_search import MCTS
from mcts.errors import InputError, require_positive
from mcts.search.parts import is_root_policy
from mcts.specs.loading import (
    arguments_for,
    build,
    described,
    find,
    load,
    parameters,
    rebuilt,
)
from mcts.specs.registry import AGENT, POLICY
from mcts.specs.signatures import require_signatures
from mcts.specs.syntax import parse, with_settings


def load_agent(agent: Any) -> Agent:
    """The agent that a spec names. A tree policy stands for MCTS with that policy."""
    if isinstance(agent, str):
        name, settings = parse(agent)
        cls = find(name, AGENT, POLICY)
        if _is_policy(cls) and not hasattr(cls, "search"):
            return _policy_agent(cls, name, settings)
        extra = () if "name" in parameters(cls) else ("name",)
        label = settings.pop("name", None) if extra else None
        agent = build(cls, name, settings, extra)
        if not isinstance(agent, Agent) and hasattr(agent, "search"):
            return _users_agent(agent, label)
    agent = load(AGENT, agent)
    if isinstance(agent, Agent):
        return agent
    if hasattr(agent, "search"):
        return _users_agent(agent, None)
    if _is_policy(agent):
        return MCTS(agent)
    raise InputError(f"{type(agent).__name__} is not an agent: it has no `search` method")


def _is_policy(thing: Any) -> bool:
    return hasattr(thing, "choose") or is_root_policy(thing)


def _users_agent(agent: Any, name: str | None) -> Agent:
    require_signatures(agent, AGENT)
    if getattr(agent, "seconds", None):
        require_positive(f"{type(agent).__name__}.seconds", agent.seconds)
    return UserAgent(agent, name=name or getattr(agent, "name", None))


def setting_names(agent: str) -> set[str]:
    """The keys that this agent's spec may have."""
    cls = find(parse(agent).name, AGENT, POLICY)
    return {*parameters(cls), *(() if hasattr(cls, "search") else parameters(MCTS))}


def takes(agent: Agent, key: str) -> bool:
    """Whether an agent has this setting, which may be one of a part's."""
    is_option = agent.is_program and key.startswith("option.")
    return is_option or key in described(agent, with_defaults=True).settings


def adjusted(agent: Any, changes: Mapping[str, Any]) -> Agent:
    """An agent, given as a spec or as an object, with some of its spec's keys changed."""
    if isinstance(agent, str):
        return load_agent(with_settings(agent, dict(changes)))
    agent = load_agent(agent)
    if isinstance(agent, UserAgent):
        return replace(agent, agent=rebuilt(agent.agent, changes))
    own = parameters(type(agent))
    prefix = "policy." if "policy" in own else ""
    return rebuilt(
        agent, {k if k.split(".")[0] in own else prefix + k: v for k, v in changes.items()}
    )


def _policy_agent(cls: Any, name: str, settings: dict[str, str]) -> Agent:
    own_keys = {key.lower() for key in parameters(cls)}
    agent_keys = tuple(key for key in parameters(MCTS) if key not in own_keys | {"policy"})
    for_agent = {key: text for key, text in settings.items() if key.split(".")[0] in agent_keys}
    for_policy = {key: text for key, text in settings.items() if key not in for_agent}
    policy = build(cls, name, for_policy, agent_keys)
    return MCTS(policy, **arguments_for(MCTS, name, for_agent))
