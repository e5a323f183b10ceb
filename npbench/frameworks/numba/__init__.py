"""Numba: written ports, and ports derived from the reference."""
