"""The products go to the BLAS unscaled, and one map applies both factors."""

import dace

NI, NJ, NK, NL = (dace.symbol(name, dace.int64) for name in ("NI", "NJ", "NK", "NL"))


@dace.program
def kernel(
    alpha: dace.float64,
    beta: dace.float64,
    A: dace.float64[NI, NK],
    B: dace.float64[NK, NJ],
    C: dace.float64[NJ, NL],
    D: dace.float64[NI, NL],
):
    ABC = A @ B @ C
    for i, j in dace.map[0:NI, 0:NL]:
        D[i, j] = alpha * ABC[i, j] + beta * D[i, j]
