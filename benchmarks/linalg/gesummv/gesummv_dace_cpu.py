"""One pass over both matrices, with the factors applied to the sums and not to the matrices."""

import dace
import numpy as np

M, N = (dace.symbol(name, dace.int64) for name in ("M", "N"))


@dace.program
def kernel(
    alpha: dace.float64, beta: dace.float64, A: dace.float64[M, N], B: dace.float64[M, N], x: dace.float64[N]
):
    y = np.empty(M, dtype=np.float64)
    for i in dace.map[0:M]:
        first = 0.0
        second = 0.0
        for j in range(N):
            first = first + A[i, j] * x[j]
            second = second + B[i, j] * x[j]
        y[i] = alpha * first + beta * second
    return y
