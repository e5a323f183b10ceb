"""Pythran: NumPy code compiled ahead of time through C++."""
