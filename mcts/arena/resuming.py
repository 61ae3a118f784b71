"""Opens a run folder for more games, if they would belong with those that it holds."""

import functools
import importlib.metadata
import platform
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mcts.arena import format1
from mcts.arena.entering import Changed, admit
from mcts.arena.folder import RunFolder
from mcts.arena.identity import Identity, identities, python_series
from mcts.display.runs import described_control
from mcts.errors import InputError
from mcts.game import Game
from mcts.game.behaviour import behaviour_digest


@functools.cache
def versions() -> dict[str, str]:
    tools = {name: importlib.metadata.version(name) for name in ("mcts-arena", "numba", "numpy")}
    return tools | {"python": platform.python_version()}


def open_run(
    folder: RunFolder, settings: dict[str, Any], games: Sequence[Game], agents: Sequence[Any]
) -> None:
    """Complete `settings`, check them against the folder's, and store them."""
    entries, found = settings["games"] + settings["agents"], identities(games, agents)
    for entry, identity in zip(entries, found):
        entry.update(identity.entry())
    for entry, game in zip(settings["games"], games):
        entry["behaviour"] = behaviour_digest(game)
    settings["versions"] = [versions()]
    settings["files"] = {}
    if folder.has_games():
        stored = folder.settings()
        try:
            _require_same_plan(stored, settings)
            olds = admit(stored, settings, folder.count())
            things = zip(stored["games"] + olds, entries, found, [*games, *agents])
            for old, new, identity, thing in things:
                if old:
                    _require_same_entry(old, new)
                    _carry_over(stored, old, new, identity, thing)
        except Changed as change:
            raise refusal(folder.path, str(change)) from None
        settings["files"] = stored.get("files", {})
        newer = [each for each in settings["versions"] if each not in stored["versions"]]
        settings["versions"] = stored["versions"] + newer
    folder.save_settings(settings)


def note_files(folder: RunFolder, settings: dict[str, Any], used: dict[str, str | None]) -> None:
    """Keep the digests of the files that some games used, or refuse those games."""
    known = settings["files"]
    for path, digest in used.items():
        if digest and known.get(path) not in (None, digest):
            raise refusal(folder.path, f"the file {path} changed since it began")
    if news := {p: digest for p, digest in used.items() if known.get(p, "") not in (None, digest)}:
        known.update(news)
        folder.save_settings(settings)


def refusal(folder: Path, change: str) -> InputError:
    return InputError(f"cannot resume {folder}: {change}. Undo that, or choose another folder.")


def _require_same_plan(stored: dict[str, Any], wanted: dict[str, Any]) -> None:
    has_entrant = len(wanted["agents"]) > len(stored["agents"])  # a match may grow by one
    for key in ("kind", "seed", "gauntlet", "sprt")[has_entrant:]:
        if stored[key] != wanted[key]:
            raise Changed(f"its {key} is {stored[key]}, not {wanted[key]}")
    before, now = (described_control(side.get("time_control")) for side in (stored, wanted))
    if before != now:
        raise Changed(f"its time control is {before}, not {now}")
    before, now = (", ".join(each["name"] for each in side["games"]) for side in (stored, wanted))
    if before != now:
        raise Changed(f"its games are {before}, not {now}")


def _require_same_entry(old: dict[str, Any], new: dict[str, Any]) -> None:
    for key in ("spec", "opening_plies", "players", "reward_range", "move_time"):
        if (key in old or key == "move_time") and old.get(key) != new.get(key):
            raise Changed(f"the {key} of {old['name']} is {old.get(key)}, not {new.get(key)}")
    if old.get("openings") != new.get("openings"):
        raise Changed(f"the given openings of {old['name']} changed since it began")


def _carry_over(
    stored: dict[str, Any], old: dict[str, Any], new: dict[str, Any], identity: Identity, thing: Any
) -> None:
    if stored["format"] == 1:
        is_comparable = python_series(stored["versions"][0]["python"]) == python_series()
        change = "code" if is_comparable and old["code"] != format1.code_digest(thing) else None
    else:
        change = identity.change_from(old)
        new.update(code=old["code"] | new["code"], filled=new["filled"] | old["filled"])
    if "behaviour" in new and (change or old.get("behaviour") != new["behaviour"]):
        change = "rules"
    if change:
        raise Changed(f"the {change} of {old['name']} changed since it began")
