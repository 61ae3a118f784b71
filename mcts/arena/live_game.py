"""One game in progress, with its record."""

import functools
import numbers
import random
from collections.abc import Sequence
from typing import Any

from mcts.arena.clocks import Clocks
from mcts.arena.openings import Openings
from mcts.arena.records import CAPPED, FINISHED, Record, forfeited
from mcts.arena.schedule import Fixture
from mcts.game import (
    CHANCE,
    Game,
    Move,
    State,
    capped_rewards,
    max_plies,
    move_name,
    random_move,
    scaled_rewards,
    unchecked_play,
)
from mcts.game.hiding import disguised, is_hidden, is_public
from mcts.game.moves import bare, rank_of
from mcts.game.sampling import is_sampled, rolled
from mcts.search.turns import Decision, Turn
from mcts.support.seeds import derive_seed


class LiveGame:
    """It always stands at a real choice, or at its end.

    `labels` name the stream of the agents' seeds. By default that is the game's number.
    """

    def __init__(
        self,
        game: Game,
        fixture: Fixture,
        seed: int,
        openings: Openings,
        name: str,
        seats: Sequence[str],
        labels: Sequence[int | str] = (),
        clocks: Clocks | None = None,
    ) -> None:
        self.fixture, self.game, self.clocks = fixture, game, clocks
        self._play = unchecked_play(game)
        self._max_plies = max_plies(game)
        self._seed = derive_seed(seed, "game", *labels or [fixture.number]) >> 1
        self._dice_seed = derive_seed(seed, "chance", fixture.opening)
        self._is_hidden, self._is_sampled = is_hidden(game), is_sampled(game)
        self.state = game.initial_state()
        self.history: list[Move] = []  # as the agents are told it
        self.slots = [0] * len(seats)  # of each seat, in its agent's `Player`
        self.greeted: list[int] = []  # the seats that were told of the start
        self.record: Record = {
            "number": fixture.number,
            "game": name,
            "opening": fixture.opening,
            "seats": list(seats),
            "rewards": None,
            "end": None,
            "forfeit": None,
            "detail": None,
            "searches": [0] * len(seats),
            "iterations": [0] * len(seats),
            "seconds": [0.0] * len(seats),
            "opening_plies": 0,
            "moves": [],
            "values": [],
        }
        for move in openings.moves(game, seed, fixture.opening):
            self._make(move)
        self.record["opening_plies"] = len(self.history)
        self._go_to_next_choice()

    @functools.cached_property
    def _dice(self) -> random.Random:
        return random.Random(self._dice_seed)

    def _choose(self, move: Move, value: float | None = None) -> None:
        if self._is_sampled:
            move = rolled(self.game, self.state, move, self._dice)
        self._make(move, value)

    def _make(self, move: Move, value: float | None = None) -> None:
        self.record["moves"].append(move_name(self.game, self.state, move))
        self.record["values"].append(value)
        self.history.append(
            move if not self._is_hidden or is_public(self.game, self.state) else None
        )
        self.state = self._play(self.game, self.state, move)

    def _go_to_next_choice(self) -> None:
        """Make the moves of chance and forced moves, up to a real choice or the end."""
        while True:
            self.legal = list(self.game.legal_moves(self.state))
            if not self.legal:
                self.record.update(rewards=scaled_rewards(self.game, self.state), end=FINISHED)
                return
            if len(self.history) >= self._max_plies:
                self.record.update(rewards=capped_rewards(self.game, self.state), end=CAPPED)
                return
            self.seat = self.game.player(self.state)
            if self.seat == CHANCE:
                self._make(random_move(self.game, self.state, self._dice))
            elif len(self.legal) == 1:
                self._choose(self.legal[0])
            else:
                return

    def has_same_moves(self) -> bool:
        return len(self.game.legal_moves(self.state)) == len(self.legal)

    def turn(self) -> Turn:
        ply = len(self.history)
        clock = self.clocks.clock(self.seat, ply) if self.clocks else None
        state, names = self.state, self.record["moves"]
        if self._is_hidden:
            state, names = self.state_for(self.seat), None
        return Turn(self.slots[self.seat], state, self._seed + ply, self.history, clock, names)

    def state_for(self, seat: int) -> State:
        return disguised(self.game, self.state, seat, self._seed + len(self.history))

    def accept(self, decision: Decision, seconds: float) -> None:
        if (rank := rank_of(bare(decision.move), self.legal)) is None:
            self.forfeit("illegal move", f"it chose {decision.move!r}")
            return
        self.record["searches"][self.seat] += 1
        self.record["iterations"][self.seat] += int(decision.iterations)
        self.record["seconds"][self.seat] += seconds
        self._choose(self.legal[rank], _tidied(decision.value))
        self._go_to_next_choice()

    def forfeit(self, reason: str, detail: str) -> None:
        self.record = forfeited(self.record, self.seat, reason, detail)


def _tidied(value: Any) -> float | None:
    """A user's agent may give anything as its value."""
    if type(value) is not float:
        value = float(value) if isinstance(value, numbers.Real) else -1.0
    return int(1000 * value + 0.5) / 1000 if 0 <= value <= 1 else None
