"""NumPy's functions in terms of ONNX operators. Importing this fills `tensor.LOWERINGS`."""

from npbench.derive.onnx.library import (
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
