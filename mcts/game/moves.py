"""Names and compares moves, whatever objects a game uses for them."""

import contextlib
import dataclasses
import enum
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, cast

from mcts.native.marks import compiles_as

_DEEPEST = 4  # a move may refer to a piece, and that to the whole board
_PLAIN = (int, str, float, bytes, type(None))


@dataclasses.dataclass(frozen=True)
class Rolled:
    """A move whose outcome is sampled, with the seed that fixes that outcome."""

    move: Any
    outcome_seed: int


def bare(move: Any) -> Any:
    """The move as its player chose it."""
    return move.move if type(move) is Rolled else move


def _attributes(move: Any) -> dict[str, Any]:
    slots = [name for cls in type(move).__mro__ for name in vars(cls).get("__slots__", ())]
    names = [*getattr(move, "__dict__", ()), *(name for name in slots if name[:2] != "__")]
    return {name: getattr(move, name, None) for name in names}


def _is_numpy(move: Any) -> bool:
    return type(move).__module__ == "numpy"


def default_name(move: Any) -> str:
    """`str(move)`, but the same in every process, and without NumPy's type names."""
    return str(move) if type(move) in _PLAIN else str(_shown(move, _DEEPEST))


class _Text(str):
    def __repr__(self) -> str:
        return self


def _shown(move: Any, depth: int) -> Any:
    if _is_numpy(move):
        return _shown(tuple(move), depth) if move.ndim else move.item()
    if type(move) in _PLAIN or isinstance(move, enum.Enum):
        return move
    if depth == 0:
        return _Text("...")
    if isinstance(move, list | tuple) and type(move).__str__ is object.__str__:
        items = [_shown(item, depth - 1) for item in move]
        return getattr(type(move), "_make", type(move))(items)
    if isinstance(move, set | frozenset):
        return _Text(f"{{{', '.join(sorted(repr(_shown(item, depth - 1)) for item in move))}}}")
    if hasattr(move, "__qualname__"):
        return _Text(move.__qualname__)
    text = str(move)
    if " at 0x" not in text and "np." not in text:
        return _Text(text) if depth == _DEEPEST or " at 0x" in repr(move) else move
    values = move if isinstance(move, Mapping) else _attributes(move)
    listed = ", ".join(f"{key}={_shown(value, depth - 1)!r}" for key, value in values.items())
    return _Text(f"{type(move).__name__}({listed})")


def move_key(move: Any, depth: int = _DEEPEST) -> Hashable:
    """Equal for equal moves. A move that can be hashed by its value is its own key."""
    if type(move) in _PLAIN or isinstance(move, enum.Enum) or hasattr(move, "__qualname__"):
        return move
    if depth == 0:
        return None
    if _is_numpy(move):
        return move_key(tuple(move), depth) if move.ndim else move
    if isinstance(move, list | tuple):
        keys = tuple(move_key(item, depth - 1) for item in move)
        is_own = isinstance(move, tuple) and all(key is item for key, item in zip(keys, move))
        return cast(tuple, move) if is_own else keys
    if isinstance(move, set):
        return frozenset(move)
    if type(move).__hash__ not in (None, object.__hash__) and not _holds_anonymous(move):
        return move
    values = move if isinstance(move, Mapping) else _attributes(move)
    items = frozenset((name, move_key(value, depth - 1)) for name, value in values.items())
    return (type(move).__name__, items) if values or type(move).__hash__ is None else move


def _holds_anonymous(move: Any) -> bool:
    return hasattr(move, "__dataclass_fields__") and is_anonymous(move)


def rank_of(move: Any, moves: Sequence[Any]) -> int | None:
    """The place of an equal move among these, if there is one."""
    try:
        return moves.index(move)
    except Exception:  # not there, or it cannot be compared with these
        with contextlib.suppress(Exception):
            return list(map(move_key, moves)).index(move_key(move))
    return None


def is_anonymous(move: Any) -> bool:
    """Whether it is, or holds, an object that Python knows only by its address."""
    return type(move) not in _PLAIN and " at 0x" in repr(move)


def shape_of(move: Any) -> Hashable:
    """Moves of one shape are put in one order by `<`, in every process. None is no such shape."""
    if isinstance(move, tuple):
        shapes = tuple(map(shape_of, move))
        return None if None in shapes else shapes
    if isinstance(move, str):
        return str
    return float if isinstance(move, int | float) or (_is_numpy(move) and not move.ndim) else None


def has_parts_in_order(move: Any) -> bool:
    """Whether `sort_key` can place it."""
    if dataclasses.is_dataclass(move):
        return all(map(has_parts_in_order, _attributes(move).values()))
    if isinstance(move, tuple):
        return all(map(has_parts_in_order, move))
    return move is None or isinstance(move, enum.Enum) or shape_of(move) is not None


@compiles_as(lambda move: move)  # compiled code compares the moves themselves in this order
def sort_key(move: Any) -> tuple[int, Any]:
    """Orders moves that `<` does not: None first, and tuples and dataclasses part by part."""
    if isinstance(move, tuple):
        return 4, tuple(map(sort_key, move))
    if move is None or isinstance(move, str):
        return (0, 0) if move is None else (2, move)
    if isinstance(move, enum.Enum) and not isinstance(move, int):
        return 3, list(type(move)).index(move)
    if dataclasses.is_dataclass(move):
        return sort_key(tuple(getattr(move, f.name) for f in dataclasses.fields(move) if f.compare))
    return 1, move
