"""There are too few channels to fill a vector, so each becomes a flat plane and the loops run along it."""

import numpy as np
from numba import njit, prange


@njit(fastmath=True)
def convolve(planes: np.ndarray, width: int, weights: np.ndarray, out: np.ndarray) -> None:
    """Add one image's convolution to `out`. Both have a flat plane for each channel, with rows `width` apart."""
    K, _, channels, filters = weights.shape
    pixels, taps = planes.ravel(), weights.reshape(-1, filters)
    starts = np.empty(len(taps), dtype=np.uint64)  # An unsigned index needs no check for a negative one.
    for t, (i, j, c) in enumerate(np.ndindex(K, K, channels)):
        starts[t] = c * planes.shape[1] + i * width + j
    length = np.uint64(planes.shape[1] - (K - 1) * (width + 1))
    for f in range(filters):
        for t in range(0, len(taps) - 3, 4):  # four taps to each load and store of `out`
            w0, w1, w2, w3 = taps[t, f], taps[t + 1, f], taps[t + 2, f], taps[t + 3, f]
            s0, s1, s2, s3 = starts[t], starts[t + 1], starts[t + 2], starts[t + 3]
            for p in range(length):
                out[f, p] += (
                    w0 * pixels[s0 + p] + w1 * pixels[s1 + p] + w2 * pixels[s2 + p] + w3 * pixels[s3 + p]
                )
        for t in range(len(taps) - len(taps) % 4, len(taps)):
            w0, s0 = taps[t, f], starts[t]
            for p in range(length):
                out[f, p] += w0 * pixels[s0 + p]


@njit
def layer(planes: np.ndarray, width: int, weights: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, int]:
    """Convolution, pooling, bias and ReLU; the last two commute with the maximum. Returns planes and their width."""
    K = weights.shape[0]
    H, W = (planes.shape[1] // width - K + 1) // 2, (width - K + 1) // 2
    full = np.zeros((bias.size, planes.shape[1]), dtype=np.float32)
    convolve(planes, width, weights, full)
    pooled = np.empty((bias.size, H * W), dtype=np.float32)
    for f in range(bias.size):
        for i in range(H):
            upper, lower, out = full[f, 2 * i * width :], full[f, (2 * i + 1) * width :], pooled[f, i * W :]
            for j in range(W):
                top = max(upper[2 * j], upper[2 * j + 1], lower[2 * j], lower[2 * j + 1])
                out[j] = max(top + bias[f], np.float32(0.0))
    return pooled, W


@njit(fastmath=True)
def dense(x: np.ndarray, weights: np.ndarray, bias: np.ndarray, relu: bool) -> np.ndarray:
    out = bias.copy()
    for k in range(x.size):
        value = x[k]
        for j in range(out.size):
            out[j] += value * weights[k, j]
    if relu:
        for j in range(out.size):
            out[j] = max(out[j], np.float32(0.0))
    return out


@njit
def features(
    image: np.ndarray, conv1: np.ndarray, bias1: np.ndarray, conv2: np.ndarray, bias2: np.ndarray
) -> np.ndarray:
    H, W, C = image.shape
    planes, width = layer(image.reshape(H * W, C).T.copy(), W, conv1, bias1)
    return layer(planes, width, conv2, bias2)[0].T.copy().ravel()


@njit(parallel=True)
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
    result = np.empty((N, fc3b.size), dtype=np.float32)
    for n in prange(N):
        hidden = dense(features(input[n], conv1, conv1bias, conv2, conv2bias), fc1w, fc1b, True)
        scores = dense(dense(hidden, fc2w, fc2b, True), fc3w, fc3b, False)
        for j in range(scores.size):
            result[n, j] = scores[j]
    return result
