"""By columns, so that the dot products of one column do not wait for each other, and each is vectorised."""

import dace
import numpy as np

N = dace.symbol("N", dace.int64)


@dace.program
def kernel(A: dace.float64[N, N]):
    for j in range(N):
        for i in range(j, N):
            total = 0.0
            for k in range(j):
                total = total + A[i, k] * A[j, k]
            A[i, j] = A[i, j] - total
        pivot = np.sqrt(A[j, j])
        A[j, j] = pivot
        inverse = 1.0 / pivot
        for i in range(j + 1, N):
            A[i, j] = A[i, j] * inverse
