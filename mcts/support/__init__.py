"""Plumbing that knows nothing of games: files, seeds, Ctrl-C, and whose code is whose."""
