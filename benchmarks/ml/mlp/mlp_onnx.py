"""mlp in ONNX: each layer is a Gemm with its bias, which the optimiser fuses with the Relu."""

import numpy as np

from npbench.frameworks.onnx.operators import op


def kernel(
    input: np.ndarray,
    w1: np.ndarray,
    b1: np.ndarray,
    w2: np.ndarray,
    b2: np.ndarray,
    w3: np.ndarray,
    b3: np.ndarray,
) -> np.ndarray:
    hidden1 = op.Relu(op.Gemm(input, w1, b1))
    hidden2 = op.Relu(op.Gemm(hidden1, w2, b2))
    return op.Softmax(op.Gemm(hidden2, w3, b3), axis=-1)
