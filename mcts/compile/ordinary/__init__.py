"""Compiles the habits of ordinary Python, by rewriting them into what numba supports."""
