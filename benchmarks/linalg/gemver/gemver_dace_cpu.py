"""Two passes over A, the fewest possible: the product with its transpose is taken during the update."""

import dace
import numpy as np

M, N = (dace.symbol(name, dace.int64) for name in ("M", "N"))
BANDS = 16


@dace.program
def kernel(
    alpha: dace.float64,
    beta: dace.float64,
    A: dace.float64[M, N],
    u1: dace.float64[M],
    v1: dace.float64[N],
    u2: dace.float64[M],
    v2: dace.float64[N],
    w: dace.float64[M],
    x: dace.float64[N],
    y: dace.float64[M],
    z: dace.float64[N],
):
    partial = np.zeros((BANDS, N), dtype=np.float64)
    for band in dace.map[0:BANDS]:
        for i in range(band * M // BANDS, (band + 1) * M // BANDS):
            for j in range(N):
                entry = A[i, j] + u1[i] * v1[j] + u2[i] * v2[j]
                A[i, j] = entry
                partial[band, j] = partial[band, j] + y[i] * entry
    x += beta * np.sum(partial, axis=0) + z
    for i in dace.map[0:M]:
        product = 0.0
        for j in range(N):
            product = product + A[i, j] * x[j]
        w[i] = w[i] + alpha * product
