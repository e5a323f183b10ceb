"""Deriving a port by putting another module in NumPy's place."""

from npbench.frameworks.array_module.module import ArrayModule

__all__ = ["ArrayModule"]
