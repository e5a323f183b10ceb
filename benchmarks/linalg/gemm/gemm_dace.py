"""The product goes to the BLAS unscaled, and one map applies both factors."""

import dace

NI, NJ, NK = (dace.symbol(name, dace.int64) for name in ("NI", "NJ", "NK"))


@dace.program
def kernel(
    alpha: dace.float64,
    beta: dace.float64,
    C: dace.float64[NI, NJ],
    A: dace.float64[NI, NK],
    B: dace.float64[NK, NJ],
):
    AB = A @ B
    for i, j in dace.map[0:NI, 0:NJ]:
        C[i, j] = alpha * AB[i, j] + beta * C[i, j]
