"""Turns the chosen game and policies into native code. Only this package knows numba."""
