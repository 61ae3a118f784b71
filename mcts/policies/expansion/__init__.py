"""Expansion: when a node gets children, and which."""
