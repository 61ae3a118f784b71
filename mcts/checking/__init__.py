"""Tries a user's rules in random games before anything relies on them."""
