"""gemver in ONNX: the rank-two update is one Gemm, and only vectors are scaled."""

import numpy as np

from npbench.frameworks.onnx.operators import op


def kernel(
    alpha: float,
    beta: float,
    A: np.ndarray,
    u1: np.ndarray,
    v1: np.ndarray,
    u2: np.ndarray,
    v2: np.ndarray,
    w: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    z: np.ndarray,
) -> None:
    A[:] = op.Gemm(np.stack([u1, u2]), np.stack([v1, v2]), A, transA=1)
    x += beta * (y @ A) + z
    w += alpha * (A @ x)
