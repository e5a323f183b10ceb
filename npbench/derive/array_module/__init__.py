"""Deriving a port by putting another module in NumPy's place."""
