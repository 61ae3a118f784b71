"""Experiments: policy comparison, tuning and game profiles."""
