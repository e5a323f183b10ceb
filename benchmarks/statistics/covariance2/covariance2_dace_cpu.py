"""One product by DaCe's GEMM node, which reads its left factor transposed in place."""

import dace
import numpy as np

N, M = (dace.symbol(name, dace.int64) for name in ("N", "M"))


@dace.program
def kernel(float_n: dace.float64, data: dace.float64[N, M]):
    # These passes are short, and on one thread they leave no idle team in the way of the BLAS.
    total = np.empty(M, dtype=np.float64)
    for j in range(M):
        total[j] = 0.0
    for n in range(N):
        for j in range(M):
            total[j] = total[j] + data[n, j]
    scale = 1.0 / np.sqrt(N - 1.0)
    share = 1.0 / N
    centred = np.empty((N, M), dtype=np.float64)
    for n in range(N):
        for j in range(M):
            centred[n, j] = (data[n, j] - total[j] * share) * scale
    cov = np.empty((M, M), dtype=np.float64)
    dace.libraries.blas.gemm(centred, centred, cov, 1.0, 0.0, trans_a=True)
    return cov
