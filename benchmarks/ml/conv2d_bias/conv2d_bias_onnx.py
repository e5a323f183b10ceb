"""conv2d_bias in ONNX: one Conv, between transposes to and from its channels-first layout."""

import numpy as np

from npbench.frameworks.onnx.operators import op


def kernel(input: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    return op.Conv(input.transpose(0, 3, 1, 2), weights.transpose(3, 2, 0, 1), bias).transpose(0, 2, 3, 1)
