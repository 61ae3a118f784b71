"""Keeps the folders of the author's machine out of a page that others will read."""

import collections
import re
from collections.abc import Callable, Iterable

_PART = r"""[^\s/\\,:'"<>=](?:[^/\\,:\n'"<>=]*[^\s/\\,:'"<>=])?"""
_PATH = re.compile(
    rf"""(?<![^\s=('"\[:,])(?:[A-Za-z]:|~|\.\.)?[/\\]\\?(?:{_PART}[/\\]+)+[^\s/\\,:'"<>=)]*"""
)


def shortener(labels: Iterable[str]) -> Callable[[str], str]:
    """Cuts each whole path down to its file's name, or to as much as tells the `labels` apart."""
    paths = {path for label in labels for path in _PATH.findall(label)}
    uses = collections.Counter(ending for path in paths for ending in _endings(path))

    def shortest(found: re.Match) -> str:
        endings = _endings(found[0])
        return next(
            (each for each in endings if uses[each] < 2 or found[0] not in paths), endings[-1]
        )

    return lambda text: _PATH.sub(shortest, text)


def _endings(path: str) -> list[str]:
    parts = re.split(r"[/\\]+", path.rstrip("/\\"))
    return ["/".join(parts[-count:]) for count in range(1, len(parts))]
