"""Back-ups: how a node's value follows from what is below it."""
