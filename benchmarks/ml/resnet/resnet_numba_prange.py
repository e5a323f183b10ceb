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


@njit(fastmath=True, error_model="numpy")
def normalize(x: np.ndarray, channel: int, floor: float) -> None:
    """One channel across the batch, in place and in the precision of x. What is below `floor` is raised to it."""
    N, _, P = x.shape
    mean, scale = np.zeros(P, x.dtype), np.zeros(P, x.dtype)
    share, epsilon, least = x.dtype.type(1.0 / N), x.dtype.type(1e-5), x.dtype.type(floor)
    for n in range(N):
        for p in range(P):
            mean[p] += share * x[n, channel, p]
    for n in range(N):
        for p in range(P):
            scale[p] += share * (x[n, channel, p] - mean[p]) ** 2
    for p in range(P):
        scale[p] = x.dtype.type(1.0) / np.sqrt(np.sqrt(scale[p]) + epsilon)
    for n in range(N):
        for p in range(P):
            x[n, channel, p] = max((x[n, channel, p] - mean[p]) * scale[p], least)


@njit
def first_convolution(image: np.ndarray, weights: np.ndarray, padded: np.ndarray) -> None:
    H, W, C = image.shape
    out = np.zeros((len(padded), H * W), dtype=np.float32)
    convolve(image.reshape(H * W, C).T.copy(), W, weights, out)
    padded[:] = 0.0
    for c in range(len(padded)):
        for i in range(H):
            source, target = out[c, i * W :], padded[c, (i + 1) * (W + 2) + 1 :]
            for j in range(W):
                target[j] = source[j]


@njit
def second_convolution(padded: np.ndarray, W: int, weights: np.ndarray, result: np.ndarray) -> None:
    out = np.zeros((len(result), padded.shape[1]))
    convolve(padded, W + 2, weights, out)
    for c in range(len(result)):
        for i in range(result.shape[1] // W):
            source, target = out[c, i * (W + 2) :], result[c, i * W :]
            for j in range(W):
                target[j] = source[j]


@njit
def add_residual(planes: np.ndarray, image: np.ndarray, result: np.ndarray) -> None:
    H, W, C = image.shape
    for i in range(H):
        for j in range(W):
            for c in range(C):
                result[i, j, c] = max(planes[c, np.uint64(i * W + j)] + image[i, j, c], np.float32(0.0))


@njit(parallel=True)
def kernel(input: np.ndarray, conv1: np.ndarray, conv2: np.ndarray, conv3: np.ndarray) -> np.ndarray:
    N, H, W, C1 = input.shape
    C2 = conv1.shape[3]
    A = np.empty((N, C2, (H + 2) * (W + 2)), dtype=np.float64)
    B, C = np.empty((N, C2, H * W), dtype=np.float32), np.zeros((N, C1, H * W), dtype=np.float32)
    result = np.empty_like(input)
    for n in prange(N):
        first_convolution(input[n], conv1, A[n])
    for c in prange(C2):
        normalize(A, c, 0.0)
    for n in prange(N):
        second_convolution(A[n], W, conv2, B[n])
    for c in prange(C2):
        normalize(B, c, 0.0)
    for n in prange(N):
        convolve(B[n], W, conv3, C[n])
    for c in prange(C1):
        normalize(C, c, np.finfo(np.float32).min)
    for n in prange(N):
        add_residual(C[n], input[n], result[n])
    return result
