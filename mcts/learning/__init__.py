"""A small value network that compiled code evaluates and trains."""
