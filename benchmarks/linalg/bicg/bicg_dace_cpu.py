"""Both products in one pass over A."""

import dace
import numpy as np

M, N = (dace.symbol(name, dace.int64) for name in ("M", "N"))
BANDS = 16


@dace.program
def kernel(A: dace.float64[N, M], p: dace.float64[M], r: dace.float64[N]):
    partial = np.zeros((BANDS, M), dtype=np.float64)
    q = np.empty(N, dtype=np.float64)
    for band in dace.map[0:BANDS]:
        for i in range(band * N // BANDS, (band + 1) * N // BANDS):
            product = 0.0
            weight = r[i]
            for j in range(M):
                entry = A[i, j]
                product = product + entry * p[j]
                partial[band, j] = partial[band, j] + weight * entry
            q[i] = product
    return np.sum(partial, axis=0), q
