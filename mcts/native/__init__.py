"""What compiled code is written with. All of it is also plain Python, and none imports numba."""
