"""With so small a batch, BLAS spends its time repacking the weights; these loops stream them through once."""

import numpy as np
from numba import config, njit, prange


@njit(fastmath=True)
def add_product(x: np.ndarray, w: np.ndarray, start: int, stop: int, out: np.ndarray) -> None:
    """out += x[:, start:stop] @ w[start:stop], in tiles of four samples by four rows of weights."""
    rest, last = stop - (stop - start) % 4, len(x) - 1
    for k in range(start, rest, 4):
        for n in range(0, len(x), 4):  # `out` has spare rows for a last tile that passes the end.
            a0, a1, a2, a3 = x[n, k : k + 4]
            b0, b1, b2, b3 = x[min(n + 1, last), k : k + 4]
            c0, c1, c2, c3 = x[min(n + 2, last), k : k + 4]
            d0, d1, d2, d3 = x[min(n + 3, last), k : k + 4]
            for j in range(w.shape[1]):
                w0, w1, w2, w3 = w[k, j], w[k + 1, j], w[k + 2, j], w[k + 3, j]
                out[n, j] += a0 * w0 + a1 * w1 + a2 * w2 + a3 * w3
                out[n + 1, j] += b0 * w0 + b1 * w1 + b2 * w2 + b3 * w3
                out[n + 2, j] += c0 * w0 + c1 * w1 + c2 * w2 + c3 * w3
                out[n + 3, j] += d0 * w0 + d1 * w1 + d2 * w2 + d3 * w3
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
    partial = np.zeros((config.NUMBA_NUM_THREADS, (N + 3) // 4 * 4, bias.size), dtype=np.float32)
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
