"""Specs: games, agents and policies named in text, as `name[:key=value,...]`."""
