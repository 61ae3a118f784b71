"""The third step: how a leaf gets its rewards."""
