"""With so few inputs the BLAS spends its time repacking the weights; here they stream past once."""

import dace
import numpy as np

N, C, S0, S1, S2 = (dace.symbol(name, dace.int64) for name in ("N", "C", "S0", "S1", "S2"))
ROWS, INNER, COLUMNS = (dace.symbol(name, dace.int64) for name in ("ROWS", "INNER", "COLUMNS"))
BANDS = 8


@dace.program
def dense(x: dace.float32[ROWS, INNER], w: dace.float32[INNER, COLUMNS], b: dace.float32[COLUMNS]):
    partial = np.zeros((BANDS, ROWS, COLUMNS), dtype=np.float32)
    for band in dace.map[0:BANDS]:
        # Eight rows of weights at a time, so that a sum is loaded and stored once for eight products.
        for octet in range(band * (INNER // 8) // BANDS, (band + 1) * (INNER // 8) // BANDS):
            for n in range(ROWS):
                for j in range(COLUMNS):
                    total = partial[band, n, j]
                    for u in range(8):
                        total = total + x[n, 8 * octet + u] * w[8 * octet + u, j]
                    partial[band, n, j] = total
    y = np.empty((ROWS, COLUMNS), dtype=np.float32)
    for n, j in dace.map[0:ROWS, 0:COLUMNS]:
        entry = b[j]
        for k in range(INNER // 8 * 8, INNER):
            entry = entry + x[n, k] * w[k, j]
        for each in range(BANDS):
            entry = entry + partial[each, n, j]
        y[n, j] = entry
    return y


@dace.program
def kernel(
    input: dace.float32[N, C],
    w1: dace.float32[C, S0],
    b1: dace.float32[S0],
    w2: dace.float32[S0, S1],
    b2: dace.float32[S1],
    w3: dace.float32[S1, S2],
    b3: dace.float32[S2],
):
    hidden1 = np.maximum(dense(input, w1, b1), 0)
    hidden2 = np.maximum(dense(hidden1, w2, b2), 0)
    scores = dense(hidden2, w3, b3)
    for n in dace.map[0:N]:
        scores[n] = np.exp(scores[n] - np.max(scores[n]))
        scores[n] = scores[n] / np.sum(scores[n])
    return scores
