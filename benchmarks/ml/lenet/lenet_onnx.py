"""LeNet-5 in ONNX's own layers, channels first until the features are flattened."""

import numpy as np

from npbench.frameworks.onnx.operators import op


def stage(x: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    convolved = op.Conv(x, weights.transpose(3, 2, 0, 1), bias)
    return op.MaxPool(op.Relu(convolved), kernel_shape=[2, 2], strides=[2, 2])


def kernel(
    input: np.ndarray,
    conv1: np.ndarray,
    conv1bias: np.ndarray,
    conv2: np.ndarray,
    conv2bias: np.ndarray,
    fc1w: np.ndarray,
    fc1b: np.ndarray,
    fc2w: np.ndarray,
    fc2b: np.ndarray,
    fc3w: np.ndarray,
    fc3b: np.ndarray,
    N: int,
    C_before_fc1: int,
) -> np.ndarray:
    A = stage(input.transpose(0, 3, 1, 2), conv1, conv1bias)
    B = stage(A, conv2, conv2bias)
    features = B.transpose(0, 2, 3, 1).reshape(N, C_before_fc1)
    hidden1 = op.Relu(op.Gemm(features, fc1w, fc1b))
    hidden2 = op.Relu(op.Gemm(hidden1, fc2w, fc2b))
    return op.Gemm(hidden2, fc3w, fc3b)
