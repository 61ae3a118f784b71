"""Sees a batch of games through faults and lost workers. An agent loses for its own faults only."""

import collections
import functools
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from mcts.arena.records import Record, forfeited
from mcts.arena.umpire import Asking, Charge
from mcts.errors import InputError
from mcts.workers.pool import MOST_LOSSES
from mcts.workers.process import WorkerLost, borrowed_worker
from mcts.workers.shipping import Parcel

_KILLS_AT_ONE_MOVE, _KILLS_IN_ONE_GAME = 3, 8


class Played(NamedTuple):
    records: list[Record]
    files: dict[str, str | None]  # as `files_used` gives them


def play_batch(parcel: Parcel, indices: range) -> tuple[Played, float]:
    referee = _Referee(parcel)
    seconds = referee.play(indices)
    started = time.perf_counter()
    for index in indices:
        while index + 1 not in referee.records:
            referee.play([index])
    records = referee.settled()
    for record in records.values():
        record["seconds"] = [round(each, 6) for each in record["seconds"]]
    played = Played([records[index + 1] for index in indices], referee.files)
    return played, seconds + time.perf_counter() - started


@functools.lru_cache(16)
def _stuck_agents(token: str) -> set[str]:
    """Those that have hung while starting up, in any batch of a job."""
    return set()


class _Referee:
    def __init__(self, parcel: Parcel) -> None:
        self._parcel, self._stuck = parcel, _stuck_agents(parcel.token)
        self.records: dict[int, Record] = {}
        self.files: dict[str, str | None] = {}
        self._shared_charges: list[Charge] = []
        self._kills: collections.Counter = collections.Counter()

    def play(self, indices: Sequence[int]) -> float:
        """Record what can be learnt from one attempt at these games; returns its seconds."""
        reports: list[Any] = []
        try:
            with borrowed_worker(self._parcel) as worker:
                records, seconds = worker.call(
                    self._parcel, "run", indices, set(self._stuck), reports=reports
                )
        except WorkerLost as loss:
            records, seconds = [], 0.0
            reports += self._charges_for(loss, indices[0] + 1)
        charges = [each for each in reports if isinstance(each, Charge)]
        for files in (each for each in reports if isinstance(each, dict)):
            self.files |= files
        records += [charge.record for charge in charges if len(charge.numbers) == 1]
        self.records |= {record["number"]: record for record in records}
        self._shared_charges += [charge for charge in charges if len(charge.numbers) > 1]
        return seconds

    def settled(self) -> dict[int, Record]:
        """A fault in a search of several games costs the first, unless it came again in one."""
        records = dict(self.records)
        for numbers, lost in self._shared_charges:
            if _culprit(lost) not in [_culprit(self.records[number]) for number in numbers]:
                records[lost["number"]] = lost
        return records

    def _charges_for(self, loss: WorkerLost, first_number: int) -> list[Charge]:
        asking: Asking | None = loss.note
        if loss.was_killed and not self._is_too_often(asking, first_number):
            return []
        if asking is None:
            raise _rules_failed(loss)
        if asking.record["forfeit"] is not None:  # an earlier fault has been charged
            return []
        if loss.hung and asking.is_starting_up:
            self._stuck.add(asking.record["seats"][asking.seat])
        if asking.is_for_a_move:
            self._clear_the_rules(loss, asking.record)
        reason, detail = "crash", f"its worker {loss}"
        if loss.hung:
            late = (
                "before its time ran out" if asking.silence != "hang" else "and no sign of progress"
            )
            reason, detail = asking.silence, f"it gave no answer {late}"
        return [Charge(asking.numbers, forfeited(asking.record, asking.seat, reason, detail))]

    def _clear_the_rules(self, loss: WorkerLost, record: Record) -> None:
        """The move is asked for again, to see whether the rules were running, and on what."""
        if loss.remark or not loss.hung:
            again = self._loss_in("retrace", record)
            if again and again.hung == loss.hung:
                if again.remark:
                    raise _rules_failed(loss if loss.hung else again)
            elif loss.hung:  # it did not happen again, but it was seen to be in the rules
                raise _rules_failed(loss)
        if (again := self._loss_in("try_rules", record)) and not again.was_killed:
            raise _rules_failed(again)

    def _is_too_often(self, asking: Asking | None, first_number: int) -> bool:
        """A kill from outside will hardly strike one move again and again. Lack of memory does."""
        limits: dict[tuple, int] = {(first_number,): MOST_LOSSES}
        if asking:
            seat = asking.record["number"], asking.seat
            move = *seat, len(asking.record["moves"])
            limits |= {seat: _KILLS_IN_ONE_GAME, move: _KILLS_AT_ONE_MOVE}
        self._kills.update(limits.keys())
        return any(self._kills[place] >= limit for place, limit in limits.items())

    def _loss_in(self, method: str, record: Record) -> WorkerLost | None:
        try:
            with borrowed_worker(self._parcel) as worker:
                return worker.call(self._parcel, method, record)
        except WorkerLost as loss:
            return loss


def _culprit(record: Record) -> str | None:
    return None if record["forfeit"] is None else record["seats"][record["forfeit"]]


def _rules_failed(loss: WorkerLost) -> InputError:
    if loss.was_killed:
        return InputError(f"workers were killed {MOST_LOSSES} times over a game; is memory short?")
    if not loss.hung:
        place = loss.remark or "the game's rules"
        return InputError(f"the rules stopped the run: a worker {loss} in {place}")
    cause = f"{loss.remark} hangs" if loss.remark else "one playout or move did not end in time"
    return InputError(f"the rules stopped the run: {cause}; if they are just slow, raise --timeout")
