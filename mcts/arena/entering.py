"""Matches the agents that are asked for with those that a run has, and lets new ones join."""

import collections
import re
from typing import Any

from mcts.agents.naming import ending, numbered, telling_depth
from mcts.arena.schedule import table_size


class Changed(Exception):
    """Why new games would not belong with the stored ones."""


def keep_names(stored: dict[str, Any], wanted: dict[str, Any]) -> None:
    """An agent that is known by its file keeps its name, whoever joins it."""
    olds, news = collections.defaultdict(list), collections.defaultdict(list)
    for entry in stored["agents"]:
        is_unnamed = re.sub(r" #\d+$", "", entry["name"]) == entry["spec"]
        if entry.get("source", is_unnamed):
            olds[entry["spec"]].append(entry)
    for entry in wanted["agents"]:
        if entry["source"]:
            news[entry["spec"]].append(entry)
    for spec in olds.keys() & news.keys():
        _pair_up(olds[spec], news[spec])
    for entry, name in zip(wanted["agents"], numbered(each["name"] for each in wanted["agents"])):
        entry["name"] = name


def _pair_up(olds: list[dict[str, Any]], news: list[dict[str, Any]]) -> None:
    if not all(entry.get("source") for entry in olds):
        # Format 1 has only their order, which a newcomer among them would make ambiguous.
        for old, new in zip(olds, news if len(news) == len(olds) else ()):
            new["name"] = old["name"]
        return
    depth = max(telling_depth([entry["source"] for entry in side]) for side in (olds, news))
    names = collections.defaultdict(list)
    for old in olds:
        names[ending(old["source"], depth)].append(old["name"])
    for new in news:
        if left := names[ending(new["source"], depth)]:
            new["name"] = left.pop(0)


def stored_order(stored: dict[str, Any], wanted: dict[str, Any]) -> list[int]:
    """Places in the wanted list of agents, with those that the run has in the order that it has."""
    names = [agent["name"] for agent in wanted["agents"]]
    ranks = {agent["name"]: rank for rank, agent in enumerate(stored["agents"])}
    first = len(names) if wanted["kind"] == "match" else int(wanted["gauntlet"])
    known = [place for place in range(first, len(names)) if names[place] in ranks]
    moved = dict(zip(known, sorted(known, key=lambda place: ranks[names[place]])))
    return [moved.get(place, place) for place in range(len(names))]


def admit(stored: dict[str, Any], wanted: dict[str, Any], played: int) -> list[Any]:
    """Note when each agent joined. Returns their stored entries, with None for a new one."""
    # One that has not played yet may still be corrected or withdrawn.
    known = {each["name"]: each for each in stored["agents"] if each.get("joined", 0) < played}
    names = [agent["name"] for agent in wanted["agents"]]
    fixed = 2 if wanted["kind"] == "match" else wanted["gauntlet"]
    if list(known)[:fixed] != names[:fixed] or known.keys() - set(names):
        hint = (
            ""
            if fixed == 2
            else "; to add an agent, list it beside all of those, with a name=... of its own"
        )
        raise Changed(f"its agents are {', '.join(known)}, not {', '.join(names)}{hint}")
    for game in wanted["games"]:
        if table_size(game["players"], len(known)) != table_size(game["players"], len(names)):
            raise Changed(
                f"its {len(known)} agents shared the {game['players']} seats of {game['name']}, "
                f"so none of its games belongs to a run of {len(names)}"
            )
    for agent in wanted["agents"]:
        agent["joined"] = (
            known[agent["name"]].get("joined", 0) if agent["name"] in known else played
        )
    return [known.get(name) for name in names]
