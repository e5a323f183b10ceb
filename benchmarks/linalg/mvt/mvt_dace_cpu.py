"""Both products in one pass over A."""

import dace
import numpy as np

M, N = (dace.symbol(name, dace.int64) for name in ("M", "N"))
BANDS = 16


@dace.program
def kernel(
    x1: dace.float64[M],
    x2: dace.float64[N],
    y_1: dace.float64[N],
    y_2: dace.float64[M],
    A: dace.float64[M, N],
):
    partial = np.zeros((BANDS, N), dtype=np.float64)
    for band in dace.map[0:BANDS]:
        for i in range(band * M // BANDS, (band + 1) * M // BANDS):
            product = 0.0
            weight = y_2[i]
            for j in range(N):
                entry = A[i, j]
                product = product + entry * y_1[j]
                partial[band, j] = partial[band, j] + weight * entry
            x1[i] = x1[i] + product
    x2 += np.sum(partial, axis=0)
