"""Matches, tournaments, their records and their statistics."""
