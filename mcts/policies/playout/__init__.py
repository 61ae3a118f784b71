"""Playout policies: how moves are chosen below the tree."""
