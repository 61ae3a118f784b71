"""Lets the compiled search call parts that stay in the interpreter."""
