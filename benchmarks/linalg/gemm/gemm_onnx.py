"""gemm in ONNX: one Gemm that also adds. Its own alpha and beta are float32, so the scaling is done apart."""

import numpy as np

from npbench.frameworks.onnx.operators import op


def kernel(alpha: float, beta: float, C: np.ndarray, A: np.ndarray, B: np.ndarray) -> None:
    C[:] = op.Gemm(alpha * A, B, beta * C)
