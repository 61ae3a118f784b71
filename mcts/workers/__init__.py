"""Runs jobs in other processes, on this machine or on a cluster, and survives their loss."""
