"""The folder of a long experiment, which saves its work as it goes and resumes it."""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mcts.agents.time_control import TimeControl
from mcts.arena.formats import IDENTITY, fits
from mcts.arena.identity import identities
from mcts.arena.openings import Openings
from mcts.arena.results import MatchResult
from mcts.arena.resuming import refusal
from mcts.arena.run import Options, Run
from mcts.errors import InputError
from mcts.game import Game, reward_range
from mcts.specs.loading import spec_of
from mcts.support.files import locked, read_text, require_absent, write_text
from mcts.support.journal import Journal, parsed
from mcts.support.seeds import resolve_seed

FORMAT = 1
_PLAN, _PROGRESS, _JOURNAL, _MATCHES = "study.json", "progress.json", "played.jsonl", "matches"
_SHAPE = {"format": int, "kind": str, "seed": int, "plan": dict, "identities": [IDENTITY]}


class Study:
    """Without a folder, it keeps nothing."""

    def __init__(self, folder: Path | None, seed: int) -> None:
        self.folder, self.seed = folder, seed
        self.journal = Journal(folder / _JOURNAL) if folder else None

    def match(self, label: str, game: Game, a: Any, b: Any, options: Options) -> MatchResult:
        """Each match has a run folder, so only its missing games are played."""
        name = re.sub(r"[^A-Za-z0-9.=]+", "-", label).strip("-.")[:60]
        digest = hashlib.sha256(label.encode(errors="replace")).hexdigest()[:8]
        out = self.folder and self.folder / _MATCHES / f"{name}-{digest}"
        return Run("match", [game], [a, b], options._replace(out=out, writes_reports=False)).play()

    def progress(self) -> Any:
        """What was last given to `save_progress`, or None."""
        if self.folder is None or not (path := self.folder / _PROGRESS).exists():
            return None
        if (found := parsed(read_text(path))) is None:
            raise self.damaged()
        return found

    def save_progress(self, data: Any) -> None:
        if self.folder:
            write_text(self.folder / _PROGRESS, json.dumps(data))

    def damaged(self) -> InputError:
        return InputError(
            f"{Path(self.folder or '', _PROGRESS)} is damaged; delete it to start again"
        )


def match_plan(game: Game, options: Options) -> dict[str, Any]:
    """The options that all the matches of a study must share."""
    if reward_range(game) is None:
        raise InputError("scores from several matches can be compared only with a reward_range")
    openings = Openings.of(game, options.opening_plies, options.moves, options.openings)
    control = TimeControl.of(options.move_time, options.clock, options.time_margin)
    return openings.entry(game) | {"time_control": control}


@contextlib.contextmanager
def studying(
    kind: str,
    out: str | Path | None,
    seed: int | None,
    plan: dict[str, Any],
    game: Game,
    agents: Sequence[Any],
    files: Sequence[str],
) -> Iterator[Study]:
    """It resumes only with the same `plan`, rules and agents. `files` are those of its results."""
    drawn = resolve_seed(seed)
    if out is None:
        yield Study(None, drawn)
        return
    folder, found = Path(out), identities([game], agents)
    plan = json.loads(json.dumps({"game": spec_of(game)} | plan))
    with locked(folder):
        stored = _stored(folder, files)
        if stored and _holds_work(folder):
            drawn = stored["seed"] if seed is None else drawn
            before = {"kind": stored["kind"], "seed": stored["seed"]} | stored["plan"]
            for key, value in ({"kind": kind, "seed": drawn} | plan).items():
                if before.get(key) != value:
                    raise refusal(folder, f"it has {key}={before.get(key)}, not {value}")
            for thing, identity, old in zip([game, *agents], found, stored["identities"]):
                if change := identity.change_from(old):
                    raise refusal(
                        folder, f"the {change} of {spec_of(thing)} changed since it began"
                    )
        else:
            entries = [identity.entry() for identity in found]
            content = dict(zip(_SHAPE, (FORMAT, kind, drawn, plan, entries)))
            write_text(folder / _PLAN, json.dumps(content, indent=2) + "\n")
        yield Study(folder, drawn)


def _stored(folder: Path, files: Sequence[str]) -> dict[str, Any] | None:
    if not (path := folder / _PLAN).exists():
        require_absent(folder, (*files, _PROGRESS, _JOURNAL, _MATCHES))
        return None
    stored = parsed(read_text(path))
    if fits(stored, {"format": int}) and stored["format"] != FORMAT:
        raise InputError(f"{path} has format {stored['format']}; this version reads {FORMAT}")
    if not fits(stored, _SHAPE):
        raise InputError(f"{path} is damaged, or is not from this program")
    if not _holds_work(folder):
        require_absent(folder, files)
    return stored


def _holds_work(folder: Path) -> bool:
    has_games = any(folder.glob(f"{_MATCHES}/*/games.jsonl"))
    return has_games or (folder / _PROGRESS).exists() or (folder / _JOURNAL).exists()
