"""Seeds for independent random streams, so that results never depend on order or workers."""

import hashlib
import secrets

from mcts.errors import require_int


def resolve_seed(seed: int | None) -> int:
    """The user's seed, or a fresh one that is short enough to type again."""
    if seed is None:
        return secrets.randbits(32)
    require_int("seed", seed, 0, 2**63 - 1)
    return int(seed)


def derive_seed(seed: int, *labels: int | str) -> int:
    """The seed of the stream that `labels` name, such as a game's number and a seat."""
    text = "/".join(map(str, (seed, *labels)))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1
