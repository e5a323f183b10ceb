"""k2mm in ONNX: the second product is a Gemm that also adds. Its own alpha and beta are only float32."""

import numpy as np

from npbench.frameworks.onnx.operators import op


def kernel(alpha: float, beta: float, A: np.ndarray, B: np.ndarray, C: np.ndarray, D: np.ndarray) -> None:
    D[:] = op.Gemm(alpha * (A @ B), C, beta * D)
