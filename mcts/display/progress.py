"""Progress bars, on standard error."""

import sys
from typing import Any


def progress_bar(total: int, unit: str, wanted: bool | None, done: int = 0) -> Any:
    """Shown if `wanted`; by default, only where someone is watching."""
    from tqdm import tqdm

    is_shown = sys.stderr.isatty() or "ipykernel" in sys.modules if wanted is None else wanted
    return tqdm(total=total, initial=done, unit=unit, leave=False, disable=not is_shown, delay=0.5)
