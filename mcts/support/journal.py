"""A file of JSON lines that is only ever appended to, and survives a kill or a full disk."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mcts.errors import InputError


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._whole_bytes: int | None = None

    def lines(self) -> Iterator[bytes]:
        """Every whole line. A last line that was cut short is not one."""
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            for line in file:
                if not line.endswith(b"\n") or (line.isspace() and not file.read().strip()):
                    return
                yield line

    def damaged(self, number: int) -> InputError:
        return InputError(
            f"{self.path}, line {number}, is damaged; "
            "delete it and the lines after it, and those games will be played again"
        )

    def append(self, entries: Sequence[Any]) -> None:
        """A failed write leaves no trace."""
        if self._whole_bytes is None:
            self._whole_bytes = sum(map(len, self.lines()))
        lines = "".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries)
        content = memoryview(lines.encode())
        with self.path.open("ab", buffering=0) as file:
            try:
                file.truncate(self._whole_bytes)
                written = 0
                while written < len(content):
                    written += file.write(content[written:])
                os.fsync(file.fileno())
            except OSError as error:
                file.truncate(self._whole_bytes)
                raise InputError(
                    f"cannot write {self.path}: {error.strerror}. "
                    "The games recorded so far are safe; run the same command again to resume."
                ) from None
        self._whole_bytes += len(content)


def parsed(text: str | bytes) -> Any:
    """None if it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
