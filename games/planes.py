"""Turns bits into a network's inputs."""

import numpy as np

from mcts.bits import lowest_bit, without_lowest_bit


def mark(plane: np.ndarray, bits: int, start: int = 0) -> None:
    """Set item `start + i` of a flat array to 1 for each set bit i of a word."""
    while bits:
        plane[start + lowest_bit(bits)] = 1
        bits = without_lowest_bit(bits)
