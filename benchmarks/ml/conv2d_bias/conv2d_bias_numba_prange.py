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
def one_image(image: np.ndarray, weights: np.ndarray, bias: np.ndarray, result: np.ndarray) -> None:
    H, W, C = image.shape
    out = np.zeros((bias.size, H * W), dtype=np.float32)
    convolve(image.reshape(H * W, C).T.copy(), W, weights, out)
    for i in range(result.shape[0]):
        for f in range(bias.size):
            row, offset = out[f, i * W :], bias[f]
            for j in range(result.shape[1]):
                result[i, j, f] = row[j] + offset


@njit(parallel=True)
def kernel(input: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    N, H, W, _ = input.shape
    K = weights.shape[0]
    result = np.empty((N, H - K + 1, W - K + 1, bias.size), dtype=np.float32)
    for n in prange(N):
        one_image(input[n], weights, bias, result[n])
    return result
