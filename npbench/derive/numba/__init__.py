"""Deriving Numba ports by turning the reference into loops."""
