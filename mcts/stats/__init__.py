"""Intervals, Elo, the sequential test and ratings. They know nothing of games."""
