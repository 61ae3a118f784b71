"""The memory of users' compiled code, whose lists and arrays are cut from one block in turn.

Nothing in it is freed singly. Where no such value is in use, the whole block starts afresh.
"""

from typing import Any

from mcts.native.marks import primitive


@primitive
def is_arena_crowded() -> bool:
    """Never, in Python or in a kernel without users' code."""
    return False


@primitive
def empty_arena() -> None: ...


@primitive
def temporary_words(count: int) -> Any:
    return memoryview(bytearray(8 * count)).cast("q")


def drop_temporaries() -> None:
    """Only where the caller and its callers hold no list, array or record of the user's."""
    if is_arena_crowded():
        empty_arena()


def renewed(states: Any, index: int, state: Any) -> Any:
    """The same where they hold just this state, which waits at the index meanwhile."""
    if is_arena_crowded():
        states[index] = state
        empty_arena()
        return states[index]
    return state
