"""The referee's clocks in one game."""

from collections.abc import Sequence

from mcts.agents.time_control import Advice, TimeControl
from mcts.errors import Forfeit
from mcts.search.turns import Clock


class Clocks:
    """`controls` has each seat's time control, if it has one. A game clock needs `advice`."""

    def __init__(self, controls: Sequence[TimeControl | None], advice: Advice | None) -> None:
        self._controls, self._advice = controls, advice
        self._left = [(each and each.base) or 0.0 for each in controls]

    def clock(self, seat: int, ply: int) -> Clock | None:
        if (control := self._controls[seat]) is None:
            return None
        if control.move_time:
            return Clock(control.move_time, control.move_time, margin=control.margin)
        assert self._advice
        return self._advice.clock(self._left, seat, control.increment, ply, control.margin)

    def charge(self, seat: int, seconds: float) -> None:
        """What a seat takes of the margin stays a debt on its game clock."""
        if (control := self._controls[seat]) is None:
            return
        limit = control.move_time or self._left[seat]
        if seconds > limit + control.margin:
            allowed = "a move time of" if control.move_time else "a clock that stood at"
            raise Forfeit("overtime", f"it took {seconds:.3g} s, with {allowed} {limit:.3g} s")
        self._left[seat] += control.increment - seconds
