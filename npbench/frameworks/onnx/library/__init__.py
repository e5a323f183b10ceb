"""NumPy's functions in terms of ONNX operators. Importing this fills `tensor.LOWERINGS`."""

from npbench.frameworks.onnx.library import (
    arithmetic,
    arranging,
    creation,
    indexing,
    linalg,
    ordering,
    reductions,
    signals,
    transcendental,
)

__all__ = [
    "arithmetic",
    "arranging",
    "creation",
    "indexing",
    "linalg",
    "ordering",
    "reductions",
    "signals",
    "transcendental",
]
