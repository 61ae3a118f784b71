"""Works out the features of many states at once, as one array."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcts.compile.kernels import bind
from mcts.compile.layouts import INT
from mcts.compile.state_forms import StateForm
from mcts.errors import InputError, RulesError
from mcts.game import State
from mcts.native.arena import drop_temporaries
from mcts.native.marks import compiled, is_compiled, ordinary
from mcts.native.memory import LANES, offset, zeros
from mcts.search.rules import rules_of

_UNEVEN = "features() must give as many numbers for every state"


@compiled
@dataclass(frozen=True)
class _Batch:
    rules: Any
    states: Any
    places: Any  # of the states that are wanted
    rows: Any
    size: int


def _fill(batch: _Batch, count: int) -> None:
    for row in range(count):
        drop_temporaries()
        features = flat_features(batch.rules.game, batch.states[batch.places[row]], batch.size)
        target = offset(batch.rows, row * batch.size)
        for place in range(batch.size):
            target[place] = features[place]


def _store(batch: _Batch, place: int, state: State) -> None:
    batch.states[place] = state


def flat_features(game: Any, state: State, size: int) -> Any:
    features = _flattened(game.features(state))
    if len(features) != size:
        raise RulesError(_UNEVEN)
    return features


@ordinary
def _flattened(features: Any) -> Any:
    return np.asarray(features).ravel()


class Features:
    """Each array has a row for each state, in the shape that `features` gives, as float32."""

    def __init__(self, game: Any) -> None:
        if not hasattr(game, "features"):
            raise InputError(
                f"{type(game).__name__} needs a method features(state), which gives a network's "
                "inputs as an array or a list of numbers"
            )
        self._game = game
        try:
            self.shape = np.asarray(game.features(game.initial_state()), np.float32).shape
        except (TypeError, ValueError) as error:
            raise InputError(f"features(state) must give an array of numbers: {error}") from None

    def _plainly(self, states: Sequence[State]) -> np.ndarray:
        rows = [np.asarray(self._game.features(state), np.float32) for state in states]
        if any(row.shape != self.shape for row in rows):
            raise RulesError(_UNEVEN)
        return np.array(rows, np.float32).reshape(len(rows), *self.shape)

    def _batch(self, states: Any) -> _Batch:
        size = int(np.prod(self.shape))
        places, rows = zeros(LANES, np.int64), zeros(LANES * size, np.float32)
        return _Batch(rules_of(self._game)[0], states, places, rows, size)

    def reader(self, states: Any, form: StateForm) -> Callable[[Any], np.ndarray]:
        """Gives the features of those at some places in a kernel's store."""
        if form.is_plain:
            state_at = form.reader(states)
            return lambda places: self._plainly(list(map(state_at, places.tolist())))
        batch = self._batch(states)
        fill, wanted = bind(_fill, batch, INT), np.asarray(batch.places)
        rows = np.asarray(batch.rows).reshape(LANES, *self.shape)

        def read(places: Any) -> np.ndarray:
            wanted[: len(places)] = places
            fill(len(places))
            return rows[: len(places)].copy()

        return read

    def of_states(self) -> Callable[[Sequence[State]], np.ndarray]:
        """A function for states that Python holds."""
        if not is_compiled(self._game):
            return self._plainly
        form = rules_of(self._game)[1]
        room = form.new_states(LANES)
        read, store = self.reader(room, form), bind(_store, self._batch(room), INT, form.argument)

        def of_states(states: Sequence[State]) -> np.ndarray:
            found = np.empty((len(states), *self.shape), np.float32)
            for first in range(0, len(states), LANES):
                for place, state in enumerate(some := states[first : first + LANES]):
                    store(place, form.convert(state))
                found[first : first + LANES] = read(np.arange(len(some)))
            return found

        return of_states
