"""LAPACK's factorisation, then a copy of the lower triangle alone."""

import dace
import numpy as np

N = dace.symbol("N", dace.int64)


@dace.program
def kernel(A: dace.float64[N, N]):
    L = np.linalg.cholesky(A)
    for i in range(N):
        for j in range(i + 1):
            A[i, j] = L[i, j]
