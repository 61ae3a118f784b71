"""Keeps users' text from acting on a terminal."""

import re
import sys

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Text without the characters that a terminal would take for commands."""
    return _CONTROLS.sub("?", text)


def printable(text: str) -> str:
    """Harmless text, with only characters that standard output can encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return harmless(text).encode(encoding, "replace").decode(encoding)
