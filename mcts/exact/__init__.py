"""Depth-first search: exact values, and the alpha-beta baseline."""
