"""Both products in one pass over A: each row is used again while it is still in the cache."""

import dace
import numpy as np

M, N = (dace.symbol(name, dace.int64) for name in ("M", "N"))
BANDS = 16


@dace.program
def kernel(A: dace.float64[M, N], x: dace.float64[N]):
    partial = np.zeros((BANDS, N), dtype=np.float64)
    for band in dace.map[0:BANDS]:
        for i in range(band * M // BANDS, (band + 1) * M // BANDS):
            product = 0.0
            for j in range(N):
                product = product + A[i, j] * x[j]
            for j in range(N):
                partial[band, j] = partial[band, j] + product * A[i, j]
    return np.sum(partial, axis=0)
