"""The sums of a comparison so far, kept in its folder."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mcts.lab.study import Study
from mcts.lab.trials import Sums, Trials
from mcts.support.interrupts import undisturbed


class Totals:
    """A last block that is not full is kept apart, since more runs would fill it."""

    def __init__(self, study: Study, job: Trials) -> None:
        self._study, self._job = study, job
        try:
            self._whole, self._rest = map(self._read, study.progress() or (None, None))
        except (KeyError, TypeError, ValueError):
            raise study.damaged() from None
        if self.runs < job.runs:
            self._rest = None

    def _read(self, stored: dict[str, Any] | None) -> Sums | None:
        if stored is None:
            return None
        job = self._job
        cells = len(job.agents), len(job.budgets)
        shapes = {"first": (5,), "second": (5,), "visits": job.leaf_shape, "seconds": ()}
        tables = {key: np.array(stored[key], float).reshape(cells + s) for key, s in shapes.items()}
        return Sums(**tables, widest_gap=float(stored["widest_gap"]), runs=int(stored["runs"]))

    @property
    def sums(self) -> Sums | None:
        return self._whole + self._rest if self._whole and self._rest else self._whole or self._rest

    @property
    def runs(self) -> int:
        return sum(each.runs for each in (self._whole, self._rest) if each)

    def missing_blocks(self) -> range:
        size = self._job.block_size
        return range(-(-self.runs // size), -(-self._job.runs // size))

    def add(self, blocks: Sequence[Sums]) -> None:
        with undisturbed():
            for block in blocks:
                if block.runs < self._job.block_size:
                    self._rest = block
                else:
                    self._whole = self._whole + block if self._whole else block
            if self._study.folder:
                self._study.save_progress([_plain(self._whole), _plain(self._rest)])


def _plain(sums: Sums | None) -> Any:
    return sums and {key: np.asarray(value).tolist() for key, value in vars(sums).items()}
