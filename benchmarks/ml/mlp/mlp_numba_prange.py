"""With so small a batch, BLAS spends its time repacking the weights; these loops stream them through once."""

import numpy as np
from numba import config, njit, prange


@njit(fastmath=True)
def add_product(x: np.ndarray, w: np.ndarray, start: int, stop: int, out: np.ndarray) -> None:
    """out += x[:, start:stop] @ w[start:stop], in tiles of two samples by six rows of weights."""
    rest = stop - (stop - start) % 6
    for k in range(start, rest, 6):
        w0, w1, w2, w3, w4, w5 = w[k], w[k + 1], w[k + 2], w[k + 3], w[k + 4], w[k + 5]
        for n in range(0, len(x), 2):
            a0, a1, a2, a3, a4, a5 = x[n, k : k + 6]
            b0, b1, b2, b3, b4, b5 = x[min(n + 1, len(x) - 1), k : k + 6]
            first, second = out[n], out[n + 1]
            for j in range(first.size):
                v0, v1, v2, v3, v4, v5 = w0[j], w1[j], w2[j], w3[j], w4[j], w5[j]
                first[j] += a0 * v0 + a1 * v1 + a2 * v2 + a3 * v3 + a4 * v4 + a5 * v5
                second[j] += b0 * v0 + b1 * v1 + b2 * v2 + b3 * v3 + b4 * v4 + b5 * v5
    for k in range(rest, stop):
        for n in range(len(x)):
            value = x[n, k]
            for j in range(w.shape[1]):
                out[n, j] += value * w[k, j]


@njit(parallel=True)
def share(x: np.ndarray, w: np.ndarray, partial: np.ndarray) -> None:
    parts = len(partial)
    for t in prange(parts):
        add_product(x, w, len(w) * t // parts, len(w) * (t + 1) // parts, partial[t])


@njit
def dense(x: np.ndarray, w: np.ndarray, bias: np.ndarray, relu: bool) -> np.ndarray:
    N = len(x)
    partial = np.zeros((config.NUMBA_NUM_THREADS, N + N % 2, bias.size), dtype=np.float32)
    share(x, w, partial)
    out = partial[0, :N]
    for n in range(N):
        for t in range(1, len(partial)):
            for j in range(bias.size):
                out[n, j] += partial[t, n, j]
        for j in range(bias.size):
            value = out[n, j] + bias[j]
            out[n, j] = np.float32(0.0) if relu and value < 0.0 else value
    return out


@njit(error_model="numpy")
def kernel(
    input: np.ndarray,
    w1: np.ndarray,
    b1: np.ndarray,
    w2: np.ndarray,
    b2: np.ndarray,
    w3: np.ndarray,
    b3: np.ndarray,
) -> np.ndarray:
    scores = dense(dense(dense(input, w1, b1, True), w2, b2, True), w3, b3, False)
    for row in scores:
        top, total = row.max(), np.float32(0.0)
        for j in range(row.size):
            row[j] = np.exp(row[j] - top)
            total += row[j]
        for j in range(row.size):
            row[j] /= total
    return scores
