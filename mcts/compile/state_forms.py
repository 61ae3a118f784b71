"""How the states of one game are stored by kernels, and pass to and from Python."""

import copy
import ctypes
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mcts.compile.flat import codec
from mcts.compile.inference import describe
from mcts.compile.kernels import bind
from mcts.compile.layouts import INT, OBJECT, Layout, States, is_numbers
from mcts.compile.splitting import converter, split
from mcts.errors import InputError
from mcts.native.arena import temporary_words
from mcts.native.marks import compiled, primitive
from mcts.native.memory import clear, record, zeros

_SLOT = record({"address": "i8", "room": "i8", "length": "i8"})
_FREE = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyMem_RawFree", ctypes.pythonapi))


@primitive
def words_at(address: int, count: int) -> Any:
    return memoryview((ctypes.c_int64 * int(count)).from_address(int(address))).cast("B").cast("q")


@primitive
def reallocate(address: int, size: int) -> int:
    raise NotImplementedError("only compiled code stores states")


@primitive
def copy_words(target: Any, source: Any, count: int) -> None:
    target[:count] = source[:count]


@compiled
class Packed(NamedTuple):
    """A state as words, on its way from Python or from one store to another."""

    packed_at: int
    length: int


@compiled
@dataclass(frozen=True)
class FlatStates:
    """Holds each state as words, in memory of its own. Reading one builds it anew in the arena."""

    slots: Any
    codec: Any

    def __getitem__(self, index: int) -> Any:
        slot = self.slots[index]
        return self.codec.read(words_at(slot.address, slot.length))

    def __setitem__(self, index: int, state: Any) -> None:
        if hasattr(state, "packed_at"):
            source = words_at(state.packed_at, state.length)
            copy_words(self._room(index, state.length), source, state.length)
        else:
            self.codec.write(state, self._room(index, self.codec.size(state)))

    def _room(self, index: int, length: int) -> Any:
        slot = self.slots[index]
        if length > slot.room:
            address = reallocate(slot.address, 16 * length)
            if address == 0:
                raise MemoryError("there is no memory left for a state")
            slot.address, slot.room = address, 2 * length
        slot.length = length
        return words_at(slot.address, length)


def as_stored(states: Any, index: int) -> Any:
    """A state that is only to be stored elsewhere, which spares building it."""
    if hasattr(states, "codec"):
        return Packed(states.slots[index].address, states.slots[index].length)
    return states[index]


def _state_at(states: Any, index: int) -> Any:
    return states[index]


def _release(states: Any, count: int) -> None:
    for index in range(count):
        clear(states, index)


def _free(slots: Any) -> None:
    for address in slots["address"][slots["address"] != 0].tolist():
        _FREE(address)


class StateForm:
    """Kernels take a state as an `argument`, which `convert` makes, and must first store it."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.is_plain = layout, layout == OBJECT
        self.is_flat = not (self.is_plain or is_numbers(layout))
        self.argument = split(Packed(0, 0))[0] if self.is_flat else layout
        self.convert: Callable[[Any], Any] = self._packed if self.is_flat else converter(layout)

    def _packed(self, state: Any) -> tuple[int, int, Any]:
        words = to_words(self.layout, state)
        return np.asarray(words).ctypes.data, len(words), words  # the last keeps them alive

    def new_states(self, count: int) -> Any:
        """Room for this many. What they refer to is let go with it."""
        if self.is_flat:
            flat = FlatStates(zeros(count, _SLOT), codec(self.layout))
            weakref.finalize(flat, _free, flat.slots).atexit = False
            return flat
        states = States(self.layout, count)
        if self.is_plain:
            twin = copy.copy(states)  # the kernel keeps its argument alive
            weakref.finalize(states, bind(_release, twin, INT), count).atexit = False
        return states

    def reader(self, states: Any) -> Callable[[int], Any]:
        """Gives Python the state at an index."""
        return states.__getitem__ if self.is_flat else bind(_state_at, states, INT)


def to_words(layout: Layout, value: Any) -> Any:
    try:
        words = temporary_words(codec(layout).size(value))
        codec(layout).write(value, words)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{value!r:.80} is not made like the others in this game, each {describe(layout)} "
            f"with parts of fixed types ({error})"
        ) from None
    return words
