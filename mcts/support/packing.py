"""JSON, compressed into text that a page or another JSON file can hold."""

import base64
import json
import zlib
from typing import Any

from mcts.support.journal import parsed

_MOST_BYTES = 10**8


def packed(data: Any) -> str:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(zlib.compress(text.encode(errors="replace"), 6)).decode()


def unpacked(text: str) -> Any:
    """None if it is damaged."""
    try:
        return parsed(zlib.decompressobj().decompress(base64.b64decode(text), _MOST_BYTES))
    except (ValueError, zlib.error):
        return None
