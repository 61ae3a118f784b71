"""Writes states and moves as rows of words, and reads them back, in Python and in compiled code.

Compiled rules keep their lists and arrays in an arena that is emptied all the time. Whatever must
last is written out as words, and so is all that passes to or from Python.
"""

import functools
import itertools
import math
import types
from typing import Any

import numpy as np

from mcts.compile.layouts import BOOL, FLOAT, INT, Layout, Like
from mcts.native.bits import bits_of_float, float_from_bits, word
from mcts.native.marks import compiled, compiles_as, primitive
from mcts.native.memory import present

_SEQUENCES = ("list", "items", "set")


@primitive
def to_word(like: Like, value: Any) -> int:
    """Of a number, a character or an enum's member."""
    layout = like.layout
    if layout.kind == "enum" and not issubclass(layout.detail, int):
        return list(layout.detail).index(value)
    if layout.kind == "char":
        return ord(value)
    return bits_of_float(value) if layout == FLOAT else word(int(value))


@primitive
def from_word(like: Like, bits: int) -> Any:
    layout = like.layout
    if layout.kind == "enum":
        cls = layout.detail
        return cls(bits) if issubclass(cls, int) else list(layout.detail)[bits]
    if layout.kind == "char":
        return chr(bits)
    if layout in (BOOL, FLOAT):
        return bool(bits) if layout == BOOL else float_from_bits(bits)
    return np.int64(bits).astype(layout.detail)


@primitive
def assemble(like: Like, parts: Any) -> Any:
    """A tuple, a record or a sequence from its parts, without its class's `__init__`.

    For an optional value, `parts` is that value or None.
    """
    kind, cls, _, names = like.layout
    if hasattr(cls, "is_dict"):
        return dict(zip(names, parts))
    if kind == "record" and not issubclass(cls, tuple):
        record = object.__new__(cls)
        for name, part in zip(names, parts):
            object.__setattr__(record, name, part)
        return record
    if kind in ("list", "optional"):
        return parts
    return (
        "".join(parts)
        if cls is str
        else set(parts)
        if kind == "set"
        else tuple.__new__(cls or tuple, parts)
    )


@compiles_as(lambda record: record)
def with_attributes(record: dict[str, Any]) -> Any:
    return types.SimpleNamespace(**record)


@primitive
def conform(like: Like, value: Any) -> Any:
    """The value in exactly this layout. Compiled code stops if that cannot hold it."""
    return value


@primitive
def blank_list(item: Like, size: int) -> Any:
    """Each of its items must be `put` before it is read."""
    return [None] * size


@primitive
def put(items: Any, index: int, value: Any) -> None:
    items[index] = value


@primitive
def write_array(like: Like, array: Any, words: Any, at: int) -> None:
    data = np.ascontiguousarray(array, like.layout.detail[0]).tobytes()
    words.cast("B")[8 * at : 8 * at + len(data)] = data


@primitive
def read_array(like: Like, shape: tuple[int, ...], words: Any, at: int) -> Any:
    dtype = like.layout.detail[0]
    return np.frombuffer(words, dtype, math.prod(shape), 8 * at).reshape(shape).copy()


class _Source:
    """The text of one function, which walks a layout."""

    def __init__(self, head: str, space: dict[str, Any]) -> None:
        self._lines, self._space, self._numbers = [head], space, itertools.count()

    def add(self, depth: int, *lines: str) -> None:
        self._lines += ["    " * depth + line for line in lines]

    def function(self) -> Any:
        exec(compile("\n".join(self._lines), __file__, "exec"), self._space, found := {})  # type: ignore[var-annotated]
        return found.popitem()[1]

    def _name(self) -> str:
        return f"v{next(self._numbers)}"

    def _like(self, layout: Layout) -> str:
        self._space[name := f"like{len(self._space)}"] = Like(layout)
        return name

    def _parts(self, layout: Layout, value: str) -> list[tuple[Layout, str]]:
        value = f"with_attributes({value})" if hasattr(layout.detail, "is_dict") else value
        steps = [f".{name}" for name in layout.names] or map("[{}]".format, itertools.count())
        return [(part, value + step) for part, step in zip(layout.parts, steps)]

    def measure(self, layout: Layout, value: str, depth: int) -> None:
        if (size := _fixed_size(layout)) is not None:
            self.add(depth, f"size += {size}")
        elif layout.kind == "array":
            self.add(depth, f"size += {layout.detail[1]} + {_array_words(layout, value)}")
        elif layout.kind == "optional":
            self.add(depth, "size += 1", f"if {value} is not None:")
            self.measure(layout.parts[0], f"present({value})", depth + 1)
        elif layout.kind not in _SEQUENCES:
            for part, text in self._parts(layout, value):
                self.measure(part, text, depth)
        elif (size := _fixed_size(layout.parts[0])) is not None:
            self.add(depth, f"size += 1 + {size} * len({value})")
        else:
            self.add(depth, "size += 1", f"for {(item := self._name())} in {value}:")
            self.measure(layout.parts[0], item, depth + 1)

    def _word(self, depth: int, text: str) -> None:
        self.add(depth, f"words[at] = {text}", "at += 1")

    def write(self, layout: Layout, value: str, depth: int) -> None:
        if layout.kind == "array":
            for axis in range(layout.detail[1]):
                self._word(depth, f"{value}.shape[{axis}]")
            self.add(depth, f"write_array({self._like(layout)}, {value}, words, at)")
            self.add(depth, f"at += {_array_words(layout, value)}")
        elif layout.kind == "optional":
            self._word(depth, f"0 if {value} is None else 1")
            self.add(depth, f"if {value} is not None:")
            self.write(layout.parts[0], f"present({value})", depth + 1)
        elif layout.kind in _SEQUENCES:
            self._word(depth, f"len({value})")
            self.add(depth, f"for {(item := self._name())} in {value}:")
            self.write(layout.parts[0], item, depth + 1)
        elif layout.kind in ("tuple", "record"):
            if layout.detail is None:
                self.add(depth, f"if len({value}) != {len(layout.parts)}:")
                self.add(depth + 1, "raise TypeError('a tuple has another length')")
            for part, text in self._parts(layout, value):
                self.write(part, text, depth)
        else:
            self._word(depth, value if layout == INT else f"to_word({self._like(layout)}, {value})")

    def read(self, layout: Layout, depth: int) -> str:
        """Returns the name that then holds the value."""
        name, like = self._name(), self._like(layout)
        if layout.kind == "array":
            shape = "".join(f"{self.read(INT, depth)}, " for _ in range(layout.detail[1]))
            self.add(depth, f"{name} = read_array({like}, ({shape}), words, at)")
            self.add(depth, f"at += {_array_words(layout, name)}")
        elif layout.kind == "optional":
            self.add(depth, f"{name} = assemble({like}, None)", f"if {self.read(INT, depth)}:")
            self.add(
                depth + 1, f"{name} = assemble({like}, {self.read(layout.parts[0], depth + 1)})"
            )
        elif layout.kind in _SEQUENCES:
            size, items, index = self.read(INT, depth), self._name(), self._name()
            self.add(depth, f"{items} = blank_list({self._like(layout.parts[0])}, {size})")
            self.add(depth, f"for {index} in range({size}):")
            self.add(depth + 1, f"put({items}, {index}, {self.read(layout.parts[0], depth + 1)})")
            self.add(depth, f"{name} = assemble({like}, {items})")
        elif layout.kind in ("tuple", "record"):
            parts = "".join(f"{self.read(part, depth)}, " for part in layout.parts)
            self.add(depth, f"{name} = assemble({like}, ({parts}))")
        else:
            value = "words[at]" if layout == INT else f"from_word({like}, words[at])"
            self.add(depth, f"{name} = {value}", "at += 1")
        return name


def _array_words(layout: Layout, array: str) -> str:
    return f"({array}.size * {layout.detail[0].itemsize} + 7 >> 3)"


def _fixed_size(layout: Layout) -> int | None:
    if layout.kind in ("tuple", "record"):
        sizes = list(map(_fixed_size, layout.parts))
        return None if None in sizes else sum(sizes)  # type: ignore[arg-type]
    return 1 if layout.kind in ("scalar", "enum", "char") else None


@functools.cache
def codec(layout: Layout) -> Any:
    """A compiled object with `size(value)`, `write(value, words)` and `read(words)`."""
    helpers = (
        to_word,
        from_word,
        assemble,
        blank_list,
        put,
        write_array,
        read_array,
        present,
        with_attributes,
    )
    space: dict[str, Any] = {"__name__": __name__} | {each.__name__: each for each in helpers}
    size = _Source("def size(self, value):\n    size = 0", space)
    size.measure(layout, "value", 1)
    size.add(1, "return size")
    write = _Source("def write(self, value, words):\n    at = 0", space)
    write.write(layout, "value", 1)
    read = _Source("def read(self, words):\n    at = 0", space)
    read.add(1, f"return {read.read(layout, 1)}")
    members = {"size": size.function(), "write": write.function(), "read": read.function()}
    return compiled(type("Codec", (), members | {"like": Like(layout), "__module__": __name__}))()
