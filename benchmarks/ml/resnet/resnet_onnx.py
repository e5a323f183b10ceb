"""A ResNet block in ONNX. With channels last, a 1 × 1 convolution is a MatMul and needs no transpose."""

import numpy as np

from npbench.frameworks.onnx.operators import op


def normalize(x: np.ndarray) -> np.ndarray:
    centred = x - op.ReduceMean(x, [0])
    deviation = np.sqrt(op.ReduceMean(centred * centred, [0]))
    return centred / np.sqrt(deviation + 1e-5)


def kernel(input: np.ndarray, conv1: np.ndarray, conv2: np.ndarray, conv3: np.ndarray) -> np.ndarray:
    _, H, W, _ = input.shape
    # The border's zeros stay zeros when normalised, so they are added afterwards.
    inner = op.Relu(normalize((input @ conv1[0, 0]).astype(np.float64)))
    A = np.pad(inner, ((0, 0), (1, 1), (1, 1), (0, 0)))
    # Conv has no float64 kernel: lay each pixel's nine neighbours side by side, and multiply.
    patches = np.concatenate([A[:, i : i + H, j : j + W] for i in range(3) for j in range(3)], axis=-1)
    B = op.Relu(normalize((patches @ conv2.reshape(-1, conv2.shape[3])).astype(np.float32)))
    return op.Relu(normalize(B @ conv3[0, 0]) + input)
