"""Dot products of contiguous columns, four at a time so that each load serves several."""

import dace
import numpy as np

N, M = (dace.symbol(name, dace.int64) for name in ("N", "M"))


@dace.program
def kernel(float_n: dace.float64, data: dace.float64[N, M]):
    mean = np.zeros(M, dtype=np.float64)
    for n in range(N):
        for j in range(M):
            mean[j] = mean[j] + data[n, j]
    mean /= N
    variance = np.zeros(M, dtype=np.float64)
    for n in range(N):
        for j in range(M):
            variance[j] = variance[j] + (data[n, j] - mean[j]) * (data[n, j] - mean[j])
    sigma = np.sqrt(variance / N)
    scale = 1.0 / (np.sqrt(float_n) * np.where(sigma <= 0.1, 1.0, sigma))
    # Spare rows let the last group of four run past the end.
    columns = np.empty((M + 3, N), dtype=np.float64)
    columns[M:] = 0.0
    for n in dace.map[0:N]:
        for j in range(M):
            standard = (data[n, j] - mean[j]) * scale[j]
            data[n, j] = standard
            columns[j, n] = standard

    corr = np.empty((M, M), dtype=np.float64)
    for turn in dace.map[0:M]:
        # Long and short rows of the triangle alternate, so that the threads get equal shares.
        j = turn // 2 + turn % 2 * (M - turn)
        corr[j, j] = 1.0
        for k in range(j + 1, M, 4):
            sums = dace.define_local([4], dace.float64, storage=dace.StorageType.Register)
            for u in range(4):
                sums[u] = 0.0
            for n in range(N):
                for u in range(4):
                    sums[u] = sums[u] + columns[j, n] * columns[k + u, n]
            for u in range(min(4, M - k)):
                corr[j, k + u] = sums[u]
                corr[k + u, j] = sums[u]
    return corr
